"""Make a choice for each fold without looking at that fold's scores.

The best of many grid points looks better than it is on the folds that chose it. So a fold is
scored at the choice that the other folds make. Nothing is trained for this.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, ratio
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.predictions import Predictions, averaged

COMPARED_DECIMALS = 9
"""Scores are compared to this many decimals, so that floating-point errors break no tie."""
_MOST_FOLDS_HELD_OUT_ALONE = 20
_SETS_OF_FOLDS = 10

Choice = TypeVar("Choice")

Selector = Callable[[Ints], Choice]
"""A function that takes the indices of the folds that it may look at, and chooses from them."""
ROUNDS = 20


def choose_for_each_fold(selector: Selector[Choice], repeats: Ints) -> list[Choice]:
    """Return, for each fold, the choice that `selector` makes without seeing that fold.

    `repeats` holds each fold's repeat, in ascending order. The selector sees the other folds of the
    same repeat only. Another repeat tests the same rows again, so its folds would give away the
    ones that are held out.
    """
    choices = []
    for repeat in np.unique(repeats):
        folds = np.flatnonzero(repeats == repeat)
        # If two points tie, leaving out a single row hands the choice to the one that gets that
        # row wrong. So very many folds, as under leave-one-out, are held out in a few sets.
        count = len(folds) if len(folds) <= _MOST_FOLDS_HELD_OUT_ALONE else _SETS_OF_FOLDS
        set_of = np.arange(len(folds)) % count
        by_set = [selector(folds[set_of != held_out]) for held_out in range(count)]
        choices += [by_set[index] for index in set_of]
    return choices


def by_mean_score(scores: Floats, metric: Metric, weights: Floats | float = 1.0) -> Selector[Ints]:
    """Return a selector of the grid point with the best mean over the folds that have a score.

    `scores` is grid points x folds. With a further axis of resamples, and the folds' `weights` in
    each, there is a choice for each resample.
    """
    known_weights = np.where(np.isnan(scores), 0, weights)
    totals = known_weights * np.nan_to_num(scores)

    def choose(folds: Ints) -> Ints:
        means = ratio(totals[:, folds].sum(axis=1), known_weights[:, folds].sum(axis=1))
        return best_point(means, metric)

    return choose


def by_pooled_score(
    points: Sequence[Predictions], metric: Metric, weights: Floats
) -> Selector[Ints]:
    """Return a selector of the grid point with the best score on the folds' pooled rows.

    Each point's predictions hold all the folds. `weights` is resamples x rows, and there is a
    choice for each resample.
    """

    def choose(folds: Ints) -> Ints:
        rows = np.isin(np.asarray(points[0].fold), folds)
        drawn = weights[:, rows]
        scores = [metric.weighted(point.take(rows), drawn) for point in points]
        return best_point(np.array(scores), metric)

    return choose


def best_point(values: Floats, metric: Metric) -> Ints:
    """Return the index of the best value along the first axis.

    A tie goes to the point that the spec lists first. NaN counts as the worst value.
    """
    merits = metric.sign * metric.rounded(values, COMPARED_DECIMALS)
    return np.nan_to_num(merits, nan=-np.inf).argmax(axis=0)


def greedy_weights(
    candidates: Sequence[Predictions],
    metric: Metric,
    loss: Metric,
    decide: Callable[[Predictions], Predictions] | None = None,
) -> Floats:
    """Return a weight for each candidate, by greedy selection (Caruana and others, 2004).

    Each round adds the candidate that makes the average score best, and the rounds up to the best
    one are kept. A candidate's weight is the share of those rounds in which it was added. A metric
    such as accuracy often ties, and then `loss` decides. If a threshold sets the classes, `decide`
    applies it to an average before that is scored.
    """
    counts = np.zeros(len(candidates))
    average = candidates[0]  # Any will do, as the first round gives this a weight of 0.
    best_counts, best_merit = counts, None
    for size in range(ROUNDS):
        shares = [size / (size + 1), 1 / (size + 1)]
        trials = [averaged([average, candidate], shares) for candidate in candidates]
        scores = [_merit(metric, decide(trial) if decide else trial) for trial in trials]
        leaders = np.flatnonzero(np.array(scores) == max(scores)).tolist()
        merits = [(scores[index], _merit(loss, trials[index])) for index in leaders]
        chosen = leaders[merits.index(max(merits))]
        counts[chosen] += 1
        average = trials[chosen]
        if best_merit is None or max(merits) > best_merit:
            best_counts, best_merit = counts.copy(), max(merits)
    return best_counts / best_counts.sum()


def _merit(metric: Metric, predictions: Predictions) -> float:
    """Return the score, signed so that higher is better.

    The score is rounded, so that floating-point errors break no tie.
    """
    score = metric.of(predictions)
    if np.isnan(score):
        return -np.inf
    return float(metric.sign * metric.rounded(score, COMPARED_DECIMALS))

"""Make a choice for each fold without looking at that fold's scores.

The best of many grid points looks better than it is on the folds that chose it. So a fold is
scored at the choice that the other folds make. Nothing is trained for this.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from dsnn_bench.core.arrays import Floats, Ints, ratio
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.predictions import Predictions, averaged

COMPARED_DECIMALS = 9
"""Scores are compared to this many decimals, so that floating-point errors break no tie."""
RANK_DECIMALS = 6
"""Two labels share a rank if their estimates agree to this many decimals."""
ROUNDS = 20
"""The rounds of greedy selection. Each adds one candidate to an ensemble."""
_MOST_FOLDS_HELD_OUT_ALONE = 20
_SETS_OF_FOLDS = 10

Choice = TypeVar("Choice")
Selector = Callable[[Ints], Choice]
"""A function that takes the indices of the folds that it may look at, and chooses from them."""


def folds_by_repeat(repeats: Ints) -> list[Ints]:
    """Return the indices of each repeat's folds. `repeats` holds each fold's repeat."""
    return [np.flatnonzero(repeats == repeat) for repeat in np.unique(repeats)]


def sets_of_folds(count: int) -> list[Ints]:
    """Put each fold in a set of its own or, if there are very many, deal them into a few sets."""
    sets = count if count <= _MOST_FOLDS_HELD_OUT_ALONE else _SETS_OF_FOLDS
    return [np.arange(first, count, sets) for first in range(sets)]


def choose_for_each_fold(selector: Selector[Choice], repeats: Ints) -> list[Choice]:
    """Return, for each fold, the choice that `selector` makes without seeing that fold.

    `repeats` holds each fold's repeat, in ascending order. The selector sees the other folds of the
    same repeat only. Another repeat tests the same rows again, so its folds would give away the
    ones that are held out.
    """
    choices = []
    for folds in folds_by_repeat(repeats):
        # If two points tie, leaving out a single row hands the choice to the one that gets that
        # row wrong. So very many folds are held out in a few sets.
        sets = sets_of_folds(len(folds))
        by_set = [selector(np.delete(folds, held_out)) for held_out in sets]
        choices += [by_set[index % len(sets)] for index in range(len(folds))]
    return choices


def by_mean_score(scores: Floats, metric: Metric) -> Selector[int]:
    """Return a selector of the grid point with the best mean over the folds that have a score.

    `scores` is grid points x folds.
    """

    def choose(folds: Ints) -> int:
        seen = scores[:, folds]
        means = ratio(np.nansum(seen, axis=1), np.sum(~np.isnan(seen), axis=1, dtype=float))
        return int(best_point(means, metric))

    return choose


def by_pooled_score(points: Sequence[Predictions], metric: Metric) -> Selector[int]:
    """Return a selector of the grid point with the best score on the folds' pooled rows.

    Each point's predictions hold all the folds.
    """

    def choose(folds: Ints) -> int:
        rows = np.isin(np.asarray(points[0].fold), folds)
        return int(best_point([metric.of(point.take(rows)) for point in points], metric))

    return choose


def best_point(scores: ArrayLike, metric: Metric) -> Ints:
    """Return the index of the best score along the first axis.

    A tie goes to the point that the spec lists first. NaN counts as the worst score.
    """
    return _merits(scores, metric).argmax(axis=0)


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
    best_counts, best_standing = counts, None
    for size in range(ROUNDS):
        shares = [size / (size + 1), 1 / (size + 1)]
        trials = [averaged([average, candidate], shares) for candidate in candidates]
        merits = _merits([metric.of(decide(one) if decide else one) for one in trials], metric)
        leaders = np.flatnonzero(merits == merits.max())
        tie_breakers = _merits([loss.of(trials[index]) for index in leaders], loss)
        chosen = leaders[tie_breakers.argmax()]
        counts[chosen] += 1
        average = trials[chosen]
        standing = (merits.max(), tie_breakers.max())
        if best_standing is None or standing > best_standing:
            best_counts, best_standing = counts.copy(), standing
    return best_counts / best_counts.sum()


def _merits(scores: ArrayLike, metric: Metric) -> Floats:
    """Return the scores as they are compared: rounded, and signed so that higher is better."""
    return np.nan_to_num(metric.sign * metric.rounded(scores, COMPARED_DECIMALS), nan=-np.inf)

"""95% intervals from resampling rows, or whole groups of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats, Ints, known, ratio, row_blocks
from dsnn_bench.core.seeds import generator
from dsnn_bench.scoring.selection import (
    by_mean_score,
    by_pooled_score,
    choose_for_each_fold,
    folds_by_repeat,
)
from dsnn_bench.tasks.metrics import Metric, sd_of_known
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions, made_alike, pooled

RESAMPLES = 1000


class Estimate(NamedTuple):
    """A score and the two ends of its 95% interval."""

    value: float
    low: float
    high: float


def resamples(outcomes: Outcomes, seed: int) -> Iterator[Floats]:
    """Yield how often each row is drawn, in blocks of resamples x rows."""
    rows, groups = len(outcomes), outcomes.groups
    if groups is not None and not np.ptp(groups):  # With one site, the interval is for that site.
        groups = None
    unit_of = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    units, rng = int(unit_of.max()) + 1, generator(seed, "bootstrap")
    for block in row_blocks(RESAMPLES, rows):
        drawn = rng.integers(units, size=(block.stop - block.start, units))
        counts = [np.bincount(resample, minlength=units) for resample in drawn]
        yield np.array(counts, dtype=float)[:, unit_of]


def resampled_scores(score: Callable[[Floats], Floats], outcomes: Outcomes, seed: int) -> Floats:
    """Return a score for each resample. `score` takes a block of `resamples`."""
    return np.concatenate([score(drawn) for drawn in resamples(outcomes, seed)])


def with_interval(predictions: Predictions, metric: Metric, seed: int) -> Estimate:
    """Return a score with its percentile interval.

    This suits a single fit, scored on rows that played no part in any choice.
    """
    resampled = resampled_scores(partial(metric.weighted, predictions), predictions.outcomes, seed)
    return _middle_of(metric.of(predictions), resampled)


def difference_with_interval(
    predictions: Predictions, reference: Predictions, metric: Metric, seed: int
) -> Estimate:
    """Return one fit's score minus another's on the same rows, with its percentile interval."""
    blocks = [
        metric.weighted(predictions, drawn) - metric.weighted(reference, drawn)
        for drawn in resamples(predictions.outcomes, seed)
    ]
    return _middle_of(metric.of(predictions) - metric.of(reference), np.concatenate(blocks))


def _middle_of(value: float, resampled: Floats) -> Estimate:
    """Give a value the middle 95% of its resampled values as its interval."""
    resampled = known(resampled)
    if not len(resampled):
        return Estimate(value, math.nan, math.nan)
    mean, (low, high) = float(resampled.mean()), np.percentile(resampled, [2.5, 97.5]).tolist()
    # A few far resamples can pull the mean out of the middle 95%.
    return Estimate(value, min(low, mean), max(high, mean))


def around(value: float, resampled: Floats, least_variance: float, metric: Metric) -> Estimate:
    """Give a value the spread of its resampled values, widened if their variance is too small.

    A small fold's resampled scores are biased, because rows repeat in it. So only their spread is
    used, and not their level.
    """
    resampled = known(resampled)
    if math.isnan(value) or len(resampled) < 2:
        return Estimate(value, math.nan, math.nan)
    variance = resampled.var(ddof=1)
    widening = math.sqrt(least_variance / variance) if 0 < variance < least_variance else 1
    below, above = widening * (np.percentile(resampled, [2.5, 97.5]) - np.median(resampled))
    low, high = np.clip([value + below, value + above], *metric.limits).tolist()
    return Estimate(value, low, high)


class Resampled(NamedTuple):
    """The estimate of one metric in every resample. It is NaN in a resample that cannot give it."""

    chosen_again: Floats
    """The estimates when each resample chooses the folds' grid points for itself."""
    as_chosen: Floats
    """The estimates when each resample keeps the grid points of the real estimate."""

    @property
    def sampling_variance(self) -> float:
        """The variance that comes from resampling the rows, with the grid points held fixed."""
        return sd_of_known(self.as_chosen) ** 2

    @property
    def selection_variance(self) -> float:
        """The variance that the luck of choosing grid points adds. It is 0 for a single point."""
        added = sd_of_known(self.chosen_again) ** 2 - self.sampling_variance
        return added if added > 0 else 0.0


@dataclass(frozen=True, eq=False)
class BlockScores:
    """Scores one label's grid points by one metric, in one block of bootstrap resamples."""

    metric: Metric
    points: Sequence[Sequence[Predictions]]
    """The predictions, as grid points x folds."""
    is_scored: Bools
    """Whether a fold gives the metric when all its rows count, as grid points x folds."""
    pools: bool
    """Whether the metric is taken over each repeat's rows, and not fold by fold."""
    repeats: Ints
    """Each fold's repeat."""
    weights: Sequence[Floats]
    """For each fold, how often its rows were drawn, as resamples x rows."""
    _known: dict[tuple[int, int], Floats] = field(default_factory=dict)

    def choices(self) -> Ints:
        """Return the grid point that the other folds choose for each fold, as folds x resamples."""
        if self.pools:
            pooled_points = [pooled(made_alike(folds)) for folds in self.points]
            selector = by_pooled_score(pooled_points, self.metric, np.hstack(self.weights))
        else:
            folds = range(len(self.weights))
            scores = [
                [self._score(point, fold) for fold in folds] for point in range(len(self.points))
            ]
            selector = by_mean_score(np.array(scores), self.metric, self._times_drawn())
        return np.array(choose_for_each_fold(selector, self.repeats))

    def means(self, choices: Ints) -> Floats:
        """Return, for each resample, the mean score of the folds at their chosen grid points."""
        if self.pools:
            repeats = folds_by_repeat(self.repeats)
            return np.mean([self._pooled_score(folds, choices) for folds in repeats], axis=0)
        scores = np.empty(choices.shape)
        for fold, fold_choices in enumerate(choices):
            for point in np.unique(fold_choices).tolist():
                np.copyto(scores[fold], self._score(point, fold), where=fold_choices == point)
        fold_weights = np.where(np.isnan(scores), 0, self._times_drawn())
        return ratio(np.nansum(fold_weights * scores, axis=0), fold_weights.sum(axis=0))

    def _score(self, point: int, fold: int) -> Floats:
        """Return one grid point's score on one fold, in each resample."""
        if not self.is_scored[point, fold]:
            return np.full(len(self.weights[fold]), np.nan)
        if (point, fold) not in self._known:
            predictions = self.points[point][fold]
            self._known[point, fold] = self.metric.weighted(predictions, self.weights[fold])
        return self._known[point, fold]

    def _pooled_score(self, folds: Ints, choices: Ints) -> Floats:
        """Return the score of these folds' pooled rows, in each resample.

        A fold's rows appear once for every point that some resample chose for it. Each resample
        gives weight only to the rows of its own choice.
        """
        parts, weights = [], []
        for fold in folds.tolist():
            for point in np.unique(choices[fold]).tolist():
                parts.append(self.points[point][fold])
                weights.append(np.where((choices[fold] == point)[:, None], self.weights[fold], 0))
        return self.metric.weighted(pooled(made_alike(parts)), np.hstack(weights))

    def _times_drawn(self) -> Floats:
        """Return how often a fold's rows were drawn on average, as folds x resamples.

        This weights the fold: one that is a single group counts twice if that group is drawn twice.
        """
        return np.array([drawn.mean(axis=1) for drawn in self.weights])

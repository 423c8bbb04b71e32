"""The 95% interval of a score, from what each row adds to it."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from dsnn_bench.core.arrays import Floats, known, one_hot
from dsnn_bench.core.row_weights import effective_count
from dsnn_bench.scoring.jackknife import Jackknife, Part
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions

LEVEL = 0.05
"""The share of intervals that may miss, and the significance level of the tests between models."""
_NORMAL_KURTOSIS = 3
_LEAST_DEGREES = 4
"""With fewer degrees of freedom, a single outlier would make an interval absurdly wide."""
_UNSEEN_ROWS = 3
"""The rule of three: what never happened in a sample may still happen three times in the next."""
_OUTLIER = 3
"""A unit is an outlier if it lies more than this many standard deviations from the mean."""


class Estimate(NamedTuple):
    """A score and the two ends of its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Measurement:
    """A label's cross-validated score, with the sources of its uncertainty."""

    value: float
    influence: Floats
    """What each of the jackknife's units adds to the score. This is the luck of the test rows."""
    losses: Floats
    """The final choice's squared errors, centred, as repeats x units. They show how much the luck
    of the training rows adds to a difference from another label."""
    optimism: float
    """The final choice's score on the folds that chose it, minus `value`. This is the luck of
    choosing. It is 0 if every fold made that same choice."""
    instability: float = 0.0
    """The share by which the luck of the training rows raises the variance of `value`."""
    least_gap: float = 0.0
    """The smallest gap to another label that these rows could show to be real."""


def instability(losses: Floats, folds: int, most: float) -> float:
    """Return the share, up to `most`, by which the training rows raise a score's variance.

    A row sways the model that predicts another row, and that row sways the model that predicts the
    first. So the part of a row's loss that depends on the training rows counts twice in the mean
    (Bengio and Grandvalet, 2004). Two repeats predict a row from training sets that differ in one
    of `folds` parts, so the change in its loss is about that fraction of the whole dependence.

    A model's own randomness changes the losses too, yet counts only once. That is the reason for
    a limit. One repeat shows no change, so it gets the limit.
    """
    if len(losses) == 1:
        return most
    if not (largest := np.abs(losses.mean(axis=0)).max()):
        return 0.0
    losses = losses / largest
    changing = losses.var(axis=0, ddof=1).sum() / np.square(losses.mean(axis=0)).sum()
    return float(min(folds * changing, most))


class Training(NamedTuple):
    """What training and choosing add to the uncertainty of a cross-validated score."""

    added_variance: float = 0.0
    """As a share of the rows' own variance."""
    optimism: float = 0.0
    bias: float = 0.0
    """By how many of the rows' standard errors the score is likely to be too good."""


_SINGLE_FIT = Training()


def interval(
    value: float,
    influence: Floats,
    metric: Metric,
    predictions: Predictions,
    training: Training = _SINGLE_FIT,
) -> Estimate:
    """Give a score its interval. `predictions` holds each scored row once."""
    if math.isnan(value) or np.isnan(influence).any():
        return Estimate(value, math.nan, math.nan)
    rows_error = math.hypot(*influence)
    error = math.hypot(rows_error * math.sqrt(1 + training.added_variance), training.optimism)
    shares = influence / rows_error if rows_error else influence
    degrees = _degrees_of_freedom(shares, metric, predictions.outcomes)
    quantile = special.stdtrit(degrees, 1 - LEVEL / 2)
    reach = quantile * error
    ends = np.array([-reach, reach])
    # A calibration metric is a fitted coefficient. It has no worse side, and a few rows that pull
    # it one way can hide that its true value lies the other way.
    if not metric.of_calibration:
        # This is Wilson's interval for a proportion, made general. If a few rows add much to a
        # score, its variance grows with it, so the interval reaches further to their side.
        lean = quantile**2 / 2 * rows_error * np.sum(shares**3)
        ends = lean + np.sign(ends) * math.hypot(reach, lean)
        ends += rows_error * (_unseen_outliers(shares, metric) + _against_bias(training, metric))
    changes = [0, *ends, *_changes_by_unseen_rows(metric, predictions)]
    low, high = np.clip([value + min(changes), value + max(changes)], *metric.limits).tolist()
    return Estimate(value, low, high)


def _degrees_of_freedom(shares: Floats, metric: Metric, outcomes: Outcomes) -> float:
    """Return how well a variance is known. The squares of `shares` add up to 1.

    If a few units make most of it, it is known no better than from a sample of so few. That
    happens where some rows or groups weigh much more than the rest, and under heavy tails. A
    metric with two limits has no tails.
    """
    by_count = degrees = len(shares) - 1.0
    if not np.isfinite(metric.limits).all():
        beyond_normal = max(float(np.sum(shares**4)) - _NORMAL_KURTOSIS / len(shares), 0)
        degrees = 1 / (1 / by_count + beyond_normal)
    sizes, groups = outcomes.relative_weights, outcomes.groups
    if groups is not None and np.ptp(groups):
        sizes = np.bincount(groups, sizes).astype(float)
    degrees = min(degrees, effective_count(np.square(sizes)) - 1)
    return max(degrees, min(by_count, _LEAST_DEGREES))


def _unseen_outliers(shares: Floats, metric: Metric) -> Floats:
    """Return how many standard errors further each end reaches, where the metric has no limit.

    Most samples lack the rare, huge errors that make much of a true RMSE. An outlier is a sign of
    those, so the end allows for three more like it.
    """
    usual = _OUTLIER / math.sqrt(len(shares))
    excess = np.array([min(shares.min() + usual, 0), max(shares.max() - usual, 0)])
    return _UNSEEN_ROWS * excess * np.isinf(metric.limits)


def _against_bias(training: Training, metric: Metric) -> Floats:
    """Return how many standard errors each end moves towards the worse scores.

    The bias is itself uncertain. So the worse end allows for twice as much as the better one.
    """
    return training.bias * np.array([-2, -1] if metric.higher_is_better else [1, 2])


def _changes_by_unseen_rows(metric: Metric, predictions: Predictions) -> Floats:
    """Return how a rate would change with three more rows of one class, all right or all wrong.

    A model that found none of a few positive rows shows no variance, yet its score is not certain.
    """
    if metric.unit != "%":
        return np.empty(0)
    outcomes = predictions.outcomes
    classes = np.unique(outcomes.counted_y)
    other_classes = np.where(classes == 0, 1, classes - 1)
    truth, predicted = np.tile(classes, 2), np.concatenate([classes, other_classes])
    seen = len(predictions.truth)
    # The further rows start as copies of the first row, so that they have its fold.
    extended = predictions.take(np.pad(np.arange(seen), (0, len(truth))))
    extended = replace(extended, outcomes=Outcomes(extended.truth))
    extended.truth[seen:], extended.predicted[seen:] = truth, predicted
    if (scores := extended.scores) is not None:
        scores[seen:] = np.where(one_hot(predicted, scores.shape[1]), scores.max(), scores.min())
    of_rows = outcomes.relative_weights
    usual = np.bincount(outcomes.y, of_rows**2)[truth] / np.bincount(outcomes.y, of_rows)[truth]
    weights = np.hstack([np.tile(of_rows, (len(truth), 1)), _UNSEEN_ROWS * np.diag(usual)])
    return known(metric.weighted(extended, weights) - metric.of(predictions))


def least_gap(metric: Metric, predictions: Predictions) -> float:
    """Return the gap that three rows could open between models that name the same classes here."""
    if metric.needs != "labels":
        return 0.0
    return float(np.abs(_changes_by_unseen_rows(metric, predictions)).max(initial=0))


def with_interval(predictions: Predictions, metric: Metric, seed: int) -> Estimate:
    """Return the score of a single fit, on rows that played no part in any choice."""
    influence = _influence(predictions, metric, seed)
    return interval(metric.of(predictions), influence, metric, predictions)


def difference_with_interval(
    predictions: Predictions, reference: Predictions, metric: Metric, seed: int
) -> Estimate:
    """Return one fit's score minus another's on the same rows, with its paired interval."""
    value = metric.of(predictions) - metric.of(reference)
    influence = _influence(predictions, metric, seed) - _influence(reference, metric, seed)
    reach = special.stdtrit(len(influence) - 1, 1 - LEVEL / 2) * math.hypot(*influence)
    reach = np.maximum(reach, least_gap(metric, reference))
    return Estimate(value, value - reach, value + reach)


def _influence(predictions: Predictions, metric: Metric, seed: int) -> Floats:
    rows = np.arange(len(predictions.truth))
    jackknife = Jackknife(predictions.outcomes, [rows], seed)
    return jackknife.influence([Part(rows, partial(metric.weighted, predictions))])

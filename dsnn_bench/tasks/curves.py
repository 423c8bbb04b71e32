"""The ROC, precision-recall, calibration and decision curves of the positive class."""

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats
from dsnn_bench.tasks.formulas import by_threshold
from dsnn_bench.tasks.metrics import find_metric
from dsnn_bench.tasks.predictions import Predictions

GRID = np.linspace(0, 1, 101)
"""The false positive rates, or the recalls, at which a curve is stored."""
_CALIBRATION_BINS = 10
_CURVE_DECIMALS = 4
_DECISION_CURVE_DECIMALS = 6
_NUDGE = 1e-9
"""Moves a value of `GRID` that lies exactly on a step of a curve to one side of that step."""


def curves_of(predictions: Predictions) -> dict[str, list[float] | list[list[float]]]:
    """Return those of the ROC, precision-recall and calibration curves that can be computed.

    The first two are averaged over the folds that have both positive and negative rows.
    """
    if predictions.scores is None or predictions.positive is None:
        return {}
    is_counted = predictions.outcomes.is_counted
    weights = predictions.outcomes.relative_weights[is_counted]
    predictions = predictions.take(is_counted)
    is_positive, scores = predictions.is_positive, predictions.positive_scores
    curves = {}
    folds = [rows for rows in predictions.rows_by_fold() if len(set(is_positive[rows])) == 2]
    if folds:
        counts = [_running_counts(is_positive[rows], scores[rows], weights[rows]) for rows in folds]
        for name, curve in {"roc": _roc, "precision_recall": _precisions}.items():
            curves[name] = np.mean([curve(*of_fold) for of_fold in counts], axis=0)
    if predictions.are_probabilities:
        curves["calibration"] = _calibration(is_positive, scores, weights)
    return {name: curve.round(_CURVE_DECIMALS).tolist() for name, curve in curves.items()}


def decision_curve(predictions: Predictions, highest: float) -> list[list[float]]:
    """Return thresholds up to `highest`, and the net benefit of deciding at each."""
    thresholds = highest * GRID[1:]
    net_benefit = find_metric("net_benefit")
    benefits = [net_benefit.of(predictions.at_threshold(threshold)) for threshold in thresholds]
    return np.round([thresholds, benefits], _DECISION_CURVE_DECIMALS).tolist()


def _running_counts(is_positive: Bools, scores: Floats, weights: Floats) -> list[Floats]:
    """Return the weights of true and of false positives as the threshold falls past each score."""
    return [side.cumsum() for side in by_threshold(is_positive, scores, weights[None])]


def _roc(hits: Floats, false_alarms: Floats) -> Floats:
    """Return the true positive rate at each false positive rate in `GRID`."""
    true_rates, false_rates = (np.r_[0, side / side[-1]] for side in (hits, false_alarms))
    # Where the curve rises vertically, the nudge reads the top of the step and not its foot.
    return np.interp(GRID + _NUDGE, false_rates, true_rates)


def _precisions(hits: Floats, false_alarms: Floats) -> Floats:
    """Return the precision at the highest threshold that reaches each recall in `GRID`."""
    # The floor makes a recall of 0 use the first threshold that has a true positive.
    reached = np.searchsorted(hits, np.maximum(GRID * hits[-1] - _NUDGE, hits[hits > 0][0]))
    return (hits / (hits + false_alarms))[reached]


def _calibration(is_positive: Bools, probabilities: Floats, weights: Floats) -> Floats:
    """Return the mean probability and the share of positives, in bins of about as many rows."""
    edges = np.quantile(probabilities, np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1])
    bins = np.unique(np.searchsorted(edges, probabilities), return_inverse=True)[1]
    sums = [np.bincount(bins, weights * values) for values in (probabilities, is_positive)]
    return np.array(sums) / np.bincount(bins, weights)

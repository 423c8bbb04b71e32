"""The ROC, precision-recall, calibration and decision curves of the positive class."""

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats
from dsnn_bench.tasks.classification_metrics import by_threshold, net_benefit
from dsnn_bench.tasks.predictions import Predictions

GRID = np.linspace(0, 1, 101)
"""The false positive rates, or the recalls, at which a curve is stored."""
_CALIBRATION_BINS = 10


def curves_of(found: Predictions) -> dict[str, list[float] | list[list[float]]]:
    """Those that these predictions can give."""
    if found.scores is None or found.positive is None:
        return {}
    is_positive, scores = found.truth == found.positive, found.scores[:, found.positive]
    curves = {}
    if folds := [rows for rows in found.rows_by_fold() if len(set(is_positive[rows])) == 2]:
        for name, curve in {"roc": _roc, "precision_recall": _precisions}.items():
            curves[name] = np.mean([curve(is_positive[r], scores[r]) for r in folds], axis=0)
    if found.are_probabilities:
        curves["calibration"] = _calibration(is_positive, scores)
    return {name: curve.round(4).tolist() for name, curve in curves.items()}


def decision_curve(found: Predictions, highest: float) -> list[list[float]]:
    """Thresholds up to `highest`, and the net benefit of deciding at each."""
    thresholds, every_row = highest * GRID[1:], np.ones((1, len(found.truth)))
    benefits = [net_benefit(found.at_threshold(one), every_row)[0] for one in thresholds]
    return np.round([thresholds, benefits], 6).tolist()


def _running_counts(is_positive: Bools, scores: Floats) -> list[Floats]:
    return [side.cumsum() for side in by_threshold(is_positive, scores, np.ones((1, len(scores))))]


def _roc(is_positive: Bools, scores: Floats) -> Floats:
    hits, false_alarms = (
        np.r_[0, side / side[-1]] for side in _running_counts(is_positive, scores)
    )
    return np.interp(GRID + 1e-9, false_alarms, hits)  # the top of a step, not its foot


def _precisions(is_positive: Bools, scores: Floats) -> Floats:
    """At the highest threshold that reaches each recall."""
    hits, false_alarms = _running_counts(is_positive, scores)
    reached = np.searchsorted(hits, np.maximum(GRID * hits[-1] - 1e-9, 0.5))
    return (hits / (hits + false_alarms))[reached]


def _calibration(is_positive: Bools, probabilities: Floats) -> Floats:
    """The mean probability and the share of positives, in bins of equally many rows."""
    edges = np.quantile(probabilities, np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1])
    bins = np.unique(np.searchsorted(edges, probabilities), return_inverse=True)[1]
    sums = [np.bincount(bins, values) for values in (probabilities, is_positive)]
    return np.array(sums) / np.bincount(bins)

"""Metrics under row weights, so that one definition serves folds and bootstrap draws alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints, one_hot

MetricName = Literal["accuracy", "balanced_accuracy", "macro_f1", "roc_auc", "log_loss"]
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False)
class Predictions:
    """For each row, its class, the predicted one, and a score for each class if there are any."""

    truth: Ints
    predicted: Ints
    scores: Floats | None
    are_probabilities: bool

    def take(self, rows: Array) -> "Predictions":
        scores = None if self.scores is None else self.scores[rows]
        return Predictions(self.truth[rows], self.predicted[rows], scores, self.are_probabilities)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)


def _mean_over_classes(values: Floats) -> Floats:
    """Of the classes for which the value is defined."""
    return _ratio(np.nansum(values, axis=1), np.isfinite(values).sum(axis=1).astype(float))


def _tallies(found: Predictions, weights: Floats) -> tuple[Floats, Floats, Floats]:
    classes = max(found.truth.max(), found.predicted.max()) + 1
    true, predicted = one_hot(found.truth, classes), one_hot(found.predicted, classes)
    return weights @ (true & predicted), weights @ true, weights @ predicted


def accuracy(found: Predictions, weights: Floats) -> Floats:
    return 100 * _ratio(weights @ (found.truth == found.predicted), weights.sum(axis=1))


def balanced_accuracy(found: Predictions, weights: Floats) -> Floats:
    hits, true, _ = _tallies(found, weights)
    return 100 * _mean_over_classes(_ratio(hits, true))


def macro_f1(found: Predictions, weights: Floats) -> Floats:
    hits, true, predicted = _tallies(found, weights)
    return 100 * _mean_over_classes(_ratio(2 * hits, true + predicted))


def roc_auc(found: Predictions, weights: Floats) -> Floats:
    """Each class against the rest, averaged. Tied scores count half."""
    if found.scores is None:
        return np.full(len(weights), np.nan)
    areas = []
    for class_index, scores in enumerate(found.scores.T):
        order = scores.argsort(kind="stable")
        ties = np.unique(scores[order], return_index=True)[1]
        ranked, is_positive = weights[:, order], found.truth[order] == class_index
        positive = np.add.reduceat(ranked * is_positive, ties, axis=1)
        negative = np.add.reduceat(ranked * ~is_positive, ties, axis=1)
        beaten = (positive * (negative.cumsum(axis=1) - negative / 2)).sum(axis=1)
        areas.append(_ratio(beaten, positive.sum(axis=1) * negative.sum(axis=1)))
    return 100 * _mean_over_classes(np.column_stack(areas))


def log_loss(found: Predictions, weights: Floats) -> Floats:
    if found.scores is None or not found.are_probabilities:
        return np.full(len(weights), np.nan)
    given = found.scores[np.arange(len(found.truth)), found.truth]
    return _ratio(weights @ -np.log(np.maximum(given, _LEAST_PROBABILITY)), weights.sum(axis=1))


class Metric(NamedTuple):
    title: str
    weighted: Callable[[Predictions, Floats], Floats]
    """A value for each row of a draws x rows matrix of weights; NaN if it cannot be given."""
    sign: int = 1
    """1 if higher is better."""

    def of(self, found: Predictions) -> float:
        return float(self.weighted(found, np.ones((1, len(found.truth))))[0])


METRICS: dict[str, Metric] = {
    "accuracy": Metric("Accuracy", accuracy),
    "balanced_accuracy": Metric("Balanced accuracy", balanced_accuracy),
    "macro_f1": Metric("Macro F1", macro_f1),
    "roc_auc": Metric("ROC AUC", roc_auc),
    "log_loss": Metric("Log loss", log_loss, sign=-1),
}

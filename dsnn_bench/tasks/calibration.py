"""Metrics of how well probabilities match observed frequencies (Van Calster and others, 2019).

Like the other formulas, each takes a weightings x rows matrix of weights, and gives a value for
each weighting. The value is NaN if it is undefined.
"""

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats, Ints, ratio
from dsnn_bench.tasks.formulas import LEAST_PROBABILITY
from dsnn_bench.tasks.predictions import Predictions

_MOST_NEWTON_STEPS = 200
_LAST_STEP = 1e-4
"""Newton's method squares its error, so after a step this small the error is about 1e-8."""


def observed_expected(predictions: Predictions, weights: Floats) -> Floats:
    """Return the number of positive rows, divided by the number that the probabilities predict."""
    return ratio(weights @ predictions.is_positive, weights @ predictions.positive_scores)


def calibration_intercept(predictions: Predictions, weights: Floats) -> Floats:
    """Return the intercept of a logistic regression of the outcome, with the log odds as offset."""
    is_positive = predictions.is_positive
    logits = _logits(predictions)
    has_both_classes = (weights @ is_positive > 0) & (weights @ ~is_positive > 0)
    intercepts = np.full(len(weights), np.nan)
    if has_both_classes.any():
        design = np.ones((len(logits), 1))
        fitted = _logistic_regressions(design, logits, is_positive, weights[has_both_classes])
        intercepts[has_both_classes] = fitted[:, 0]
    return intercepts


def calibration_slope(predictions: Predictions, weights: Floats) -> Floats:
    """Return the slope of a logistic regression of the outcome on the log odds and an intercept."""
    is_positive = predictions.is_positive
    logits = _logits(predictions)
    slopes = np.full(len(weights), np.nan)
    if _ignores_the_features(logits, predictions.rows_by_fold()):
        return slopes
    is_finite = _classes_overlap(logits, is_positive, weights)
    if is_finite.any():
        spread = logits.std()
        design = np.column_stack([np.ones(len(logits)), (logits - logits.mean()) / spread])
        offsets = np.zeros(len(logits))
        fitted = _logistic_regressions(design, offsets, is_positive, weights[is_finite])
        slopes[is_finite] = fitted[:, 1] / spread
    return slopes


def count_certain_mistakes(predictions: Predictions) -> int:
    """Count the rows whose true class got a probability of 0. A few can decide the slope."""
    return int((predictions.true_class_scores <= LEAST_PROBABILITY).sum())


def _ignores_the_features(logits: Floats, folds: list[Ints]) -> bool:
    """Return whether the model gives all the rows of each fold the same probability.

    Such a model still differs a little between the folds, which must not be taken for a slope.
    """
    larger_folds = [rows for rows in folds if len(rows) > 1]
    return bool(larger_folds) and not any(np.ptp(logits[rows]) for rows in larger_folds)


def _logits(predictions: Predictions) -> Floats:
    probabilities = predictions.positive_scores
    positive = np.maximum(probabilities, LEAST_PROBABILITY)
    negative = np.maximum(1 - probabilities, LEAST_PROBABILITY)
    return np.log(positive / negative)


def _classes_overlap(logits: Floats, is_positive: Bools, weights: Floats) -> Bools:
    """Return, for each weighting, whether the log odds of the two classes overlap.

    If one class lies wholly beyond the other, the best slope is infinite.
    """
    every_weighting = np.broadcast_to(logits, weights.shape)
    sides = [(weights > 0) & is_positive, (weights > 0) & ~is_positive]
    lowest = [every_weighting.min(axis=1, where=side, initial=np.inf) for side in sides]
    highest = [every_weighting.max(axis=1, where=side, initial=-np.inf) for side in sides]
    return (lowest[0] < highest[1]) & (lowest[1] < highest[0])


def _logistic_regressions(design: Floats, offsets: Floats, y: Bools, weights: Floats) -> Floats:
    """Fit a logistic regression for each weighting, and return weightings x coefficients.

    Fitting a library's model to hundreds of weightings would take too long. The fit to their mean
    is near every weighting's own fit, so each starts from there.
    """
    zeros = np.zeros((1, design.shape[1]))
    start = _newton(design, offsets, y, weights.mean(axis=0, keepdims=True), zeros)
    return _newton(design, offsets, y, weights, np.repeat(start, len(weights), axis=0))


def _newton(design: Floats, offsets: Floats, y: Bools, weights: Floats, start: Floats) -> Floats:
    """Run Newton's method for all the weightings at once. One that does not converge gets NaN."""
    coefficients = start.copy()
    width = design.shape[1]
    products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    reach = np.abs(design).max(axis=0)
    unfinished = np.flatnonzero(np.isfinite(start).all(axis=1))
    for _ in range(_MOST_NEWTON_STEPS):
        if not len(unfinished):
            break
        weighted = weights[unfinished]
        with np.errstate(over="ignore"):
            fitted = 1 / (1 + np.exp(-(coefficients[unfinished] @ design.T + offsets)))
        expected = weighted * fitted
        gradients = (weighted * y - expected) @ design
        hessians = ((expected * (1 - fitted)) @ products).reshape(-1, width, width)
        steps = (np.linalg.pinv(hessians) @ gradients[:, :, None])[:, :, 0]
        # A full step can overshoot. If it moves no row's log odds by more than `change`, then the
        # share log(1 + change) / change of it always raises the likelihood (Bach, 2010).
        change = np.abs(steps) @ reach
        coefficients[unfinished] += ratio(np.log1p(change), change, 1.0)[:, None] * steps
        unfinished = unfinished[change > _LAST_STEP]
    coefficients[unfinished] = np.nan
    return coefficients

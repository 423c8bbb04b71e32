"""Formulas under row weights, so that one definition serves folds and bootstrap draws alike.

Each takes a draws x rows matrix of weights, and gives a value for each draw: NaN if undefined.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats, Ints, one_hot, ratio
from dsnn_bench.tasks.predictions import Predictions

LEAST_PROBABILITY = 1e-15
"""Log loss raises a smaller probability to this, so that one row cannot make it infinite."""
USUAL_THRESHOLD = 0.5
"""Of two classes, a model names the likelier one unless it is given another threshold."""


class _Counts(NamedTuple):
    """Draws x classes, each class against the rest."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats


def _counts(found: Predictions, weights: Floats) -> _Counts:
    classes = max(found.truth.max(), found.predicted.max(), found.positive or 0) + 1
    true, predicted = one_hot(found.truth, classes), one_hot(found.predicted, classes)
    cells = true & predicted, ~true & predicted, true & ~predicted, ~true & ~predicted
    return _Counts(*(weights @ cell for cell in cells))


def _mean_over_rows(values: Floats | Bools, weights: Floats) -> Floats:
    return ratio(weights @ values, weights.sum(axis=1))


def _mean_over_classes(values: Floats) -> Floats:
    """Of the classes for which the value is defined."""
    return ratio(np.nansum(values, axis=1), np.isfinite(values).sum(axis=1).astype(float))


def _of_positive(found: Predictions, values: Floats) -> Floats:
    return _mean_over_classes(values) if found.positive is None else values[:, found.positive]


def accuracy(found: Predictions, weights: Floats) -> Floats:
    return _mean_over_rows(found.truth == found.predicted, weights)


def balanced_accuracy(found: Predictions, weights: Floats) -> Floats:
    tp, _, fn, _ = _counts(found, weights)
    recalls = ratio(tp, tp + fn)
    return np.where(np.isfinite(recalls).sum(axis=1) > 1, _mean_over_classes(recalls), np.nan)


def macro_f1(found: Predictions, weights: Floats) -> Floats:
    tp, fp, fn, _ = _counts(found, weights)
    return _mean_over_classes(ratio(2 * tp, 2 * tp + fp + fn))


def f1(found: Predictions, weights: Floats) -> Floats:
    tp, fp, fn, _ = _counts(found, weights)
    return _of_positive(found, ratio(2 * tp, 2 * tp + fp + fn))


def sensitivity(found: Predictions, weights: Floats) -> Floats:
    tp, _, fn, _ = _counts(found, weights)
    return _of_positive(found, ratio(tp, tp + fn))


def specificity(found: Predictions, weights: Floats) -> Floats:
    _, fp, _, tn = _counts(found, weights)
    return _of_positive(found, ratio(tn, tn + fp))


def precision(found: Predictions, weights: Floats) -> Floats:
    """0 for a model that never names the class, so that silence cannot win."""
    tp, fp, fn, _ = _counts(found, weights)
    if found.positive is not None and found.positive in found.predicted:
        return _of_positive(found, ratio(tp, tp + fp))
    return _of_positive(found, np.where(tp + fp + fn > 0, ratio(tp, tp + fp, 0.0), np.nan))


def npv(found: Predictions, weights: Floats) -> Floats:
    """0 for a model that names no other class."""
    _, _, fn, tn = _counts(found, weights)
    answers = found.positive is not None and (found.predicted != found.positive).any()
    return _of_positive(found, ratio(tn, tn + fn, np.nan if answers else 0.0))


def mcc(found: Predictions, weights: Floats) -> Floats:
    """Matthews' correlation, in Gorodkin's form for any number of classes."""
    tp, fp, fn, _ = _counts(found, weights)
    true, predicted, rows = tp + fn, tp + fp, weights.sum(axis=1)
    covariance = tp.sum(axis=1) * rows - (true * predicted).sum(axis=1)
    of_truth, of_predicted = (rows**2 - (side**2).sum(axis=1) for side in (true, predicted))
    correlation = ratio(covariance, np.sqrt(of_truth * of_predicted), if_empty=0.0)
    return np.where(of_truth > 0, correlation, np.nan)


def log_loss(found: Predictions, weights: Floats) -> Floats:
    assert found.scores is not None
    given = found.scores[np.arange(len(found.truth)), found.truth]
    return _mean_over_rows(-np.log(np.maximum(given, LEAST_PROBABILITY)), weights)


def brier(found: Predictions, weights: Floats) -> Floats:
    """Half the sum over classes, which for two is the usual score."""
    assert found.scores is not None
    errors = found.scores - one_hot(found.truth, found.scores.shape[1])
    return _mean_over_rows(np.square(errors).sum(axis=1) / 2, weights)


def net_benefit(found: Predictions, weights: Floats) -> Floats:
    """True positives less false ones, a row. A false one counts as the threshold's odds.

    This is the measure of Vickers and Elkin (2006).
    """
    thresholds = found.thresholds
    if thresholds is None:
        thresholds = np.full(len(found.truth), USUAL_THRESHOLD)
    gains = np.where(found.is_positive, 1, -ratio(thresholds, 1 - thresholds))
    return _mean_over_rows(np.where(found.predicted == found.positive, gains, 0), weights)


def roc_auc(found: Predictions, weights: Floats) -> Floats:
    """Only rows of one fold are compared, as two fits need not share a scale. Ties count half."""
    folds = found.rows_by_fold()

    def area(is_positive: Bools, scores: Floats) -> Floats:
        won, pairs = np.zeros((2, len(weights)))
        for rows in folds:
            positive, negative = by_threshold(is_positive[rows], scores[rows], weights[:, rows])
            won += (negative * (positive.cumsum(axis=1) - positive / 2)).sum(axis=1)
            pairs += positive.sum(axis=1) * negative.sum(axis=1)
        return ratio(won, pairs)

    return _against_the_rest(found, area)


def average_precision(found: Predictions, weights: Floats) -> Floats:
    def area(is_positive: Bools, scores: Floats) -> Floats:
        rows, scores = _on_one_scale(is_positive, scores, found.rows_by_fold())
        if not len(rows):
            return np.full(len(weights), np.nan)
        positive, negative = by_threshold(is_positive[rows], scores, weights[:, rows])
        precisions = ratio(positive.cumsum(axis=1), (positive + negative).cumsum(axis=1), 0.0)
        areas = ratio((positive * precisions).sum(axis=1), positive.sum(axis=1))
        return np.where(negative.any(axis=1), areas, np.nan)

    return _against_the_rest(found, area)


def _on_one_scale(is_positive: Bools, scores: Floats, folds: list[Ints]) -> tuple[Ints, Floats]:
    """The rows of the folds that have both kinds, and scores that can be compared across them.

    Two fits need not share a scale, so a row's score becomes the share of its own fold's negatives
    that it beats. Within a fold, the order and the ties stay as they were.
    """
    kept, placements = [np.empty(0, dtype=int)], [np.empty(0)]
    for rows in (rows for rows in folds if 0 < is_positive[rows].sum() < len(rows)):
        own = scores[rows]
        distinct, rank = np.unique(own, return_inverse=True)
        negatives = np.bincount(rank[~is_positive[rows]], minlength=len(distinct))
        beaten = (negatives.cumsum() - negatives / 2) / negatives.sum()
        # Among positives that beat the same negatives. It is too small to pass a negative.
        order = np.linspace(0, 1e-3 / len(scores), len(distinct))
        kept.append(rows)
        placements.append((beaten + order)[rank])
    return np.concatenate(kept), np.concatenate(placements)


def by_threshold(is_positive: Bools, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weight of the positive rows and of the others at each distinct score, highest first."""
    order = (-scores).argsort(kind="stable")
    starts = np.unique(-scores[order], return_index=True)[1]
    ranked, is_positive = weights[:, order], is_positive[order]
    return (
        np.add.reduceat(ranked * is_positive, starts, axis=1),
        np.add.reduceat(ranked * ~is_positive, starts, axis=1),
    )


def _against_the_rest(found: Predictions, area: Callable[[Bools, Floats], Floats]) -> Floats:
    assert found.scores is not None
    classes = range(found.scores.shape[1]) if found.positive is None else [found.positive]
    areas = [area(found.truth == index, found.scores[:, index]) for index in classes]
    return _mean_over_classes(np.column_stack(areas))

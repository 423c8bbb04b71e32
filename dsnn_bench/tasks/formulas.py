"""The metrics' formulas. Rows are weighted, so one formula serves folds and the jackknife.

Each takes a weightings x rows matrix of weights, and gives a value for each weighting: NaN if
undefined.
"""

from collections.abc import Callable

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats, Ints, one_hot, ratio
from dsnn_bench.tasks.predictions import Predictions

LEAST_PROBABILITY = 1e-15
"""Log loss raises a smaller probability to this, so that one row cannot make it infinite."""
USUAL_THRESHOLD = 0.5
"""Of two classes, a model predicts the likelier one unless it is given another threshold."""


def _counts(predictions: Predictions, weights: Floats) -> list[Floats]:
    """Return the weighted true positives, false positives, false negatives and true negatives.

    Each is weightings x classes, and sets every class against the rest.
    """
    last = max(predictions.truth.max(), predictions.predicted.max(), predictions.positive or 0)
    true, predicted = one_hot(predictions.truth, last + 1), one_hot(predictions.predicted, last + 1)
    cells = true & predicted, ~true & predicted, true & ~predicted, ~true & ~predicted
    return [weights @ cell for cell in cells]


def _mean_over_rows(values: Floats | Bools, weights: Floats) -> Floats:
    return ratio(weights @ values, weights.sum(axis=1))


def _mean_over_classes(values: Floats) -> Floats:
    """Return each weighting's mean over the classes for which the value is defined."""
    return ratio(np.nansum(values, axis=1), np.isfinite(values).sum(axis=1).astype(float))


def _of_positive(predictions: Predictions, values: Floats) -> Floats:
    """Return the positive class's values or, if there is no such class, the mean over classes."""
    if predictions.positive is None:
        return _mean_over_classes(values)
    return values[:, predictions.positive]


def accuracy(predictions: Predictions, weights: Floats) -> Floats:
    return _mean_over_rows(predictions.truth == predictions.predicted, weights)


def balanced_accuracy(predictions: Predictions, weights: Floats) -> Floats:
    tp, _, fn, _ = _counts(predictions, weights)
    recalls = ratio(tp, tp + fn)
    return np.where(np.isfinite(recalls).sum(axis=1) > 1, _mean_over_classes(recalls), np.nan)


def macro_f1(predictions: Predictions, weights: Floats) -> Floats:
    tp, fp, fn, _ = _counts(predictions, weights)
    return _mean_over_classes(ratio(2 * tp, 2 * tp + fp + fn))


def f1(predictions: Predictions, weights: Floats) -> Floats:
    tp, fp, fn, _ = _counts(predictions, weights)
    return _of_positive(predictions, ratio(2 * tp, 2 * tp + fp + fn))


def sensitivity(predictions: Predictions, weights: Floats) -> Floats:
    tp, _, fn, _ = _counts(predictions, weights)
    return _of_positive(predictions, ratio(tp, tp + fn))


def specificity(predictions: Predictions, weights: Floats) -> Floats:
    _, fp, _, tn = _counts(predictions, weights)
    return _of_positive(predictions, ratio(tn, tn + fp))


def precision(predictions: Predictions, weights: Floats) -> Floats:
    """Return the precision. A model that never predicts the class gets 0, so that it cannot win."""
    tp, fp, fn, _ = _counts(predictions, weights)
    if predictions.positive is not None and predictions.positive in predictions.predicted:
        return _of_positive(predictions, ratio(tp, tp + fp))
    return _of_positive(predictions, np.where(tp + fp + fn > 0, ratio(tp, tp + fp, 0.0), np.nan))


def npv(predictions: Predictions, weights: Floats) -> Floats:
    """Return the negative predictive value. A model that never predicts another class gets 0."""
    _, _, fn, tn = _counts(predictions, weights)
    predicts_negatives = (
        predictions.positive is not None and (predictions.predicted != predictions.positive).any()
    )
    return _of_positive(predictions, ratio(tn, tn + fn, np.nan if predicts_negatives else 0.0))


def mcc(predictions: Predictions, weights: Floats) -> Floats:
    """Return Matthews' correlation coefficient, in Gorodkin's form for any number of classes."""
    tp, fp, fn, _ = _counts(predictions, weights)
    true, predicted = tp + fn, tp + fp
    rows = weights.sum(axis=1)
    covariance = tp.sum(axis=1) * rows - (true * predicted).sum(axis=1)
    # Written this way, a spread is exactly 0 if one class has all the weight.
    true_spread, predicted_spread = (
        (side * (side.sum(axis=1, keepdims=True) - side)).sum(axis=1) for side in (true, predicted)
    )
    correlation = ratio(covariance, np.sqrt(true_spread * predicted_spread), if_empty=0.0)
    return np.where(true_spread > 0, correlation, np.nan)


def log_loss(predictions: Predictions, weights: Floats) -> Floats:
    probabilities = np.maximum(predictions.true_class_scores, LEAST_PROBABILITY)
    return _mean_over_rows(-np.log(probabilities), weights)


def brier(predictions: Predictions, weights: Floats) -> Floats:
    return _mean_over_rows(squared_errors(predictions), weights)


def squared_errors(predictions: Predictions) -> Floats:
    """Return each row's squared error, for any kind of prediction.

    For probabilities it is half the sum over the classes, which for two is the usual Brier score.
    A class that is predicted with no probability counts as certain.
    """
    truth, scores = predictions.truth, predictions.scores
    if scores is not None and predictions.are_probabilities:
        return np.square(scores - one_hot(truth, scores.shape[1])).sum(axis=1) / 2
    if truth.dtype.kind == "f":
        return np.square(truth - predictions.predicted)
    return (truth != predictions.predicted).astype(float)


def net_benefit(predictions: Predictions, weights: Floats) -> Floats:
    """Return the true positives minus the weighted false positives, per row.

    A false positive counts as the odds of the threshold (Vickers and Elkin, 2006).
    """
    thresholds = predictions.thresholds
    if thresholds is None:
        thresholds = np.full(len(predictions.truth), USUAL_THRESHOLD)
    gains = np.where(predictions.is_positive, 1, -ratio(thresholds, 1 - thresholds))
    is_treated = predictions.predicted == predictions.positive
    return _mean_over_rows(np.where(is_treated, gains, 0), weights)


def net_benefit_of_treating_all(prevalence: float, thresholds: Floats) -> Floats:
    """Return the net benefit of predicting every row as positive, at each threshold."""
    return prevalence - (1 - prevalence) * thresholds / (1 - thresholds)


def roc_auc(predictions: Predictions, weights: Floats) -> Floats:
    """Return the share of pairs of a positive and a negative row that are ordered rightly.

    Only rows of one fold are paired, as two fits need not share a scale. A tie counts as half.
    """
    folds = predictions.rows_by_fold()

    def area(is_positive: Bools, scores: Floats) -> Floats:
        won, pairs = np.zeros((2, len(weights)))
        for rows in folds:
            positive, negative = by_threshold(is_positive[rows], scores[rows], weights[:, rows])
            won += (negative * (positive.cumsum(axis=1) - positive / 2)).sum(axis=1)
            pairs += positive.sum(axis=1) * negative.sum(axis=1)
        return ratio(won, pairs)

    return _against_the_rest(predictions, area)


def average_precision(predictions: Predictions, weights: Floats) -> Floats:
    """Return the average precision, after putting the folds' scores on one scale."""

    def area(is_positive: Bools, scores: Floats) -> Floats:
        rows, scores = _on_one_scale(is_positive, scores, predictions)
        if not len(rows):
            return np.full(len(weights), np.nan)
        positive, negative = by_threshold(is_positive[rows], scores, weights[:, rows])
        precisions = ratio(positive.cumsum(axis=1), (positive + negative).cumsum(axis=1), 0.0)
        areas = ratio((positive * precisions).sum(axis=1), positive.sum(axis=1))
        return np.where(negative.any(axis=1), areas, np.nan)

    return _against_the_rest(predictions, area)


def _on_one_scale(
    is_positive: Bools, scores: Floats, predictions: Predictions
) -> tuple[Ints, Floats]:
    """Return the rows of folds with both positives and negatives, and comparable scores for them.

    Two fits need not share a scale, so a row's score becomes the share of its own fold's negatives
    that it beats. Within a fold, the order and the ties stay as they were.
    """
    kept, placements = [np.empty(0, dtype=int)], [np.empty(0)]
    of_rows = predictions.outcomes.relative_weights
    for fold in predictions.rows_by_fold():
        rows = fold[of_rows[fold] > 0]
        if not 0 < is_positive[rows].sum() < len(rows):
            continue
        distinct, rank = np.unique(scores[rows], return_inverse=True)
        negatives = np.bincount(rank, of_rows[rows] * ~is_positive[rows])
        beaten = (negatives.cumsum() - negatives / 2) / negatives.sum()
        # This small offset keeps the order among positives that beat the same negatives. It is too
        # small to lift a row past a negative.
        order = np.linspace(0, 1e-3 * of_rows[rows].min() / of_rows.sum(), len(distinct))
        kept.append(rows)
        placements.append((beaten + order)[rank])
    return np.concatenate(kept), np.concatenate(placements)


def by_threshold(is_positive: Bools, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weights of positive and of other rows at each distinct score, highest first."""
    order = (-scores).argsort(kind="stable")
    starts = np.unique(-scores[order], return_index=True)[1]
    ranked, is_positive = weights[:, order], is_positive[order]
    return (
        np.add.reduceat(ranked * is_positive, starts, axis=1),
        np.add.reduceat(ranked * ~is_positive, starts, axis=1),
    )


def _against_the_rest(predictions: Predictions, area: Callable[[Bools, Floats], Floats]) -> Floats:
    """Return `area` for the positive class or, with none, its one-against-the-rest mean."""
    assert predictions.scores is not None
    positive = predictions.positive
    classes = range(predictions.scores.shape[1]) if positive is None else [positive]
    areas = [area(predictions.truth == index, predictions.scores[:, index]) for index in classes]
    return _mean_over_classes(np.column_stack(areas))


def rmse(predictions: Predictions, weights: Floats) -> Floats:
    return np.sqrt(_mean_over_rows(np.square(predictions.truth - predictions.predicted), weights))


def mae(predictions: Predictions, weights: Floats) -> Floats:
    return _mean_over_rows(np.abs(predictions.truth - predictions.predicted), weights)


def r2(predictions: Predictions, weights: Floats) -> Floats:
    """Return R² against each fold's own mean, so that drift between folds earns no credit.

    If some fold's target is constant, the mean of all rows is used instead. These means use the
    rows' own weights, and not `weights`, so a row that the jackknife leaves out moves none.
    """
    folds, of_rows = predictions.rows_by_fold(), predictions.outcomes.relative_weights
    deviations = predictions.truth.astype(float)
    if not all(np.ptp(deviations[rows]) for rows in folds):
        folds = [np.arange(len(deviations))]
    for rows in folds:
        deviations[rows] -= deviations[rows[0]]  # so that a constant leaves exactly 0
        deviations[rows] -= np.average(deviations[rows], weights=of_rows[rows])
    errors = predictions.truth - predictions.predicted
    return 1 - ratio(weights @ np.square(errors), weights @ np.square(deviations))

"""The metrics of a numeric target. Like those for classes, each takes draws x rows of weights."""

import numpy as np

from dsnn_bench.core.arrays import Floats, ratio
from dsnn_bench.tasks.predictions import Predictions


def rmse(predictions: Predictions, weights: Floats) -> Floats:
    return np.sqrt(
        ratio(weights @ np.square(predictions.truth - predictions.predicted), weights.sum(axis=1))
    )


def mae(predictions: Predictions, weights: Floats) -> Floats:
    return ratio(weights @ np.abs(predictions.truth - predictions.predicted), weights.sum(axis=1))


def r2(predictions: Predictions, weights: Floats) -> Floats:
    """Return R² against each fold's own mean, so that drift between folds earns no credit.

    If some fold's target is constant, the mean of all rows is used instead. The weights do not move
    these means, which would follow the few rows of a small fold too well.
    """
    folds = predictions.rows_by_fold()
    deviations = predictions.truth.astype(float)
    if not all(np.ptp(deviations[rows]) for rows in folds):
        folds = [np.arange(len(deviations))]
    for rows in folds:
        deviations[rows] -= deviations[rows[0]]  # so that a constant leaves exactly 0
        deviations[rows] -= deviations[rows].mean()
    errors = predictions.truth - predictions.predicted
    return 1 - ratio(weights @ np.square(errors), weights @ np.square(deviations))

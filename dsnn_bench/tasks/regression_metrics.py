"""Formulas for a numeric target, under row weights as those for classes are."""

import numpy as np

from dsnn_bench.core.arrays import Floats, ratio
from dsnn_bench.tasks.predictions import Predictions


def rmse(found: Predictions, weights: Floats) -> Floats:
    return np.sqrt(ratio(weights @ np.square(found.truth - found.predicted), weights.sum(axis=1)))


def mae(found: Predictions, weights: Floats) -> Floats:
    return ratio(weights @ np.abs(found.truth - found.predicted), weights.sum(axis=1))


def r2(found: Predictions, weights: Floats) -> Floats:
    """Against each fold's own mean, so that a drift between folds is no model's credit.

    The weights do not move those means, which would follow the few rows of a small fold too well.
    """
    folds, deviations = found.rows_by_fold(), found.truth.astype(float)
    if not all(np.ptp(deviations[rows]) for rows in folds):
        folds = [np.arange(len(deviations))]
    for rows in folds:
        deviations[rows] -= deviations[rows[0]]  # so that a constant leaves exactly 0
        deviations[rows] -= deviations[rows].mean()
    errors = found.truth - found.predicted
    return 1 - ratio(weights @ np.square(errors), weights @ np.square(deviations))

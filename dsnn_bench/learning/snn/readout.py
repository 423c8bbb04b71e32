"""A linear output layer: a ridge regression, with calibrated probabilities for classes.

It is solved by the normal equations, and its ridge penalty is chosen by leave-one-out.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.row_weights import relative
from dsnn_bench.learning.moments import centred_blocks, mean_and_scatter
from dsnn_bench.learning.validation import left_out_residuals

_RELATIVE_RIDGES = np.logspace(-5, 2.5, 16)
"""The ridge penalties to try, as multiples of the mean eigenvalue of the scatter matrix."""
MOST_VALIDATION_ROWS = 10_000

USUAL_LOG_SHARPNESS = 1.4
"""The prior mean of the log-sharpness: scores 1 apart then give odds of about 60 to 1."""
SMOOTHING_ROWS = 0.5
"""This many rows' worth of label smoothing keeps probabilities off 0 and 1 if classes separate."""
_LOG_SHARPNESS_BOUNDS = (-4, 4)
"""How far the log-sharpness may move from its prior mean."""


@dataclass(frozen=True, eq=False)
class Readout:
    """A fitted linear output layer. `sharpness` scales its outputs to calibrate the softmax."""

    weights: Floats
    biases: Floats
    sharpness: float
    ridge: float

    def outputs(self, activations: Floats) -> Floats:
        return self.sharpness * (activations @ self.weights + self.biases)

    def probabilities(self, activations: Floats) -> Floats:
        return softmax(self.outputs(activations), axis=1)


def fit_readout(
    activations: Floats,
    targets: Floats,
    groups: Ints | None = None,
    ridge: float | None = None,
    sample_weight: Floats | None = None,
) -> Readout:
    """Regress the targets on the activations. With `ridge=None`, choose it on these rows.

    Several columns of targets are the indicators of classes, whose probabilities are calibrated.
    """
    readout, held_out = regress(activations, targets, groups, ridge, sample_weight)
    if targets.shape[1] == 1:
        return readout
    scored = ~np.isnan(held_out[:, 0])
    row_weights = relative(sample_weight, len(targets))[scored, None]
    return replace(readout, sharpness=_calibrate(held_out[scored], targets[scored], row_weights))


def regress(
    activations: Floats,
    targets: Floats,
    groups: Ints | None,
    ridge: float | None,
    sample_weight: Floats | None,
) -> tuple[Readout, Floats]:
    """Fit a ridge regression, and return it with each row's held-out prediction.

    A row is held out together with its group. A large table is validated on a sample of its rows,
    and the other rows get NaN.
    """
    rows = len(activations)
    row_weights = relative(sample_weight, rows)[:, None]
    target_means = np.average(targets, axis=0, weights=sample_weight)
    mean, scatter = mean_and_scatter(
        activations, None if sample_weight is None else row_weights[:, 0]
    )
    variances, axes = np.linalg.eigh(scatter)
    variances = np.maximum(variances, 0)
    moments = sum(
        centred.T @ (row_weights[block] * targets[block])
        for block, centred in centred_blocks(activations, mean)
    )
    moments = axes.T @ moments

    typical = max(variances.mean(), 1e-12)
    ridges = typical * _RELATIVE_RIDGES if ridge is None else np.array([max(ridge, typical * 1e-9)])
    shrinkage = 1 / (variances + ridges[:, None])
    # Validate on every nth row, or every nth group's rows, to keep near `MOST_VALIDATION_ROWS`.
    units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    stride = math.ceil(rows / MOST_VALIDATION_ROWS)
    validation = np.flatnonzero(units % stride == 0)
    scores = (activations[validation] - mean) @ axes
    residuals = targets[validation] - target_means - scores @ (shrinkage[:, :, None] * moments)
    # A row of weight w acts as an unweighted one that is multiplied by the root of w.
    roots = np.sqrt(row_weights[validation])
    residuals *= roots
    if groups is None:
        leverage = (1 / rows + shrinkage @ np.square(scores).T) * row_weights[validation, 0]
        residuals /= np.maximum(1 - leverage, 1e-9)[:, :, None]
    else:
        for index, shrunk in enumerate(np.sqrt(shrinkage)):
            root = roots * np.column_stack([scores * shrunk, np.full(len(scores), rows**-0.5)])
            residuals[index] = left_out_residuals(root, residuals[index], groups[validation])
    best = np.square(residuals).sum(axis=(1, 2)).argmin()

    weights = axes @ (shrinkage[best, :, None] * moments)
    readout = Readout(weights, target_means - mean @ weights, 1.0, float(ridges[best]))
    held_out = np.full_like(targets, np.nan)
    held_out[validation] = targets[validation] - residuals[best] / roots
    return readout, held_out


def _calibrate(scores: Floats, indicators: Floats, row_weights: Floats) -> float:
    """Return the sharpness with which softmax(sharpness * scores) best fits held-out scores.

    This is temperature scaling, in which the sharpness is the inverse of the temperature.
    """
    rows, classes = indicators.shape
    targets = row_weights * (indicators + (1 / classes - indicators) * SMOOTHING_ROWS / rows)

    def objective(point: Floats) -> tuple[float, Floats]:
        sharpened = np.exp(USUAL_LOG_SHARPNESS + point[0]) * scores
        log_probabilities = log_softmax(sharpened, axis=1)
        loss = point @ point / 2 - np.vdot(targets, log_probabilities)
        errors = row_weights * np.exp(log_probabilities) - targets
        return float(loss), np.vdot(errors, sharpened) + point

    result = minimize(
        objective, np.zeros(1), jac=True, method="L-BFGS-B", bounds=[_LOG_SHARPNESS_BOUNDS]
    )
    return float(np.exp(USUAL_LOG_SHARPNESS + result.x[0]))

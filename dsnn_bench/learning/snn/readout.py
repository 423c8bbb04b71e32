"""A linear output layer by the normal equations, with its ridge term chosen by leave-one-out."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from dsnn_bench.core.arrays import Floats, Ints, class_indicators
from dsnn_bench.learning.moments import centred_blocks, mean_and_scatter
from dsnn_bench.learning.snn.calibration import calibrate
from dsnn_bench.learning.validation import left_out_residuals

_RELATIVE_RIDGES = np.logspace(-5, 2.5, 16)
"""The ridge terms to try, as multiples of the mean eigenvalue of the scatter matrix."""
MOST_VALIDATION_ROWS = 10_000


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
    activations: Floats, y: Ints, groups: Ints | None = None, ridge: float | None = None
) -> Readout:
    """Regress one-hot targets on the activations. With `ridge=None`, choose it on these rows."""
    targets = class_indicators(y)
    readout, held_out = regress(activations, targets, groups, ridge)
    scored = ~np.isnan(held_out[:, 0])
    return replace(readout, sharpness=calibrate(held_out[scored], targets[scored]))


def fit_numeric_readout(
    activations: Floats, y: Floats, groups: Ints | None, ridge: float | None
) -> Readout:
    return regress(activations, y[:, None], groups, ridge)[0]


def regress(
    activations: Floats, targets: Floats, groups: Ints | None, ridge: float | None
) -> tuple[Readout, Floats]:
    """Fit a ridge regression, and return it with each row's held-out prediction.

    A row is held out together with its group. A large table is validated on a sample of its rows,
    and the other rows get NaN.
    """
    rows = len(activations)
    target_means = targets.mean(axis=0)
    mean, scatter = mean_and_scatter(activations)
    variances, axes = np.linalg.eigh(scatter)
    variances = np.maximum(variances, 0)
    moments = sum(
        centred.T @ targets[block] for block, centred in centred_blocks(activations, mean)
    )
    moments = axes.T @ moments

    typical = max(variances.mean(), 1e-12)
    ridges = typical * _RELATIVE_RIDGES if ridge is None else np.array([max(ridge, typical * 1e-9)])
    shrinkage = 1 / (variances + ridges[:, None])
    validation = _validation_rows(rows, groups)
    scores = (activations[validation] - mean) @ axes
    residuals = targets[validation] - target_means - scores @ (shrinkage[:, :, None] * moments)
    if groups is None:
        leverage = 1 / rows + shrinkage @ np.square(scores).T
        residuals /= np.maximum(1 - leverage, 1e-9)[:, :, None]
    else:
        for index, shrunk in enumerate(np.sqrt(shrinkage)):
            root = np.column_stack([scores * shrunk, np.full(len(scores), rows**-0.5)])
            residuals[index] = left_out_residuals(root, residuals[index], groups[validation])
    best = np.square(residuals).sum(axis=(1, 2)).argmin()

    weights = axes @ (shrinkage[best, :, None] * moments)
    readout = Readout(weights, target_means - mean @ weights, 1.0, float(ridges[best]))
    held_out = np.full_like(targets, np.nan)
    held_out[validation] = targets[validation] - residuals[best]
    return readout, held_out


def _validation_rows(rows: int, groups: Ints | None) -> Ints:
    """Return every nth row, or every nth group's rows, to keep near `MOST_VALIDATION_ROWS`."""
    units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    stride = math.ceil(rows / MOST_VALIDATION_ROWS)
    return np.flatnonzero(units % stride == 0)

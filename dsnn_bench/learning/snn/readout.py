"""A linear output layer by the normal equations, with its ridge term chosen by leave-one-out."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from dsnn_bench.core.arrays import Floats, Ints, class_indicators
from dsnn_bench.learning.moments import centred_blocks, mean_and_scatter
from dsnn_bench.learning.snn.calibration import calibrate
from dsnn_bench.learning.validation import left_out_residuals

_RELATIVE_RIDGES = np.logspace(-5, 2.5, 16)
_MOST_VALIDATION_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Readout:
    weights: Floats
    biases: Floats
    sharpness: float
    ridge: float

    def probabilities(self, activations: Floats) -> Floats:
        return softmax(self.sharpness * (activations @ self.weights + self.biases), axis=1)


def fit_readout(
    activations: Floats, y: Ints, groups: Ints | None = None, ridge: float | None = None
) -> Readout:
    """Regress one-hot targets on the activations. With `ridge=None`, choose it on these rows."""
    rows = len(activations)
    targets = class_indicators(y)
    priors = targets.mean(axis=0)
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
    residuals = targets[validation] - priors - scores @ (shrinkage[:, :, None] * moments)
    if groups is None:
        leverage = 1 / rows + shrinkage @ np.square(scores).T
        residuals /= np.maximum(1 - leverage, 1e-9)[:, :, None]
    else:
        for at, shrunk in enumerate(np.sqrt(shrinkage)):
            root = np.column_stack([scores * shrunk, np.full(len(scores), rows**-0.5)])
            residuals[at] = left_out_residuals(root, residuals[at], groups[validation])
    best = np.square(residuals).sum(axis=(1, 2)).argmin()

    weights = axes @ (shrinkage[best, :, None] * moments)
    sharpness = calibrate(targets[validation] - residuals[best], targets[validation])
    return Readout(weights, priors - mean @ weights, sharpness, float(ridges[best]))


def _validation_rows(rows: int, groups: Ints | None) -> Ints:
    """Every so many rows, or whole groups."""
    units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    return np.flatnonzero(units % -(-rows // _MOST_VALIDATION_ROWS) == 0)

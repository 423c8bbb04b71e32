"""Layers that learn a warped target, in which no long tail or outlier dominates."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.wsnn.stacking import Layer, Trained
from dsnn_bench.table.table import Table

_GRID_POINTS, _RESIDUAL_QUANTILES = 200, 500


def warp(y: Floats) -> Floats:
    """Return the standardised sum of two standardised transforms of the target.

    Its normal scores undo any skew, and its arcsinh keeps outliers apart from the other values.
    """
    normal = stats.norm.ppf((stats.rankdata(y) - 0.5) / len(y))
    centred = y - np.median(y)
    bent = np.arcsinh(centred / (np.abs(centred).mean() or 1))
    return _standardised(_standardised(normal) + _standardised(bent))


def _standardised(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() or 1)


@dataclass(frozen=True, eq=False)
class Unwarped:
    """A layer that was trained on the warped target, with its scores mapped back to the target."""

    layer: Layer
    grid: Floats
    expected: Floats
    """The target's expected value at each warped score in `grid`."""

    def scores(self, table: Table) -> Floats:
        return np.interp(self.layer.scores(table), self.grid, self.expected)


def unwarped(trained: Trained, scores: Floats, y: Floats) -> Trained:
    """Map a layer that was trained on the warped `scores` back to the scale of `y`.

    Inverting the warp alone would give the median. Duan's smearing gives the mean, by averaging the
    inverse over the held-out residuals.
    """
    residuals = scores - trained.held_out[:, 0]
    quantiles = (np.arange(_RESIDUAL_QUANTILES) + 0.5) / _RESIDUAL_QUANTILES
    residuals = np.nanquantile(residuals, quantiles)
    grid = np.linspace(scores.min(), scores.max(), _GRID_POINTS)
    order = y.argsort()
    expected = np.interp(grid[:, None] + residuals, scores[order], y[order]).mean(axis=1)
    held_out = np.interp(trained.held_out, grid, expected)
    return Trained(Unwarped(trained.layer, grid, expected), held_out)

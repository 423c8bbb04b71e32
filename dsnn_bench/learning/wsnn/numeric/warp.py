"""Layers that learn a warped target, in which no tail or outlier rules."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.wsnn.stacking import Layer, Trained
from dsnn_bench.table.table import Table

_GRID, _RESIDUALS = 200, 500


def warp(y: Floats) -> Floats:
    """Half its normal scores, which undo any skew; half an arcsinh, which keeps outliers apart."""
    normal, centred = stats.norm.ppf((stats.rankdata(y) - 0.5) / len(y)), y - np.median(y)
    bent = np.arcsinh(centred / (np.abs(centred).mean() or 1))
    return _standardised(_standardised(normal) + _standardised(bent))


def _standardised(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() or 1)


@dataclass(frozen=True, eq=False)
class Unwarped:
    layer: Layer
    grid: Floats
    expected: Floats
    """The target's mean, at each of those scores."""

    def scores(self, table: Table) -> Floats:
        return np.interp(self.layer.scores(table), self.grid, self.expected)


def unwarped(trained: Trained, scores: Floats, y: Floats) -> Trained:
    """By Duan's smearing: a mean over the residuals. Mapping back alone would give the median."""
    residuals = scores - trained.held_out[:, 0]
    residuals = np.nanquantile(residuals, (np.arange(_RESIDUALS) + 0.5) / _RESIDUALS)
    grid, order = np.linspace(scores.min(), scores.max(), _GRID), y.argsort()
    expected = np.interp(grid[:, None] + residuals, scores[order], y[order]).mean(axis=1)
    held_out = np.interp(trained.held_out, grid, expected)
    return Trained(Unwarped(trained.layer, grid, expected), held_out)

"""What the weighted SNN adds to its layers to predict a number.

The layers are trained on the number, and on a warp of it in which no long tail or outlier
dominates. One output goes over them all, and no prediction passes the target's bounds.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from dsnn_bench.core.arrays import Bools, Floats, Ints
from dsnn_bench.learning.validation import effective_row_weights, fold_masks
from dsnn_bench.learning.wsnn.stacking import Layer, Stack, TrainedLayer, stack_for_numbers
from dsnn_bench.learning.wsnn.targets import Numbers
from dsnn_bench.learning.wsnn.training import ColumnUse, LayerSettings, train_layers
from dsnn_bench.learning.wsnn.trend import Trend
from dsnn_bench.scoring.prediction_intervals import ErrorDistribution
from dsnn_bench.table.table import Table

_LEAST_WARP = 0.02
"""The warp gets layers only if its mean squared difference from the target exceeds this."""
_ERROR_FOLDS = 5
"""The errors behind an interval are measured in this many folds, each left out of the output."""

_GRID_POINTS, _RESIDUAL_QUANTILES = 200, 500


@dataclass(frozen=True, eq=False)
class NumericOutput:
    """Predicts the standardised target, with intervals, from the stacked layers."""

    stack: Stack
    trend: Trend | None
    errors: ErrorDistribution

    def _beyond_range(self, table: Table) -> tuple[Floats, Floats]:
        zeros = np.zeros(len(table))
        return self.trend.beyond_range(table) if self.trend else (zeros, zeros)

    def values(self, table: Table) -> Floats:
        return self.stack.scores(table)[:, 0] + self._beyond_range(table)[0]

    def intervals(self, table: Table, coverage: float) -> Floats:
        """Return the low and high end of each row's prediction interval, as rows x 2.

        The held-out errors say nothing about extrapolation, so it widens the interval.
        """
        values = self.values(table)
        _, margin = self._beyond_range(table)
        return values[:, None] + self.errors.ends(values, coverage) + np.outer(margin, [-1, 1])


def train_for_numbers(
    shuffled: Table, y: Floats, settings: LayerSettings, seed: int
) -> tuple[NumericOutput, ColumnUse]:
    """Train the layers, their stack and the error model on a standardised target `y`."""
    # Only the unwarped target gets a trend. Mapped back from the warp, a trend would explode on a
    # far-out number.
    with_trend, weights = replace(settings, has_trend=True), shuffled.sample_weight
    trained, column_use = train_layers(shuffled, Numbers(y[:, None], weights), with_trend, seed)
    trend = next((layer for layer, _ in trained if isinstance(layer, Trend)), None)
    warped_y = _warp(y)
    # An additive model gets no warp, because mapping a sum back would let its columns interact.
    if settings.aggregation != "additive" and np.square(warped_y - y).mean() > _LEAST_WARP:
        warped, _ = train_layers(shuffled, Numbers(warped_y[:, None], weights), settings, seed)
        trained += [_unwarped(layer, warped_y, y, weights) for layer in warped]
    row_weights = effective_row_weights(y[:, None], shuffled)
    folds = _error_folds(trained, shuffled.groups)
    stack, held_out = stack_for_numbers(trained, y, row_weights, folds)
    errors = ErrorDistribution.fit(held_out, y, folds, weights)
    return NumericOutput(stack, trend, errors), column_use


def _error_folds(trained: list[TrainedLayer], groups: Ints | None) -> list[Bools]:
    """Deal into folds the rows that every layer has a held-out score for.

    On a large table, the trend holds out only a part of the rows. Folds of all the rows could put
    that whole part in one fold, and leave the other folds nothing to learn from.
    """
    is_scored: Bools = ~np.isnan(sum(held_out[:, 0] for _, held_out in trained))
    scored_groups = None if groups is None else groups[is_scored]
    folds = []
    for among_scored in fold_masks(int(is_scored.sum()), scored_groups, _ERROR_FOLDS):
        folds.append(is_scored.copy())
        folds[-1][is_scored] = among_scored
    return folds


def _warp(y: Floats) -> Floats:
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


def _unwarped(
    trained: TrainedLayer, scores: Floats, y: Floats, weights: Floats | None
) -> TrainedLayer:
    """Map a layer that was trained on the warped `scores` back to the scale of `y`.

    Inverting the warp alone would give the median. Duan's smearing gives the mean, by averaging the
    inverse over the held-out residuals.
    """
    residuals = scores - trained.held_out[:, 0]
    quantiles = (np.arange(_RESIDUAL_QUANTILES) + 0.5) / _RESIDUAL_QUANTILES
    method: Any = "linear" if weights is None else "inverted_cdf"  # NumPy weighs only the latter.
    residuals = np.nanquantile(residuals, quantiles, method=method, weights=weights)
    grid = np.linspace(scores.min(), scores.max(), _GRID_POINTS)
    order = y.argsort()
    expected = np.interp(grid[:, None] + residuals, scores[order], y[order]).mean(axis=1)
    held_out = np.interp(trained.held_out, grid, expected)
    return TrainedLayer(Unwarped(trained.layer, grid, expected), held_out)

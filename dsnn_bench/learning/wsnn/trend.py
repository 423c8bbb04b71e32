"""The trend: a ridge regression on the raw numbers, and the only layer that can extrapolate."""

from dataclasses import dataclass, replace

import numpy as np

from dsnn_bench.core.arrays import Floats, known
from dsnn_bench.learning.snn.readout import Readout, regress
from dsnn_bench.learning.wsnn.columns import Axes, coordinates, fit_axes
from dsnn_bench.learning.wsnn.stacking import TrainedLayer
from dsnn_bench.table.features import Numeric
from dsnn_bench.table.table import Table

_END_QUANTILE = 0.75
"""The slope at the top of a column's range is measured on the rows from this quantile up."""


@dataclass(frozen=True, eq=False)
class Trend:
    axes: dict[int, Axes]
    """The axes of each column, by column index."""
    readout: Readout
    rises: dict[int, Floats]
    """Three slopes for each numeric column: overall, at the low end and at the high end.

    Each is the change in the score over the length of the column's training range.
    """

    def scores(self, table: Table) -> Floats:
        """Return the scores. As in every layer, numbers are clipped to their training range."""
        return self.readout.outputs(coordinates(self.axes, table))

    def beyond_range(self, table: Table) -> tuple[Floats, Floats]:
        """Return what numbers beyond the training range add to each prediction, and to its margin.

        The prediction follows the slope at that end for at most one more range, because a far value
        may be a typing error. The margin is half of what the overall slopes would add.
        """
        added, by_overall_slope = np.zeros((2, len(table)))
        for column, (overall, low, high) in self.rises.items():
            cells = table.values[:, column]
            positions = np.nan_to_num(_positions_in_range(self.axes[column], cells))
            beyond = positions - positions.clip(0, 1)
            added += np.where(beyond < 0, low, high) * beyond.clip(-1, 1)
            by_overall_slope += overall * beyond
        return added, np.abs(by_overall_slope) / 2


def fit_trend(table: Table, targets: Floats, declared: Floats) -> TrainedLayer:
    """Fit the ridge regression, and measure the slopes along which it extrapolates."""
    axes, linear_columns = fit_axes(table, np.flatnonzero(declared)), set()
    for column, column_axes in axes.items():
        if isinstance(column_axes.feature, Numeric) and len(column_axes.values) > 1:
            column_axes = _linear_axes(column_axes, table.values[:, column])
            linear_columns.add(column)
        axes[column] = replace(column_axes, unit=column_axes.unit * declared[column] ** 0.5)
    inputs = coordinates(axes, table)
    readout, held_out = regress(
        inputs, targets, table.groups, ridge=None, sample_weight=table.sample_weight
    )

    residuals = (targets - readout.outputs(inputs))[:, 0]
    rises = {}
    start = 0
    for column, column_axes in axes.items():
        if column in linear_columns:
            rise = np.ptp(column_axes(column_axes.values)[:, 0]) * readout.weights[start, 0]
            positions = _positions_in_range(column_axes, table.values[:, column])
            at_ends = [rise + side * _slope_at_top(side * positions, residuals) for side in (-1, 1)]
            # An end's slope may be flatter than the overall one, but neither steeper nor reversed.
            rises[column] = np.r_[rise, np.clip(at_ends, min(rise, 0), max(rise, 0))]
        start += column_axes.width
    return TrainedLayer(Trend(axes, readout, rises), held_out)


def _slope_at_top(positions: Floats, residuals: Floats) -> float:
    """Return the residuals' least-squares slope among the highest quarter of the rows.

    Those rows always include the two highest distinct values.
    """
    known_positions = known(positions)
    second_highest = known_positions[known_positions < known_positions.max()].max()
    is_high = positions >= min(np.quantile(known_positions, _END_QUANTILE), second_highest)
    centred = positions[is_high] - positions[is_high].mean()
    return float(centred @ residuals[is_high] / (centred @ centred))


def _positions_in_range(axes: Axes, cells: Floats) -> Floats:
    """Rescale cells so that the least training value is 0 and the greatest is 1."""
    return (cells - axes.values[0]) / (axes.values[-1] - axes.values[0])


def _linear_axes(axes: Axes, cells: Floats) -> Axes:
    """Return axes that standardise a numeric column linearly, without squashing it."""
    positions = _positions_in_range(axes, known(cells))
    scores = (np.array([0, 1]) - positions.mean()) / positions.std()
    return Axes(axes.feature, axes.values[[0, -1]], scores, axes.has_missing)

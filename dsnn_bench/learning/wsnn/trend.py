"""A ridge regression on the numbers as they are: the one layer that can follow a trend outwards."""

from dataclasses import dataclass, replace

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.snn.readout import Readout, regress
from dsnn_bench.learning.wsnn.coordinates import Axes, coordinates
from dsnn_bench.learning.wsnn.stacking import Trained
from dsnn_bench.table.features import Numeric
from dsnn_bench.table.table import Table, known


@dataclass(frozen=True, eq=False)
class Trend:
    axes: dict[int, Axes]
    """By column."""
    readout: Readout
    rises: dict[int, Floats]
    """By numeric column, the score's change over one range: overall, and at either end."""

    def scores(self, table: Table) -> Floats:
        """As in every layer, a number beyond the training range counts as that range's end."""
        return self.readout.outputs(coordinates(self.axes, table))

    def beyond_range(self, table: Table) -> tuple[Floats, Floats]:
        """What such numbers add, and the doubt that they bring.

        They add for one more range at most, as a slip of the pen may lie far out.
        """
        added, straight_on = np.zeros((2, len(table)))
        for column, (overall, low, high) in self.rises.items():
            places = np.nan_to_num(_places(self.axes[column], table.values[:, column]))
            beyond = places - places.clip(0, 1)
            added += np.where(beyond < 0, low, high) * beyond.clip(-1, 1)
            straight_on += overall * beyond
        return added, np.abs(straight_on) / 2


def fit_trend(table: Table, targets: Floats, declared: Floats) -> Trained:
    axes, straight = {}, set()
    for column in np.flatnonzero(declared).tolist():
        cells = table.values[:, column]
        own = Axes.fit(table.features[column], cells)
        if isinstance(own.feature, Numeric) and len(own.values) > 1:
            own = _straightened(own, cells)
            straight.add(column)
        axes[column] = replace(own, unit=own.unit * declared[column] ** 0.5)
    inputs = coordinates(axes, table)
    readout, held_out = regress(inputs, targets, table.groups, ridge=None)

    residuals, rises, start = (targets - readout.outputs(inputs))[:, 0], {}, 0
    for column, own in axes.items():
        if column in straight:
            rise = np.ptp(own(own.values)[:, 0]) * readout.weights[start, 0]
            places = _places(own, table.values[:, column])
            at_ends = [rise + side * _slope_at_top(side * places, residuals) for side in (-1, 1)]
            # A curve that flattens goes on flat, but one that steepens is not trusted to.
            rises[column] = np.r_[rise, np.clip(at_ends, min(rise, 0), max(rise, 0))]
        start += own.width
    return Trained(Trend(axes, readout, rises), held_out)


def _slope_at_top(places: Floats, residuals: Floats) -> float:
    """Among the highest quarter of the rows, or those of the two highest values."""
    seen = known(places)
    is_high = places >= min(np.quantile(seen, 0.75), seen[seen < seen.max()].max())
    centred = places[is_high] - places[is_high].mean()
    return float(centred @ residuals[is_high] / (centred @ centred))


def _places(axes: Axes, cells: Floats) -> Floats:
    """0 at the least training value, and 1 at the greatest."""
    return (cells - axes.values[0]) / (axes.values[-1] - axes.values[0])


def _straightened(axes: Axes, cells: Floats) -> Axes:
    places = _places(axes, known(cells))
    scores = (np.array([0, 1]) - places.mean()) / places.std()
    return Axes(axes.feature, axes.values[[0, -1]], scores, axes.has_missing)

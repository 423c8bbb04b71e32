"""Drop the least informative columns of a wide table, before any weight is learned."""

import numpy as np
from scipy import stats

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.wsnn.coordinates import Axes
from dsnn_bench.table.features import Feature
from dsnn_bench.table.table import Table

_LEAST_ROOM, _ROWS_PER_COLUMN = 100, 5
"""There is room for 100 columns, or for one column per 5 rows if that is more."""
_LEAST_KEPT, _FALSE_DISCOVERY_RATE = 10, 0.5
_WIDESPREAD_SIGNAL = 3
"""If the mean p-value is this many standard errors below 0.5, the whole room is filled.

Many columns then carry a little signal each, though few may pass the test.
"""


def screened(table: Table, indicators: Floats, declared: Floats) -> Floats:
    """Return the declared weights, with 0 for the columns that screening drops."""
    columns = np.flatnonzero(declared)
    room = max(_LEAST_ROOM, len(table) // _ROWS_PER_COLUMN)
    if len(columns) <= room:
        return declared
    p_values = np.array(
        [
            _p_value(table.features[column], table.values[:, column], indicators)
            for column in columns
        ]
    )
    weakest_last = np.argsort(np.log(p_values.clip(1e-300)).round(9), kind="stable")
    weights = declared.copy()
    weights[columns[weakest_last[_count_to_keep(p_values, room) :]]] = 0
    return weights


def _count_to_keep(p_values: Floats, room: int) -> int:
    """Return how many columns to keep, which is at most `room`.

    Spare room is no reason to keep more: noise that passes looks like signal to the layers.
    """
    # Without any signal, p-values are uniform, with a mean of 0.5 and a variance of 1/12.
    below_chance = (0.5 - p_values.mean()) * np.sqrt(12 * len(p_values))
    if below_chance > _WIDESPREAD_SIGNAL:
        return room
    passed = stats.false_discovery_control(p_values) <= _FALSE_DISCOVERY_RATE
    return int(np.clip(passed.sum(), _LEAST_KEPT, room))


def _p_value(feature: Feature, cells: Floats, indicators: Floats) -> float:
    """Return the p-value of a χ² test that a column does not differ between the classes.

    It compares the classes' means on each axis, and for an ordered column their spreads too.
    """
    points = Axes.fit(feature, cells)(cells)
    if feature.ordered:
        points = np.column_stack([points, np.abs(points[:, 0])])
    centred, sizes = points - points.mean(axis=0), indicators.sum(axis=0)
    between = np.square(centred.T @ indicators) @ (1 / sizes.clip(1))
    statistic = (between / centred.var(axis=0).clip(1e-12)).max(initial=0)
    freedom = max(np.count_nonzero(sizes) - 1, 1)
    smallest_p = min(stats.chi2.sf(statistic, freedom), 1 - 1e-12)
    # Šidák's correction allows for taking the smallest p-value over the axes.
    return float(-np.expm1(max(len(between), 1) * np.log1p(-smallest_p)))

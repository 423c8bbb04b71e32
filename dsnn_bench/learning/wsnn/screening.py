"""Set aside the columns of a wide table that say least, before any weight is learned."""

import numpy as np
from scipy import stats

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.wsnn.coordinates import Axes
from dsnn_bench.table.features import Feature
from dsnn_bench.table.table import Table

_LEAST_ROOM, _ROWS_A_COLUMN = 100, 5
_LEAST_KEPT, _FALSE_DISCOVERY_RATE = 10, 0.5
_WIDESPREAD = 3
"""Standard errors of the mean p-value. Beyond, many columns say a little, though few may pass."""


def screened(table: Table, indicators: Floats, declared: Floats) -> Floats:
    """The declared weights, with 0 for the columns set aside."""
    columns, room = np.flatnonzero(declared), max(_LEAST_ROOM, len(table) // _ROWS_A_COLUMN)
    if len(columns) <= room:
        return declared
    p = np.array([_p_value(table.features[at], table.values[:, at], indicators) for at in columns])
    weakest_last = np.argsort(np.log(p.clip(1e-300)).round(9), kind="stable")
    weights = declared.copy()
    weights[columns[weakest_last[_count_to_keep(p, room) :]]] = 0
    return weights


def _count_to_keep(p_values: Floats, room: int) -> int:
    """Noise that passes looks like signal to the layers, so room alone is no reason to fill it."""
    below_chance = (0.5 - p_values.mean()) * np.sqrt(12 * len(p_values))
    if below_chance > _WIDESPREAD:
        return room
    passed = stats.false_discovery_control(p_values) <= _FALSE_DISCOVERY_RATE
    return int(np.clip(passed.sum(), _LEAST_KEPT, room))


def _p_value(feature: Feature, cells: Floats, indicators: Floats) -> float:
    """That the classes have the same mean on each axis, and for a number the same spread."""
    points = Axes.fit(feature, cells)(cells)
    if feature.ordered:
        points = np.column_stack([points, np.abs(points[:, 0])])
    centred, sizes = points - points.mean(axis=0), indicators.sum(axis=0)
    between = np.square(centred.T @ indicators) @ (1 / sizes.clip(1))
    statistic = (between / centred.var(axis=0).clip(1e-12)).max(initial=0)
    freedom = max(np.count_nonzero(sizes) - 1, 1)
    least = min(stats.chi2.sf(statistic, freedom), 1 - 1e-12)
    return float(-np.expm1(max(len(between), 1) * np.log1p(-least)))  # Šidák's, over the axes

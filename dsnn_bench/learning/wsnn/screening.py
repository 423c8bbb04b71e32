"""Set aside the columns of a wide table that say least, before any weight is learned."""

import numpy as np
from scipy import stats

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.wsnn.coordinates import Axes
from dsnn_bench.table.features import Feature
from dsnn_bench.table.table import Table

_LEAST_ROOM, _ROWS_A_COLUMN = 100, 5
_LEAST_KEPT, _FALSE_DISCOVERY_RATE = 10, 0.5


def screened(table: Table, indicators: Floats, declared: Floats) -> Floats:
    """The declared weights, with 0 for the columns set aside."""
    columns, room = np.flatnonzero(declared), max(_LEAST_ROOM, len(table) // _ROWS_A_COLUMN)
    if len(columns) <= room:
        return declared
    logs = [_log_p_value(table.features[at], table.values[:, at], indicators) for at in columns]
    # Noise that passes looks like signal to the layers, so room is no reason to fill it.
    passed = stats.false_discovery_control(np.exp(logs)) <= _FALSE_DISCOVERY_RATE
    kept = np.clip(passed.sum(), _LEAST_KEPT, room)
    weights = declared.copy()
    weights[columns[np.argsort(np.round(logs, 9), kind="stable")[kept:]]] = 0
    return weights


def _log_p_value(feature: Feature, cells: Floats, indicators: Floats) -> float:
    """That the classes have the same mean on each axis, and for a number the same spread."""
    points = Axes.fit(feature, cells)(cells)
    if feature.ordered:
        points = np.column_stack([points, np.abs(points[:, 0])])
    centred, sizes = points - points.mean(axis=0), indicators.sum(axis=0)
    between = np.square(centred.T @ indicators) @ (1 / sizes.clip(1))
    statistic = (between / centred.var(axis=0).clip(1e-12)).max(initial=0)
    freedom = max(np.count_nonzero(sizes) - 1, 1)
    return min(float(stats.chi2.logsf(statistic, freedom) + np.log(max(len(between), 1))), 0)

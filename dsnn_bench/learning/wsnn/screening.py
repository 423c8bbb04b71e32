"""Set aside the columns of a wide table that say least, before any weight is learned."""

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.wsnn.coordinates import Axes
from dsnn_bench.table.table import Table

_LEAST_KEPT, _ROWS_A_COLUMN_KEPT = 100, 5


def screened(table: Table, indicators: Floats, declared: Floats) -> Floats:
    """The declared weights, with 0 for the columns set aside."""
    columns, kept = np.flatnonzero(declared), max(_LEAST_KEPT, len(table) // _ROWS_A_COLUMN_KEPT)
    if len(columns) <= kept:
        return declared
    strengths = [
        association(Axes.fit(table.features[column], cells)(cells), indicators)
        for column, cells in zip(columns, table.values.T[columns], strict=True)
    ]
    weights = declared.copy()
    weights[columns[np.argsort(-np.round(strengths, 12), kind="stable")[kept:]]] = 0
    return weights


def association(points: Floats, indicators: Floats) -> float:
    """The largest share of an axis's variance that lies between the classes."""
    centred = points - points.mean(axis=0)
    between = np.square(centred.T @ indicators) @ (1 / indicators.sum(axis=0).clip(1))
    return float((between / np.square(centred).sum(axis=0).clip(1e-12)).max())

"""The compiled loops behind Gower's similarity.

Rows come as rows x columns and references as columns x references, so that each inner loop runs
along memory, in vector instructions.
"""

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.compiled import compiled

LARGEST_CODE = _LARGEST_COUNT = 2**15 - 1
"""Level codes and counts of matches are both held as int16."""


@compiled("int16[:, ::1], int16[:, ::1], float64[::1], float64[:, ::1]")
def add_matches(rows: Ints, references: Ints, weights: Floats, out: Floats) -> None:
    """Add to `out`, for each pair of rows, the weights of the columns whose codes are equal.

    Matches in neighbouring columns of the same weight are first counted in int16, which is faster
    because it is a quarter as wide as a float.
    """
    columns, width = references.shape
    counts = np.zeros(width, dtype=np.int16)
    for i in range(len(rows)):
        for column in range(columns):
            code, weight, following = rows[i, column], weights[column], column + 1
            for j in range(width):
                counts[j] += code == references[column, j]
            is_last = following == columns or weights[following] != weight
            if is_last or following % _LARGEST_COUNT == 0:
                for j in range(width):
                    out[i, j] += weight * counts[j]
                    counts[j] = 0


@compiled("float64[:, ::1], float64[:, ::1], float64[::1], float64[:, ::1]")
def add_closeness(rows: Floats, references: Floats, weights: Floats, out: Floats) -> None:
    """Add max(0, weight - |a - b|) to `out`, for each column and each pair of rows.

    The cells must already be multiplied by their weights. A missing cell adds 0, because NaN is not
    greater than 0.
    """
    columns, width = references.shape
    for i in range(len(rows)):
        for column in range(columns):
            position, weight = rows[i, column], weights[column]
            for j in range(width):
                closeness = weight - abs(position - references[column, j])
                out[i, j] += closeness if closeness > 0 else 0.0


@compiled("float64[::1], float64[::1], float64")
def divide_within_unit(totals: Floats, weights: Floats, fallback: float) -> None:
    """Divide `totals` by `weights` in place, capped at 1. A weight of 0 gives `fallback`."""
    for i in range(len(totals)):
        totals[i] = min(totals[i] / weights[i], 1.0) if weights[i] else fallback

"""A target's floor and ceiling, such as no claim or full marks, which no prediction should pass."""

import numpy as np

from dsnn_bench.core.arrays import Floats

_LEAST_ROWS, _LEAST_SHARE, _TIMES_THE_NEXT = 5, 0.02, 2


def bounds_of(y: Floats) -> tuple[float, float]:
    """An extreme is one if rows pile up on it. 0 is not special, or a shift would matter.

    >>> bounds_of(np.r_[np.zeros(30), 1:70])
    (0.0, inf)
    """
    values, counts = np.unique(y, return_counts=True)
    next_counts = counts[[1, -2]] if len(counts) > 2 else np.zeros(2)
    enough = np.maximum(_TIMES_THE_NEXT * next_counts, max(_LEAST_ROWS, _LEAST_SHARE * len(y)))
    floor, ceiling = np.where(counts[[0, -1]] >= enough, values[[0, -1]], [-np.inf, np.inf])
    return float(floor), float(ceiling)

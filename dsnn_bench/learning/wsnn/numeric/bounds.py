"""A target's floor and ceiling, such as no claim or full marks, which no prediction should pass."""

import numpy as np

from dsnn_bench.core.arrays import Floats

_LEAST_ROWS, _LEAST_SHARE = 5, 0.02
"""A bound must be the value of at least this many rows, and of this share of all rows."""
_TIMES_THE_NEXT = 2
"""A bound must also have this many times as many rows as the value next to it."""


def bounds_of(y: Floats) -> tuple[float, float]:
    """Return the target's floor and ceiling, each infinite if there is none.

    The least or greatest value is a bound if rows pile up on it. Zero gets no special treatment, so
    that shifting the target shifts its bounds alike.

    >>> bounds_of(np.r_[np.zeros(30), 1:70])
    (0.0, inf)
    """
    values, counts = np.unique(y, return_counts=True)
    next_counts = counts[[1, -2]] if len(counts) > 2 else np.zeros(2)
    enough = np.maximum(_TIMES_THE_NEXT * next_counts, max(_LEAST_ROWS, _LEAST_SHARE * len(y)))
    floor, ceiling = np.where(counts[[0, -1]] >= enough, values[[0, -1]], [-np.inf, np.inf])
    return float(floor), float(ceiling)

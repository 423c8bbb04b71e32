"""Aggregation: the overall similarity is f^-1 of the weighted mean of f(partial similarity)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.similarity.loops import divide_within_unit

NOTHING_IN_COMMON = 0.5
"""The similarity of rows with no column to compare: the activation's midpoint."""

_LOG_OF_ZERO = -1e30
"""A finite stand-in for log(0), so that a weight of 0 cancels it."""

Family = Literal["additive", "multiplicative"]


@dataclass(frozen=True)
class Aggregation:
    """How partial similarities combine into one.

    The function f is a power in the additive family, and the logarithm in the multiplicative one.
    """

    family: Family = "additive"
    power: float = 1.0

    @property
    def is_arithmetic(self) -> bool:
        return self.family == "additive" and self.power == 1

    def terms(self, partial: Floats) -> Floats:
        """Return f of each partial similarity, and 0 for a pair that is not compared."""
        if self.family == "additive":
            return np.fmax(partial if self.power == 1 else partial**self.power, 0)
        with np.errstate(divide="ignore"):
            return np.maximum(np.fmin(np.log(partial), 0), _LOG_OF_ZERO)

    def finish(self, total: Floats, weight: Floats) -> Floats:
        """Turn each pair's weighted sum of terms into its similarity, in place.

        `weight` is the total weight of the columns on which the pair was compared.
        """
        if self.is_arithmetic:
            cells = total.ravel()
            divide_within_unit(cells, weight.reshape(cells.shape), NOTHING_IN_COMMON)
            return cells.reshape(total.shape)
        compared = weight > 0
        np.divide(total, weight, out=total, where=compared)
        if self.family == "multiplicative":
            np.exp(total, out=total)
        else:
            total **= 1 / self.power
        total[~compared] = NOTHING_IN_COMMON
        return np.minimum(total, 1, out=total)

"""From partial similarities to a neuron's output: their aggregation, and then its activation.

The overall similarity is f^-1 of the weighted mean of f(partial similarity).
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.compiled import compiled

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

    def summands(self, partial: Floats) -> Floats:
        """Return f of each partial similarity, and 0 for a pair that is not compared."""
        if self.family == "additive":
            return np.fmax(partial if self.power == 1 else partial**self.power, 0)
        with np.errstate(divide="ignore"):
            return np.maximum(np.fmin(np.log(partial), 0), _LOG_OF_ZERO)

    def finish(self, total: Floats, weight: Floats) -> Floats:
        """Turn each pair's weighted sum of summands into its similarity, in place.

        `weight` is the total weight of the columns on which the pair was compared.
        """
        if self.is_arithmetic:
            cells = total.ravel()
            _divide_within_unit(cells, weight.reshape(cells.shape), NOTHING_IN_COMMON)
            return cells.reshape(total.shape)
        compared = weight > 0
        np.divide(total, weight, out=total, where=compared)
        if self.family == "multiplicative":
            np.exp(total, out=total)
        else:
            total **= 1 / self.power
        total[~compared] = NOTHING_IN_COMMON
        return np.minimum(total, 1, out=total)


@compiled("float64[::1], float64[::1], float64")
def _divide_within_unit(totals: Floats, weights: Floats, fallback: float) -> None:
    """Divide `totals` by `weights` in place, capped at 1. A weight of 0 gives `fallback`."""
    for i in range(len(totals)):
        totals[i] = min(totals[i] / weights[i], 1.0) if weights[i] else fallback


def activation(similarity: Floats, p: float) -> Floats:
    """Apply a sigmoid on [0, 1] that leaves 0, 0.5 and 1 unchanged (thesis, equation 2.17).

    The smaller `p` is, the steeper the middle of the curve.

    >>> activation(np.array([0, 0.5, 1]), p=0.1).round(12).tolist()
    [0.0, 0.5, 1.0]
    """
    psi = _psi(p)
    # Both branches of the equation are this one curve, mirrored about the midpoint.
    offset = similarity - 0.5
    return 0.5 + (p / psi) * offset / (np.abs(offset) + psi)


def activation_slope(similarity: Floats, p: float) -> Floats:
    """Return the derivative of `activation` with respect to the similarity."""
    return p / (np.abs(similarity - 0.5) + _psi(p)) ** 2


def _psi(p: float) -> float:
    # This is -0.25 + 0.5 sqrt(0.25 + 4p), rearranged to stay accurate for a small p.
    return 2 * p / (0.5 + math.sqrt(0.25 + 4 * p))

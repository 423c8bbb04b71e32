"""Restricted cubic splines: curves that are cubic between their knots, and straight beyond."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import null_space

from dsnn_bench.core.arrays import Floats

_OUTER_QUANTILES = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05}
"""The share of rows beyond each outer knot, by the number of knots, as Harrell (2015) advises."""
_OUTER_QUANTILE_OF_MORE = 0.025
"""The share that Harrell advises for more than six knots."""
_KNOT_DIGITS = 3
"""Knots are rounded to this many digits of their span, so that a paper can print them exactly."""


@dataclass(frozen=True, eq=False)
class Spline:
    """The extra columns that let a linear model fit a curve in one numeric column.

    They are sums of the terms 1, x and max(x - knot, 0)³, which a reader can work out by hand.
    B-splines, such as scikit-learn's, cannot be printed in that way.
    """

    knots: Floats
    mixing: Floats
    """The terms x columns coefficients, for x scaled to 0 at the first knot and 1 at the last."""

    @classmethod
    def fit(cls, values: Floats, knot_count: int) -> Self | None:
        """Fit a spline, or return None if the values are too few or too tied for three knots."""
        outer = _OUTER_QUANTILES.get(knot_count, _OUTER_QUANTILE_OF_MORE)
        knots = np.quantile(values, np.linspace(outer, 1 - outer, knot_count), method="nearest")
        if (span := np.ptp(knots)) > 0:
            decimals = _KNOT_DIGITS - 1 - math.floor(math.log10(span))
            knots = np.array([round(knot, max(decimals, 0)) for knot in knots.tolist()])
        knots = np.unique(knots)
        if len(knots) < 3 or len(np.unique(values)) < len(knots):
            return None
        terms = _terms(values, knots)
        # The curve is straight beyond the last knot if the cubes' x³ and x² parts cancel there.
        restricted = np.zeros((len(knots) + 2, len(knots)))
        restricted[:2, :2] = np.eye(2)
        restricted[2:, 2:] = null_space(_terms(knots, knots)[:, :2].T)
        # Columns of variance 1 that are uncorrelated with x get the same penalty as x does.
        triangle = np.linalg.qr(terms @ restricted).R / math.sqrt(len(values))
        return cls(knots, (restricted @ np.linalg.pinv(triangle))[:, 2:])

    @property
    def width(self) -> int:
        return self.mixing.shape[1]

    def columns(self, values: Floats) -> Floats:
        return _terms(values, self.knots) @ self.mixing

    def mixing_in_own_units(self) -> Floats:
        """Return `mixing` converted to apply to x in its original unit."""
        origin, unit = self.knots[0], np.ptp(self.knots)
        constant, slope, cubes = self.mixing[0], self.mixing[1], self.mixing[2:]
        return np.vstack([constant - slope * origin / unit, slope / unit, cubes / unit**3])


def cubes_beyond(values: Floats, knots: Floats) -> Floats:
    """Return the rows x knots matrix of max(value - knot, 0)³."""
    return np.maximum(values[:, None] - knots, 0) ** 3


def _terms(values: Floats, knots: Floats) -> Floats:
    origin, unit = knots[0], np.ptp(knots)
    scaled = (values - origin) / unit
    cubes = cubes_beyond(scaled, (knots - origin) / unit)
    return np.column_stack([np.ones(len(values)), scaled, cubes])

"""The knots of a column's own effect, and the similarities that tie them together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.wsnn.coordinates import Axes, commonest
from dsnn_bench.learning.wsnn.distances import fit_distance
from dsnn_bench.table.features import Circular, Feature
from dsnn_bench.table.table import known

_STEP_SCALE = 3
"""The factor on 1 - distance in the similarity matrix for steps."""
_LEAST_VARIANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Knots:
    """The values at which an effect is learned. The last is NaN, for missing."""

    feature: Feature
    values: Floats

    @classmethod
    def fit(cls, feature: Feature, cells: Floats, most: int) -> Self:
        """Choose up to `most` knots: the commonest levels, or spread-out ordered values."""
        values, counts = np.unique(_wrapped(feature, known(cells)), return_counts=True)
        if not feature.ordered:
            values = commonest(cells, most)
        elif len(values) > most:
            # Knots are spaced by the square roots of the counts. By the counts themselves, a value
            # that most rows have would take most of the knots.
            cumulative = np.sqrt(counts).cumsum()
            indices = np.searchsorted(cumulative, np.linspace(cumulative[0], cumulative[-1], most))
            values = values[np.unique(indices)]
        return cls(feature, np.r_[values, np.nan])

    def left_out(self, cells: Floats) -> Floats:
        """Return the levels that have no knot."""
        return np.empty(0) if self.feature.ordered else np.setdiff1d(known(cells), self.values)

    def basis(self, cells: Floats) -> sparse.csr_array:
        """Return the rows x knots matrix of each cell's share in each knot.

        A number is interpolated between the two knots around it. A level with no knot gets zeros.
        """
        last = len(self.values) - 1
        if not (self.feature.ordered and last):
            return sparse_one_hot(cells, self.values)
        period = self.feature.period if isinstance(self.feature, Circular) else None
        knot_values, indices = self.values[:-1], np.arange(last)
        if period:
            # On a circle, the interval after the last knot wraps round to the first.
            knot_values, indices = np.r_[knot_values, knot_values[0] + period], np.r_[indices, last]
            cells = knot_values[0] + (cells - knot_values[0]) % period
        position = np.nan_to_num(np.interp(cells, knot_values, indices))
        below = position.astype(int)
        knots = np.column_stack([below, below + 1]) % last
        knots[np.isnan(cells)] = last
        shares = np.column_stack([below + 1 - position, position - below])
        starts = np.arange(0, shares.size + 1, 2)
        return sparse.csr_array((shares.ravel(), knots.ravel(), starts), (len(cells), last + 1))

    def similarities(self, cells: Floats, axes: Axes) -> Floats:
        """Return a knots x knots similarity matrix for each kind of effect.

        The kinds are a trend, steps and spikes. An unordered column, or one with at most two known
        values as knots, has only the matrix of equality.
        """
        equality = np.eye(len(self.values))
        if self.feature.ordered and len(self.values) > 3:
            points = axes(self.values) / axes.unit
            distances = fit_distance(self.feature, cells).between(self.values, self.values)
            kinds = np.array([points @ points.T, _STEP_SCALE * (1 - distances), equality])
        else:
            kinds = equality[None]
        shares = self.basis(cells).mean(axis=0)
        variances = kinds.diagonal(0, 1, 2) @ shares - kinds @ shares @ shares
        return kinds / np.sqrt(np.maximum(variances, _LEAST_VARIANCE))[:, None, None]


def sparse_one_hot(cells: Floats, levels: Floats) -> sparse.csr_array:
    """Return the rows x levels one-hot matrix. NaN may be one of the levels."""
    codes = pd.Index(levels).get_indexer(pd.Index(cells))
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(cells), len(levels)))


def _wrapped(feature: Feature, cells: Floats) -> Floats:
    return cells % feature.period if isinstance(feature, Circular) else cells

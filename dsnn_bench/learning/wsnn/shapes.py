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


@dataclass(frozen=True, eq=False)
class Knots:
    """The values at which an effect is learned. The last is NaN, for missing."""

    feature: Feature
    values: Floats

    @classmethod
    def fit(cls, feature: Feature, cells: Floats, most: int) -> Self:
        values, counts = np.unique(_wrapped(feature, known(cells)), return_counts=True)
        if not feature.ordered:
            values = commonest(cells, most)
        elif len(values) > most:
            # By the roots of the counts, or a value that most rows have would take most knots.
            reach = np.sqrt(counts).cumsum()
            at = np.searchsorted(reach, np.linspace(reach[0], reach[-1], most))
            values = values[np.unique(at)]
        return cls(feature, np.r_[values, np.nan])

    def left_out(self, cells: Floats) -> Floats:
        """The levels that have no knot."""
        return np.empty(0) if self.feature.ordered else np.setdiff1d(known(cells), self.values)

    def basis(self, cells: Floats) -> sparse.csr_array:
        """Rows x knots. A number is shared by the knots around it; a strange level has none."""
        last = len(self.values) - 1
        if not (self.feature.ordered and last):
            return sparse_one_hot(cells, self.values)
        period = self.feature.period if isinstance(self.feature, Circular) else None
        places, at = self.values[:-1], np.arange(last)
        if period:  # the stretch from the last knot leads round to the first
            places, at = np.r_[places, places[0] + period], np.r_[at, last]
            cells = places[0] + (cells - places[0]) % period
        position = np.nan_to_num(np.interp(cells, places, at))
        below = position.astype(int)
        knots = np.column_stack([below, below + 1]) % last
        knots[np.isnan(cells)] = last
        shares = np.column_stack([below + 1 - position, position - below])
        starts = np.arange(0, shares.size + 1, 2)
        return sparse.csr_array((shares.ravel(), knots.ravel(), starts), (len(cells), last + 1))

    def similarities(self, cells: Floats, axes: Axes) -> Floats:
        """Knots x knots for a trend, for steps and for spikes; for levels, equality alone."""
        equality = np.eye(len(self.values))
        if self.feature.ordered and len(self.values) > 3:
            points = axes(self.values) / axes.unit
            distances = fit_distance(self.feature, cells).between(self.values, self.values)
            kinds = np.array([points @ points.T, 3 * (1 - distances), equality])
        else:
            kinds = equality[None]
        shares = self.basis(cells).mean(axis=0)
        variances = kinds.diagonal(0, 1, 2) @ shares - kinds @ shares @ shares
        return kinds / np.sqrt(np.maximum(variances, 1e-3))[:, None, None]


def sparse_one_hot(cells: Floats, levels: Floats) -> sparse.csr_array:
    """Rows x levels. NaN may be a level."""
    found = pd.Index(levels).get_indexer(pd.Index(cells))
    rows = np.flatnonzero(found >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, found[rows])), (len(cells), len(levels)))


def _wrapped(feature: Feature, cells: Floats) -> Floats:
    return cells % feature.period if isinstance(feature, Circular) else cells

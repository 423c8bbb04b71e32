"""The blend: a multiplicative and an additive aggregation of the columns' partial distances."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats, Ints, row_blocks
from dsnn_bench.core.compiled import compiled
from dsnn_bench.learning.wsnn.distances import Distance, Scale, fit_distance
from dsnn_bench.learning.wsnn.evidence import Backward
from dsnn_bench.table.table import Table

Terms = Literal["both", "additive", "multiplicative"]

_WEIGHT_SPREAD = 0.6
"""The prior standard deviation of a column's log-weight."""


@dataclass(frozen=True, eq=False)
class Blend:
    """With D the weighted sum of distances: local exp(-D) + additive (sum of weights - D).

    The first term lets columns interact. The second is Gower's mean, and carries main effects.
    """

    distances: tuple[Distance, ...]
    weights: Floats
    local: float
    additive: float

    @property
    def peak(self) -> float:
        """The blend of a row with itself."""
        return max(self.local + self.additive * float(self.weights.sum()), 1e-12)

    def terms(self, distance: Floats) -> tuple[Floats, Floats]:
        return self.local * np.exp(-distance), self.additive * (self.weights.sum() - distance)

    def points(self, table: Table) -> Floats:
        """The cells, with each number at its position."""
        points = table.values.copy()
        for column in np.flatnonzero(self.weights):
            if isinstance(scale := self.distances[column].similarity, Scale):
                points[:, column] = scale.position(points[:, column])
        return points

    def covariance(self, rows: Floats, references: Floats) -> Floats:
        by_gap = np.array([isinstance(own.similarity, Scale) for own in self.distances])
        plain = by_gap | np.array([own.is_equality for own in self.distances])
        columns, others = (np.flatnonzero(self.weights * kind) for kind in (plain, ~plain))
        across = np.ascontiguousarray(references.T[columns])
        covariance = np.zeros((len(rows), len(references)))
        for block in row_blocks(len(rows), len(references), 2**15):
            total, cells = covariance[block], rows[block].take(columns, axis=1)
            _add_distances(cells, across, self.weights[columns], by_gap[columns], total)
            for column in others:
                pairs = rows[block, column], references[:, column]
                total += self.distances[column].between(*pairs, self.weights[column])
            np.add(*self.terms(total), out=total)
        return covariance

    def between(self, rows: Table, references: Table) -> Floats:
        """The rows x references matrix, scaled to [0, 1]."""
        return (self.covariance(self.points(rows), self.points(references)) / self.peak).clip(0, 1)


@compiled("float64[:, ::1], float64[:, ::1], float64[::1], boolean[::1], float64[:, ::1]")
def _add_distances(
    rows: Floats, references: Floats, weights: Floats, by_gap: Bools, out: Floats
) -> None:
    """`Distance` for a `Scale` and for `Equality`. References come as columns x references."""
    columns, width = references.shape
    for i in range(len(rows)):
        for column in range(columns):
            cell, weight = rows[i, column], weights[column]
            if np.isnan(cell):
                apart = weight / 2 if by_gap[column] else weight
                for j in range(width):
                    out[i, j] += 0.0 if np.isnan(references[column, j]) else apart
            elif by_gap[column]:
                for j in range(width):
                    gap = abs(cell - references[column, j])
                    out[i, j] += weight * (0.5 if np.isnan(gap) else gap)
            else:
                for j in range(width):
                    out[i, j] += 0.0 if cell == references[column, j] else weight


class Blends:
    """The blends among which the evidence chooses.

    The parameters are the logs of: a scale for all weights, each one's departure, local, additive.
    """

    def __init__(
        self, table: Table, blocks: list[Ints], declared: Floats, terms: Terms, *, each_weight: bool
    ) -> None:
        self._distances = tuple(fit_distance(*column) for column in table.columns())
        self._terms, self._used = terms, np.flatnonzero(declared)
        self._pairs = [self._distances_within(table.values[rows]) for rows in blocks]

        self.typical = np.zeros(len(declared))
        """Each column's mean distance between training rows."""
        self.typical[self._used] = np.mean([pairs.mean(axis=1) for pairs in self._pairs], axis=0)

        # Start where the mean summed distance is 1. A column that never varies keeps weight 0.
        start = np.zeros(len(declared))
        np.divide(declared, np.sqrt(self.typical), out=start, where=self.typical > 1e-12)
        self._start = start / max(float(start @ self.typical), 1e-12)
        departures = np.full(len(self._used), _WEIGHT_SPREAD)
        self.prior_spread = np.r_[1.5, departures, 1.5, 1.5]
        self.steps = np.r_[0.4, departures * each_weight, 0.4, 1.0]

    def _distances_within(self, values: Floats) -> Floats:
        """Columns x pairs of rows."""
        pairs = np.empty((len(self._used), len(values) ** 2))
        for at, column in enumerate(self._used):
            cells = values[:, column]
            pairs[at] = self._distances[column].between(cells, cells).ravel()
        return pairs

    def at(self, parameters: Floats) -> Blend:
        weights = self._start.copy()
        weights[self._used] *= np.exp(parameters[0] + parameters[1:-2])
        local, additive = np.exp(parameters[-2:]).tolist()
        return Blend(
            self._distances,
            weights,
            local * (self._terms != "additive"),
            additive * (self._terms != "multiplicative"),
        )

    def forward(self, parameters: Floats, block: int) -> tuple[Floats, Backward]:
        blend, pairs = self.at(parameters), self._pairs[block]
        weights, rows = blend.weights[self._used], round(pairs.shape[1] ** 0.5)
        local, additive = blend.terms((weights @ pairs).reshape(rows, rows))

        def backward(slope: Floats) -> Floats:
            by_distance = (slope * (local + blend.additive)).ravel()
            by_weight = weights * (blend.additive * slope.sum() - pairs @ by_distance)
            by_term = np.vdot(slope, local), np.vdot(slope, additive)
            return np.r_[by_weight.sum(), by_weight, by_term]

        return local + additive, backward

"""The heterogeneous Kohonen map: a square lattice of units whose weights keep their types."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints, one_hot, row_blocks
from dsnn_bench.learning.som.moves import MoveName, level_starts
from dsnn_bench.similarity.aggregation import Aggregation
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.similarity.partial import Comparison, Partial
from dsnn_bench.table.table import Table

_CELLS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Euclidean:
    """The classical map's comparison, 1 - (a - b)². Its mean is highest at the nearest unit."""

    is_kernel = False

    def __call__(self, a: Array, b: Array) -> Floats:
        gap = a - b
        gap *= gap
        return np.subtract(1, gap, out=gap)


@dataclass(frozen=True)
class PlainMean(Aggregation):
    """The arithmetic mean with no clipping to [0, 1], because `Euclidean` can be negative."""

    def summands(self, partial: Floats) -> Floats:
        return np.where(np.isnan(partial), 0, partial)

    def finish(self, total: Floats, weight: Floats) -> Floats:
        return total / np.where(weight > 0, weight, 1)


def euclidean_closeness(weights: Floats) -> Gower:
    """Return a similarity that is 1 minus the mean squared difference over the known cells."""
    return Gower((Partial(Euclidean()),) * len(weights), weights, PlainMean(), kernel=False)


@dataclass(frozen=True, eq=False)
class ColumnGroup:
    """Columns that compare and move alike, so that a step handles them in one call."""

    comparison: Comparison
    move: MoveName
    columns: Ints
    units: Array
    """The units' weights, as columns x units."""

    def compare(self, cells: Array) -> Floats:
        """Return the partial similarities of a row, or of a stack of rows, to every unit."""
        return self.comparison(cells[..., None], self.units)

    def compare_unit(self, unit: int) -> Floats:
        """Return the partial similarities of one unit to every unit."""
        return self.compare(self.units[:, unit])

    def codebook(self) -> Array:
        return self.units


@dataclass(frozen=True, eq=False)
class ShareGroup(ColumnGroup):
    """Nominal columns in which a unit holds a share of each level: `units` is levels x units.

    Shares p and q have the similarity 1 - |p - q|^2 / 2. For whole levels, that is their equality.
    """

    levels: Ints
    """The number of levels in each column."""

    @classmethod
    def of(cls, group: ColumnGroup, levels: Ints) -> Self:
        """Convert a group whose units hold level codes into one whose units hold shares."""
        shares = np.vstack([one_hot(*column).T for column in zip(group.units, levels, strict=True)])
        return cls(group.comparison, group.move, group.columns, shares.astype(float), levels)

    def compare(self, cells: Array) -> Floats:
        is_level = cells >= 0
        rows = level_starts(self.levels) + np.where(is_level, cells, 0).astype(int)
        level_share = self.units[rows] * np.where(np.isnan(cells), np.nan, is_level)[..., None]
        return level_share + (1 - self._sum_of_squares(self.units)) / 2

    def compare_unit(self, unit: int) -> Floats:
        return 1 - self._sum_of_squares(self.units - self.units[:, [unit]]) / 2

    def codebook(self) -> Array:
        """Return the level with the largest share, for each column and unit."""
        by_column = np.split(self.units, level_starts(self.levels)[1:])
        return np.array([shares.argmax(axis=0) for shares in by_column], dtype=float)

    def _sum_of_squares(self, shares: Floats) -> Floats:
        return np.add.reduceat(shares * shares, level_starts(self.levels))


class Match(NamedTuple):
    """Each row's best and second-best unit, and its similarity to the best."""

    best: Ints
    second: Ints
    similarity: Floats


@dataclass(frozen=True, eq=False)
class Lattice:
    """A map of `side` x `side` units, whose weights are held in groups of columns."""

    side: int
    gower: Gower
    groups: tuple[ColumnGroup, ...]

    def positions(self, table: Table) -> list[Array]:
        """Return the rows' positions under the partial measures, as an array for each group."""
        return [column_positions(self.gower, table.values, group.columns) for group in self.groups]

    def similarity(self, positions: list[Array]) -> Floats:
        """Return the similarity of one row, or of a stack of rows, to every unit."""
        pairs = zip(self.groups, positions, strict=True)
        return self._aggregate(group.compare(cells) for group, cells in pairs)

    def _aggregate(self, partials: Iterable[Floats]) -> Floats:
        total = compared = np.zeros(())
        for group, partial in zip(self.groups, partials, strict=True):
            weights = self.gower.weights[group.columns]
            total = total + weights @ self.gower.aggregation.summands(partial)
            compared = compared + weights @ (partial == partial)  # False only for NaN.
        return self.gower.aggregation.finish(total, compared)

    def match(self, table: Table) -> Match:
        positions = self.positions(table)
        matches = []
        for block in row_blocks(len(table), self.side**2 * len(table.names), _CELLS_AT_ONCE):
            similarity = self.similarity([cells[block] for cells in positions]).round(12)
            rows, best = np.arange(len(similarity)), similarity.argmax(axis=1)
            highest = similarity[rows, best]
            similarity[rows, best] = -np.inf
            matches.append((best, similarity.argmax(axis=1), highest))
        return Match(*map(np.concatenate, zip(*matches, strict=True)))

    def topographic_error(self, match: Match) -> float:
        """Return the share of rows whose two best units do not touch, even at a corner."""
        return float((squared_distances(self.side)[match.best, match.second] > 2).mean())

    def u_matrix(self) -> Floats:
        """Return each unit's mean dissimilarity to the units beside it."""
        beside = squared_distances(self.side) == 1
        means = [
            self._aggregate(group.compare_unit(unit) for group in self.groups)[beside[unit]].mean()
            for unit in range(self.side**2)
        ]
        return 1 - np.reshape(means, (self.side, self.side))


def squared_distances(side: int) -> Floats:
    """Return the squared distance on the lattice between every pair of units."""
    row, column = np.divmod(np.arange(side**2, dtype=float), side)
    return (row[:, None] - row) ** 2 + (column[:, None] - column) ** 2


def class_counts(best_units: Ints, y: Ints, side: int) -> Floats:
    """Count the rows of each class that each unit wins, as units x classes."""
    counts = np.zeros((side**2, y.max() + 1))
    np.add.at(counts, (best_units, y), 1)
    return counts


def column_positions(gower: Gower, values: Floats, columns: Ints | list[int]) -> Array:
    return np.column_stack(
        [gower.partials[column].position(values[:, column]) for column in columns]
    )

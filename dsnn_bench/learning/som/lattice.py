"""The heterogeneous Kohonen map: a square lattice of units whose weights keep their types.

It is trained online: one row a step, under a shrinking rate and neighbourhood.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints, one_hot, row_blocks
from dsnn_bench.learning.imputation import centres_of
from dsnn_bench.learning.som.moves import MoveName, Moves, UpdateRules, level_starts
from dsnn_bench.similarity.aggregation import Aggregation
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.similarity.partial import Comparison, Partial
from dsnn_bench.table.table import Table

_CELLS_AT_ONCE = 2**17

RATE, FINAL_RATE, FINAL_RADIUS = 0.5, 0.05, 1.0
"""The final values were chosen by topographic error on the bundled datasets."""
_UNITS_PER_ROOT_OF_ROWS = 5
_LEAST_SIDE, _MOST_SIDE = 2, 12
_LEAST_STEPS, _STEPS_PER_UNIT = 1000, 20
_TIE_BREAKING_NOISE = 1e-13
"""This is smaller than the rounding of similarities to 12 decimals, so it breaks only ties."""
_LEAST_EXPONENT = -60
"""Below this exponent the pull is negligible, and subnormal numbers would be very slow."""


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
        return [_column_positions(self.gower, table.values, group.columns) for group in self.groups]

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


def class_counts(best_units: Ints, y: Ints, side: int, weights: Floats | float = 1) -> Floats:
    """Count the rows of each class that each unit wins, as units x classes."""
    counts = np.zeros((side**2, y.max() + 1))
    np.add.at(counts, (best_units, y), weights)
    return counts


def _column_positions(gower: Gower, values: Floats, columns: Ints | list[int]) -> Array:
    return np.column_stack(
        [gower.partials[column].position(values[:, column]) for column in columns]
    )


@dataclass(frozen=True)
class MapSchedule:
    """The size of a map, and how its learning rate and radius shrink over the steps."""

    side: int
    steps: int
    radius: float
    final_radius: float = FINAL_RADIUS
    rate: float = RATE
    final_rate: float = FINAL_RATE

    @classmethod
    def for_rows(cls, rows: int, side: int | None = None) -> Self:
        """Return the default schedule for a table of this many rows."""
        if not side:
            units = _UNITS_PER_ROOT_OF_ROWS * math.sqrt(rows)
            side = min(_MOST_SIDE, max(_LEAST_SIDE, round(math.sqrt(units))))
        return cls(side, steps=max(_LEAST_STEPS, _STEPS_PER_UNIT * side**2), radius=side / 2)


def train_map(
    table: Table, gower: Gower, schedule: MapSchedule, rng: np.random.Generator, rules: UpdateRules
) -> Lattice:
    lattice = _lattice_of_random_rows(table, gower, schedule.side, rules, rng)
    steps = np.array([partial.unit for partial in gower.partials], dtype=float)
    levels = _level_counts(table)
    moves = []
    for group in lattice.groups:
        group_moves = Moves(steps[group.columns], levels[group.columns], lattice.side**2, rng)
        moves.append(getattr(group_moves, group.move))
    positions = lattice.positions(table)
    known = [~np.isnan(cells)[:, :, None] for cells in positions]
    filled = [np.nan_to_num(cells)[:, :, None] for cells in positions]
    has_gaps = np.isnan(table.values).sum(axis=1) > 0
    holds_levels = any(feature.level_names for feature in table.features)
    distances = squared_distances(lattice.side)
    passes = max(1, math.ceil(schedule.steps / len(table)))
    order = np.concatenate([rng.permutation(len(table)) for _ in range(passes)])
    rates = np.geomspace(schedule.rate, min(schedule.rate, schedule.final_rate), schedule.steps)
    final_radius = min(schedule.radius, schedule.final_radius)
    radii = np.geomspace(schedule.radius, final_radius, schedule.steps)

    for row, rate, radius in zip(order, rates, radii, strict=False):
        similarity = lattice.similarity([cells[row] for cells in positions]).round(12)
        if holds_levels:
            # Units can then be equal. If the first always won the tie, the rest would never win.
            similarity += _TIE_BREAKING_NOISE * rng.random(len(similarity))
        best = similarity.argmax()
        pull = rate * np.exp(np.maximum(distances[best] / -(radius**2), _LEAST_EXPONENT))
        for group, move, cells, mask in zip(lattice.groups, moves, filled, known, strict=True):
            move(group.units, cells[row], pull * mask[row] if has_gaps[row] else pull)
    return lattice


def _lattice_of_random_rows(
    table: Table, gower: Gower, side: int, rules: UpdateRules, rng: np.random.Generator
) -> Lattice:
    """Start each unit at a random row, with missing cells set to the column's mean or mode.

    A column with no known cell gets weight 0.
    """
    start = table.values[rng.choice(len(table), side**2, replace=side**2 > len(table))]
    centres = centres_of(table)
    start = np.where(np.isnan(start), np.nan_to_num(centres), start)
    alike_columns: dict[tuple[Comparison, MoveName], list[int]] = defaultdict(list)
    for column, (feature, partial) in enumerate(zip(table.features, gower.partials, strict=True)):
        alike_columns[partial.comparison, rules.move_for(feature, partial)].append(column)
    groups = []
    levels = _level_counts(table)
    for (comparison, move), columns in alike_columns.items():
        units = _column_positions(gower, start, columns).T.copy()
        group = ColumnGroup(comparison, move, np.array(columns), units)
        groups.append(ShareGroup.of(group, levels[columns]) if move == "shares" else group)
    return Lattice(side, gower.reweighted(np.where(np.isnan(centres), 0.0, 1.0)), tuple(groups))


def _level_counts(table: Table) -> Ints:
    """Return each column's number of levels, but at least 1.

    A unit holds a value even in a column with no known cell.
    """
    return np.array([max(1, len(feature.level_names)) for feature in table.features])

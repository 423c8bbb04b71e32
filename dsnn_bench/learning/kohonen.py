"""The heterogeneous Kohonen map: a square sheet of units whose weights keep their types."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints, row_blocks
from dsnn_bench.data.table import Table
from dsnn_bench.learning.imputation import centres_of
from dsnn_bench.learning.map_moves import MoveName, NominalUpdate, make_move, move_for
from dsnn_bench.similarity.aggregation import Aggregation
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.similarity.partial import Comparison, Partial

_FINAL_RATE_SHARE = 0.3
FINAL_RADIUS = 0.15


@dataclass(frozen=True)
class MapSchedule:
    side: int
    steps: int
    rate: float
    radius: float
    final_radius: float

    @classmethod
    def for_rows(
        cls,
        rows: int,
        side: int | None = None,
        steps: int | None = None,
        rate: float = 0.5,
        radius: float | None = None,
        final_radius: float = FINAL_RADIUS,
    ) -> Self:
        """By default about 5 sqrt(rows) units, at most 12 x 12, and 20 steps for each unit."""
        side = side or min(12, max(2, round(math.sqrt(5 * math.sqrt(rows)))))
        return cls(side, steps or max(1000, 20 * side**2), rate, radius or side / 2, final_radius)

    def rates(self) -> Floats:
        return np.geomspace(self.rate, self.rate * _FINAL_RATE_SHARE, self.steps)

    def radii(self) -> Floats:
        return np.geomspace(self.radius, min(self.radius, self.final_radius), self.steps)


@dataclass(frozen=True)
class Euclidean:
    """The classical map's comparison: its mean is highest where the distance is least."""

    is_kernel = False

    def __call__(self, a: Array, b: Array) -> Floats:
        gap = a - b
        gap *= gap
        return np.subtract(1, gap, out=gap)


@dataclass(frozen=True)
class PlainMean(Aggregation):
    """The arithmetic mean, without the bounds that `Euclidean` does not keep."""

    def terms(self, partial: Floats) -> Floats:
        return np.where(np.isnan(partial), 0, partial)

    def finish(self, total: Floats, weight: Floats) -> Floats:
        return total / np.where(weight > 0, weight, 1)


def euclidean_closeness(weights: Floats) -> Gower:
    """1 minus the mean squared difference over the known cells."""
    return Gower((Partial(Euclidean()),) * len(weights), weights, PlainMean(), kernel=False)


@dataclass(frozen=True, eq=False)
class Band:
    """Columns that compare and move alike, so that a step handles them in one call."""

    comparison: Comparison
    move: MoveName
    columns: Ints
    units: Array


class Match(NamedTuple):
    best: Ints
    second: Ints
    similarity: Floats


@dataclass(frozen=True, eq=False)
class Sheet:
    side: int
    gower: Gower
    bands: tuple[Band, ...]

    def positions(self, table: Table) -> list[Array]:
        """For each band, its columns of these rows as the partial measures place them."""
        return [_positions(self.gower, table.values, band.columns) for band in self.bands]

    def similarity(self, positions: list[Array]) -> Floats:
        """Of one row, or of a stack of rows, to every unit."""
        total = compared = np.zeros(())
        for band, cells in zip(self.bands, positions, strict=True):
            partial = band.comparison(cells[..., None], band.units)
            weights = self.gower.weights[band.columns]
            total = total + weights @ self.gower.aggregation.terms(partial)
            compared = compared + weights @ (partial == partial)
        return self.gower.aggregation.finish(total, compared)

    def match(self, table: Table) -> Match:
        positions, matches = self.positions(table), []
        for block in row_blocks(len(table), self.side**2 * len(table.names), 2**17):
            similarity = self.similarity([cells[block] for cells in positions]).round(12)
            rows, best = np.arange(len(similarity)), similarity.argmax(axis=1)
            highest = similarity[rows, best]
            similarity[rows, best] = -np.inf
            matches.append((best, similarity.argmax(axis=1), highest))
        return Match(*map(np.concatenate, zip(*matches, strict=True)))

    def topographic_error(self, match: Match) -> float:
        """The share of rows whose two best units do not touch, even at a corner."""
        return float((squared_distances(self.side)[match.best, match.second] > 2).mean())

    def u_matrix(self) -> Floats:
        """Each unit's mean dissimilarity to the units beside it."""
        beside = squared_distances(self.side) == 1
        means = [
            self.similarity([band.units[:, unit] for band in self.bands])[beside[unit]].mean()
            for unit in range(self.side**2)
        ]
        return 1 - np.reshape(means, (self.side, self.side))


def squared_distances(side: int) -> Floats:
    """Between all units, on the sheet."""
    row, column = np.divmod(np.arange(side**2, dtype=float), side)
    return (row[:, None] - row) ** 2 + (column[:, None] - column) ** 2


def class_counts(best_units: Ints, labels: Ints, side: int) -> Floats:
    counts = np.zeros((side**2, labels.max() + 1))
    np.add.at(counts, (best_units, labels), 1)
    return counts


def train_map(
    table: Table,
    gower: Gower,
    schedule: MapSchedule,
    rng: np.random.Generator,
    nominal_update: NominalUpdate = "chance",
) -> Sheet:
    sheet = _sheet_of_random_rows(table, gower, schedule.side, nominal_update, rng)
    steps = np.array([partial.unit for partial in gower.partials], dtype=float)
    levels = np.array([len(feature.level_names) for feature in table.features])
    moves = [
        make_move(band.move, steps[band.columns], levels[band.columns], sheet.side**2, rng)
        for band in sheet.bands
    ]
    positions = sheet.positions(table)
    known = [~np.isnan(cells)[:, :, None] for cells in positions]
    filled = [np.nan_to_num(cells)[:, :, None] for cells in positions]
    has_gaps = np.isnan(table.values).sum(axis=1) > 0
    holds_levels = levels.any()
    distances = squared_distances(sheet.side)
    passes = math.ceil(schedule.steps / len(table))
    order = np.concatenate([rng.permutation(len(table)) for _ in range(passes)])

    for row, rate, radius in zip(order, schedule.rates(), schedule.radii(), strict=False):
        similarity = sheet.similarity([cells[row] for cells in positions]).round(12)
        if holds_levels:  # units can then be equal, and if the first always won the rest would die
            similarity += 1e-13 * rng.random(len(similarity))
        best = similarity.argmax()
        # Beyond this exponent the pull is nothing, and subnormal numbers are very slow.
        pull = rate * np.exp(np.maximum(distances[best] / -(radius**2), -60))
        for band, move, cells, mask in zip(sheet.bands, moves, filled, known, strict=True):
            move(band.units, cells[row], pull * mask[row] if has_gaps[row] else pull)
    return sheet


def _sheet_of_random_rows(
    table: Table, gower: Gower, side: int, nominal_update: NominalUpdate, rng: np.random.Generator
) -> Sheet:
    start = table.values[rng.choice(len(table), side**2, replace=side**2 > len(table))]
    centres = centres_of(table)
    start = np.where(np.isnan(start), np.nan_to_num(centres), start)
    alike: dict[tuple[Comparison, MoveName], list[int]] = defaultdict(list)
    for column, (feature, partial) in enumerate(zip(table.features, gower.partials, strict=True)):
        alike[partial.comparison, move_for(feature, partial, nominal_update)].append(column)
    bands = tuple(
        Band(comparison, move, np.array(columns), _positions(gower, start, columns).T.copy())
        for (comparison, move), columns in alike.items()
    )
    return Sheet(side, gower.reweighted(np.where(np.isnan(centres), 0.0, 1.0)), bands)


def _positions(gower: Gower, values: Floats, columns: Ints | list[int]) -> Array:
    return np.column_stack(
        [gower.partials[column].position(values[:, column]) for column in columns]
    )

"""Train a map online: one row a step, under a shrinking rate and neighbourhood."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.imputation import centres_of
from dsnn_bench.learning.som.lattice import (
    ColumnGroup,
    Lattice,
    column_positions,
    squared_distances,
)
from dsnn_bench.learning.som.moves import MoveName, NominalUpdate, make_move, move_for
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.similarity.partial import Comparison
from dsnn_bench.table.table import Table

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


def train_map(
    table: Table,
    gower: Gower,
    schedule: MapSchedule,
    rng: np.random.Generator,
    nominal_update: NominalUpdate = "chance",
) -> Lattice:
    lattice = _lattice_of_random_rows(table, gower, schedule.side, nominal_update, rng)
    steps = np.array([partial.unit for partial in gower.partials], dtype=float)
    levels = np.array([len(feature.level_names) for feature in table.features])
    moves = [
        make_move(group.move, steps[group.columns], levels[group.columns], lattice.side**2, rng)
        for group in lattice.groups
    ]
    positions = lattice.positions(table)
    known = [~np.isnan(cells)[:, :, None] for cells in positions]
    filled = [np.nan_to_num(cells)[:, :, None] for cells in positions]
    has_gaps = np.isnan(table.values).sum(axis=1) > 0
    holds_levels = levels.any()
    distances = squared_distances(lattice.side)
    passes = math.ceil(schedule.steps / len(table))
    order = np.concatenate([rng.permutation(len(table)) for _ in range(passes)])

    for row, rate, radius in zip(order, schedule.rates(), schedule.radii(), strict=False):
        similarity = lattice.similarity([cells[row] for cells in positions]).round(12)
        if holds_levels:  # units can then be equal, and if the first always won the rest would die
            similarity += 1e-13 * rng.random(len(similarity))
        best = similarity.argmax()
        # Beyond this exponent the pull is nothing, and subnormal numbers are very slow.
        pull = rate * np.exp(np.maximum(distances[best] / -(radius**2), -60))
        for group, move, cells, mask in zip(lattice.groups, moves, filled, known, strict=True):
            move(group.units, cells[row], pull * mask[row] if has_gaps[row] else pull)
    return lattice


def _lattice_of_random_rows(
    table: Table, gower: Gower, side: int, nominal_update: NominalUpdate, rng: np.random.Generator
) -> Lattice:
    start = table.values[rng.choice(len(table), side**2, replace=side**2 > len(table))]
    centres = centres_of(table)
    start = np.where(np.isnan(start), np.nan_to_num(centres), start)
    alike: dict[tuple[Comparison, MoveName], list[int]] = defaultdict(list)
    for column, (feature, partial) in enumerate(zip(table.features, gower.partials, strict=True)):
        alike[partial.comparison, move_for(feature, partial, nominal_update)].append(column)
    groups = tuple(
        ColumnGroup(
            comparison, move, np.array(columns), column_positions(gower, start, columns).T.copy()
        )
        for (comparison, move), columns in alike.items()
    )
    return Lattice(side, gower.reweighted(np.where(np.isnan(centres), 0.0, 1.0)), groups)

"""Train a map online: one row a step, under a shrinking rate and neighbourhood."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.learning.imputation import centres_of
from dsnn_bench.learning.som.lattice import (
    ColumnGroup,
    Lattice,
    ShareGroup,
    column_positions,
    squared_distances,
)
from dsnn_bench.learning.som.moves import MoveName, UpdateRules, make_move
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.similarity.partial import Comparison
from dsnn_bench.table.table import Table

RATE, FINAL_RATE, FINAL_RADIUS = 0.5, 0.05, 1.0


@dataclass(frozen=True)
class MapSchedule:
    side: int
    steps: int
    radius: float
    final_radius: float = FINAL_RADIUS
    rate: float = RATE
    final_rate: float = FINAL_RATE

    @classmethod
    def for_rows(cls, rows: int, side: int | None = None) -> Self:
        """By default about 5 sqrt(rows) units, at most 12 x 12, and 20 steps for each unit."""
        side = side or min(12, max(2, round(math.sqrt(5 * math.sqrt(rows)))))
        return cls(side, steps=max(1000, 20 * side**2), radius=side / 2)

    def rates(self) -> Floats:
        return np.geomspace(self.rate, min(self.rate, self.final_rate), self.steps)

    def radii(self) -> Floats:
        return np.geomspace(self.radius, min(self.radius, self.final_radius), self.steps)


def train_map(
    table: Table,
    gower: Gower,
    schedule: MapSchedule,
    rng: np.random.Generator,
    rules: UpdateRules,
) -> Lattice:
    lattice = _lattice_of_random_rows(table, gower, schedule.side, rules, rng)
    steps = np.array([partial.unit for partial in gower.partials], dtype=float)
    levels = _level_counts(table)
    moves = [
        make_move(group.move, steps[group.columns], levels[group.columns], lattice.side**2, rng)
        for group in lattice.groups
    ]
    positions = lattice.positions(table)
    known = [~np.isnan(cells)[:, :, None] for cells in positions]
    filled = [np.nan_to_num(cells)[:, :, None] for cells in positions]
    has_gaps = np.isnan(table.values).sum(axis=1) > 0
    holds_levels = any(feature.level_names for feature in table.features)
    distances = squared_distances(lattice.side)
    passes = max(1, math.ceil(schedule.steps / len(table)))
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
    table: Table, gower: Gower, side: int, rules: UpdateRules, rng: np.random.Generator
) -> Lattice:
    start = table.values[rng.choice(len(table), side**2, replace=side**2 > len(table))]
    centres = centres_of(table)
    start = np.where(np.isnan(start), np.nan_to_num(centres), start)
    alike: dict[tuple[Comparison, MoveName], list[int]] = defaultdict(list)
    for column, (feature, partial) in enumerate(zip(table.features, gower.partials, strict=True)):
        alike[partial.comparison, rules.move_for(feature, partial)].append(column)
    groups, levels = [], _level_counts(table)
    for (comparison, move), columns in alike.items():
        units = column_positions(gower, start, columns).T.copy()
        group = ColumnGroup(comparison, move, np.array(columns), units)
        groups.append(ShareGroup.of(group, levels[columns]) if move == "shares" else group)
    return Lattice(side, gower.reweighted(np.where(np.isnan(centres), 0.0, 1.0)), tuple(groups))


def _level_counts(table: Table) -> Ints:
    """At least 1, as a unit holds something even in a column with no known cell."""
    return np.array([max(1, len(feature.level_names)) for feature in table.features])

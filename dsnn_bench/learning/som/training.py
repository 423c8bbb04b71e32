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
"""The final values were chosen by topographic error on the bundled datasets."""
_UNITS_PER_ROOT_OF_ROWS = 5
_LEAST_SIDE, _MOST_SIDE = 2, 12
_LEAST_STEPS, _STEPS_PER_UNIT = 1000, 20
_TIE_BREAKING_NOISE = 1e-13
"""This is smaller than the rounding of similarities to 12 decimals, so it breaks only ties."""
_LEAST_EXPONENT = -60
"""Below this exponent the pull is negligible, and subnormal numbers would be very slow."""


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
        units = column_positions(gower, start, columns).T.copy()
        group = ColumnGroup(comparison, move, np.array(columns), units)
        groups.append(ShareGroup.of(group, levels[columns]) if move == "shares" else group)
    return Lattice(side, gower.reweighted(np.where(np.isnan(centres), 0.0, 1.0)), tuple(groups))


def _level_counts(table: Table) -> Ints:
    """Return each column's number of levels, but at least 1.

    A unit holds a value even in a column with no known cell.
    """
    return np.array([max(1, len(feature.level_names)) for feature in table.features])

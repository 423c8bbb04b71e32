"""How a Kohonen unit's weights move towards an input, for each kind of column.

A move changes `units` (columns x units) in place. `cells` is the input as a column, and `pull` is
the learning rate times the neighbourhood, and 0 where the cell is missing.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.similarity.partial import Arc, Overlap, Partial
from dsnn_bench.table.features import AsymmetricBinary, Circular, Discrete, Feature

NominalUpdate = Literal["chance", "memory", "round"]
MoveName = Literal["shift", "turn", "round", "chance", "memory"]
Move = Callable[[Array, Array, Floats], None]


def move_for(feature: Feature, partial: Partial, nominal_update: NominalUpdate) -> MoveName:
    if isinstance(feature, Circular) and isinstance(partial.comparison, Arc):
        return "turn"
    if not isinstance(feature, Discrete) or isinstance(partial.comparison, Overlap):
        return "shift"
    has_order = feature.ordered and not isinstance(feature, AsymmetricBinary)
    return "round" if has_order else nominal_update


def make_move(
    name: MoveName, steps: Floats, levels: Ints, units: int, rng: np.random.Generator
) -> Move:
    """`steps` is each column's number of levels per unit of position."""
    if name == "round":
        return ShiftAndRound(steps, units)
    if name == "chance":
        return lambda units, cells, pull: change_by_chance(units, cells, pull, rng)
    if name == "memory":
        return ChangeWithMemory(levels, units, rng)
    return turn if name == "turn" else shift


def shift(units: Array, cells: Array, pull: Floats) -> None:
    gap = cells - units
    gap *= pull
    units += gap


def turn(units: Floats, cells: Floats, pull: Floats) -> None:
    gap = cells - units
    units += pull * (gap - np.rint(gap))


class ShiftAndRound:
    """Carries over what rounding takes off. Without that, no pull below 1/2 could ever move a
    weight to the next level, and a map would freeze early in its training."""

    def __init__(self, steps: Floats, units: int) -> None:
        self._steps = steps[:, None]
        self._remainders = np.zeros((len(steps), units))

    def __call__(self, units: Floats, cells: Floats, pull: Floats) -> None:
        exact = units + self._remainders
        shift(exact, cells, pull)
        np.divide(np.floor(exact * self._steps + 0.5), self._steps, out=units)
        self._remainders = exact - units


def change_by_chance(units: Floats, cells: Floats, pull: Floats, rng: np.random.Generator) -> None:
    np.copyto(units, cells, where=rng.random(units.shape) < pull)


class ChangeWithMemory:
    """The chance of a change is the sum of the pulls towards it since the weight last changed."""

    def __init__(self, levels: Ints, units: int, rng: np.random.Generator) -> None:
        self._columns = np.arange(len(levels))
        self._pressure = np.zeros((len(levels), max(1, levels.max()), units))
        self._rng = rng

    def __call__(self, units: Floats, cells: Floats, pull: Floats) -> None:
        towards = (self._columns, cells[:, 0].astype(int))
        attempt = pull * (units != cells)
        self._pressure[towards] = pressure = self._pressure[towards] + attempt
        changed = (self._rng.random(units.shape) < pressure) & (attempt > 0)
        np.copyto(units, cells, where=changed)
        changed_columns, changed_units = changed.nonzero()
        self._pressure[changed_columns, :, changed_units] = 0

"""How a Kohonen unit's weights move towards an input, for each type of column.

A move changes `units` (columns x units) in place. `cells` is the input as a column, and `pull` is
the learning rate times the neighbourhood, and 0 where the cell is missing.
"""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.similarity.partial import Arc, Equality, Overlap, Partial
from dsnn_bench.table.features import AsymmetricBinary, Circular, Discrete, Feature

NominalUpdate = Literal["shares", "chance", "memory", "round"]
MoveName = Literal["shift", "turn", "round", "carry", "shares", "chance", "memory"]


class UpdateRules(NamedTuple):
    """How units update their discrete columns.

    The defaults are ours. The other nominal rules are from Belanche (2002), who carries no
    remainder after rounding.
    """

    nominal: NominalUpdate = "shares"
    carry_remainder: bool = True

    def move_for(self, feature: Feature, partial: Partial) -> MoveName:
        """Return the name of the move that suits a column's type and measure."""
        if isinstance(feature, Circular) and isinstance(partial.comparison, Arc):
            return "turn"
        if not isinstance(feature, Discrete) or isinstance(partial.comparison, Overlap):
            return "shift"
        has_order = feature.ordered and not isinstance(feature, AsymmetricBinary)
        if has_order or self.nominal == "round":
            return "carry" if self.carry_remainder else "round"
        if self.nominal == "shares" and partial.comparison != Equality():
            # Other measures can compare only whole levels, not shares. With two levels, carrying
            # the remainder makes a unit hold the level that would have the larger share.
            return "carry" if isinstance(feature, AsymmetricBinary) else "chance"
        return self.nominal


class Moves:
    """The moves for one group of columns. Each `MoveName` is the name of a method.

    `steps` is each column's number of levels per unit of position.
    """

    def __init__(self, steps: Floats, levels: Ints, units: int, rng: np.random.Generator) -> None:
        self._steps, self._unit_count, self._rng = steps[:, None], units, rng
        self._levels, self._starts = levels, level_starts(levels)
        self._columns = np.arange(len(levels))
        self._remainders = np.zeros(())

    def shift(self, units: Array, cells: Array, pull: Floats) -> None:
        """Move each unit towards the input along a straight line."""
        gap = cells - units
        gap *= pull
        units += gap

    def turn(self, units: Floats, cells: Floats, pull: Floats) -> None:
        """Move each unit towards the input along the shorter arc of a circle."""
        gap = cells - units
        units += pull * (gap - np.rint(gap))

    def round(self, units: Floats, cells: Floats, pull: Floats) -> Floats:
        """Move each weight as a number, then round it to a level. Return it as it was unrounded."""
        exact = units + self._remainders
        self.shift(exact, cells, pull)
        np.divide(np.floor(exact * self._steps + 0.5), self._steps, out=units)
        return exact

    def carry(self, units: Floats, cells: Floats, pull: Floats) -> None:
        """Move and round each weight, and keep the remainder to add at the next step.

        Without the remainder, no pull below 1/2 can move a weight to an adjacent level, and the map
        freezes early in its training.
        """
        exact = self.round(units, cells, pull)
        self._remainders = exact - units

    def shares(self, shares: Floats, cells: Floats, pull: Floats) -> None:
        """Move each level's share as a number: towards 1 for the input's level, else towards 0."""
        shares *= 1 - (pull if pull.ndim == 1 else pull.repeat(self._levels, axis=0))
        shares[self._starts + cells[:, 0].astype(int)] += pull

    def chance(self, units: Floats, cells: Floats, pull: Floats) -> None:
        """Replace each weight with the input's level, with probability `pull`."""
        np.copyto(units, cells, where=self._rng.random(units.shape) < pull)

    def memory(self, units: Floats, cells: Floats, pull: Floats) -> None:
        """Replace a weight with the input's level at random, remembering earlier attempts.

        The probability is the sum of the pulls towards that level since the weight last changed.
        """
        towards = (self._columns, cells[:, 0].astype(int))
        attempt = pull * (units != cells)
        pressure = self._pressure[towards] + attempt
        self._pressure[towards] = pressure
        changed = (self._rng.random(units.shape) < pressure) & (attempt > 0)
        np.copyto(units, cells, where=changed)
        changed_columns, changed_units = changed.nonzero()
        self._pressure[changed_columns, :, changed_units] = 0

    @cached_property
    def _pressure(self) -> Floats:
        return np.zeros((len(self._levels), self._levels.max(), self._unit_count))


def level_starts(levels: Ints) -> Ints:
    """Return the index of each column's first level, in a list of all columns' levels."""
    return levels.cumsum() - levels

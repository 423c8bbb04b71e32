"""Find how much each row adds to a score, by leaving it out.

For a mean over the rows, such as accuracy, that is the row's own loss less the mean loss. The
jackknife gives the same for any metric, and it trains nothing.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, ratio, row_blocks
from dsnn_bench.core.seeds import generator
from dsnn_bench.tasks.metrics import mean_of_known
from dsnn_bench.tasks.outcomes import Outcomes

PERIODS = 20
"""Rows in time order are cut into this many periods. Fewer would measure the variance too roughly,
and shorter ones would resemble each other."""
_WORK = 2**20
"""Each row is left out alone if rows x rows is at most this. Larger tables are cut into blocks."""
_LEAST_BLOCKS = 200
"""With this many blocks, a standard error is itself right to about 5%."""


class Part(NamedTuple):
    """Rows that are scored together, such as a fold's. An estimate is the mean over its parts."""

    rows: Ints
    score: Callable[[Floats], Floats]
    """Gives a score for each line of a matrix that holds weights for these rows."""


class Jackknife:
    """Leaves out one block of rows at a time. A block never divides a group.

    Its results have a value for each *unit*, and the units are taken to be independent. A unit is a
    block or, if the rows are in time order, a period of consecutive blocks.
    """

    def __init__(self, outcomes: Outcomes, parts: Sequence[Ints], seed: int) -> None:
        """`parts` has the rows of each part. Rows that are in none of them are ignored."""
        scored = np.unique(np.concatenate(parts))
        places = _places_in_line(outcomes, parts, seed)[scored]
        places = np.unique(places, return_inverse=True)[1]
        count = int(places.max()) + 1
        self._blocks = min(count, max(_LEAST_BLOCKS, _WORK // len(scored)))
        self._block_of = np.zeros(len(outcomes), dtype=int)
        self._block_of[scored] = places * self._blocks // count
        self.units = self._blocks if outcomes.times is None else min(PERIODS, self._blocks)
        self._unit_of_block = np.arange(self._blocks) * self.units // self._blocks

    def influence(self, parts: Sequence[Part]) -> Floats:
        """Return what each unit adds to the parts' mean score.

        The values are scaled so that their squares add up to the variance of that mean.
        """
        if self.units < 2:
            return np.full(self.units, np.nan)
        totals, weights = np.zeros((2, self._blocks))
        for part in parts:
            scores, shares = self._without_each_block(part)
            totals += shares * np.nan_to_num(scores)
            weights += np.where(np.isnan(scores), 0, shares)
        means = ratio(totals, weights)
        by_block = np.nan_to_num(mean_of_known(means) - means) * (1 - 1 / self._blocks)
        return np.bincount(self._unit_of_block, by_block) * math.sqrt(self.units / (self.units - 1))

    def _without_each_block(self, part: Part) -> tuple[Floats, Floats]:
        """Return a part's score without each block, and the share of its rows that is left.

        That share weights the part, so a fold that is a single group leaves with that group.
        """
        block_of = self._block_of[part.rows]
        sizes = np.bincount(block_of, minlength=self._blocks)
        scores = np.repeat(part.score(np.ones((1, len(block_of)))), self._blocks)
        present = np.flatnonzero(sizes)
        for some in row_blocks(len(present), len(block_of)):
            is_kept = present[some, None] != block_of
            scores[present[some]] = part.score(is_kept.astype(float))
        return scores, 1 - sizes / len(block_of)

    def totals(self, rows: Ints, values: Floats) -> Floats:
        """Add up the values of some rows within each unit."""
        units = self._unit_of_block[self._block_of[rows]]
        return np.bincount(units, values, minlength=self.units).astype(float)


def _places_in_line(outcomes: Outcomes, parts: Sequence[Ints], seed: int) -> Ints:
    """Line the rows up, to be cut into blocks. The rows of a group share the first one's place."""
    keys: list[Ints] = [generator(seed, "jackknife").permutation(len(outcomes))]
    if outcomes.times is not None:
        keys.append(outcomes.times)
    else:
        # Rows of the same folds stand together, so few folds are scored again for each block.
        first_part, last_part = np.zeros((2, len(outcomes)), dtype=int)
        for number, rows in enumerate(parts, 1):
            first_part[rows] = np.where(first_part[rows], first_part[rows], number)
            last_part[rows] = number
        keys += [last_part, first_part]
    places = np.lexsort(keys).argsort()
    groups = outcomes.groups
    if groups is None or not np.ptp(groups):  # With one site, the interval is for that site.
        return places
    group_of = np.unique(groups, return_inverse=True)[1]
    first_places = np.full(group_of.max() + 1, len(places))
    np.minimum.at(first_places, group_of, places)
    return first_places[group_of]

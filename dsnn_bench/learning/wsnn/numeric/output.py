"""Train the layers on a number and on its warp, and put one output over them all."""

from dataclasses import dataclass, replace

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.validation import effective_row_weights, fold_masks
from dsnn_bench.learning.wsnn.numeric.intervals import Errors
from dsnn_bench.learning.wsnn.numeric.warp import unwarped, warp
from dsnn_bench.learning.wsnn.stacking import Stack, held_out_numbers, stack_for_numbers
from dsnn_bench.learning.wsnn.targets import Numbers
from dsnn_bench.learning.wsnn.training import Reading, Recipe, train_layers
from dsnn_bench.learning.wsnn.trend import Trend
from dsnn_bench.table.table import Table

_LEAST_WARP = 0.02
"""The warp gets layers only if its mean squared difference from the target exceeds this."""
_ERROR_FOLDS = 5
"""The errors behind an interval are measured in this many folds, each left out of the output."""


@dataclass(frozen=True, eq=False)
class NumericOutput:
    """Predicts the standardised target, with intervals, from the stacked layers."""

    stack: Stack
    trend: Trend | None
    errors: Errors

    def _beyond_range(self, table: Table) -> tuple[Floats, Floats]:
        zeros = np.zeros(len(table))
        return self.trend.beyond_range(table) if self.trend else (zeros, zeros)

    def values(self, table: Table) -> Floats:
        return self.stack.scores(table)[:, 0] + self._beyond_range(table)[0]

    def intervals(self, table: Table, coverage: float) -> Floats:
        """Return the low and high end of each row's prediction interval, as rows x 2.

        The held-out errors say nothing about extrapolation, so it widens the interval.
        """
        values = self.values(table)
        _, margin = self._beyond_range(table)
        return values[:, None] + self.errors.ends(values, coverage) + np.outer(margin, [-1, 1])


def train_for_numbers(
    shuffled: Table, y: Floats, recipe: Recipe, seed: int
) -> tuple[NumericOutput, Reading]:
    """Train the layers, their stack and the error model on a standardised target `y`."""
    # Only the unwarped target gets a trend. Mapped back from the warp, a trend would explode on a
    # far-out number.
    with_trend = replace(recipe, has_trend=True)
    trained, reading = train_layers(shuffled, Numbers(y[:, None]), with_trend, seed)
    trend = next((layer for layer, _ in trained if isinstance(layer, Trend)), None)
    warped_y = warp(y)
    # An additive model gets no warp, because mapping a sum back would let its columns interact.
    if recipe.terms != "additive" and np.square(warped_y - y).mean() > _LEAST_WARP:
        warped, _ = train_layers(shuffled, Numbers(warped_y[:, None]), recipe, seed)
        trained += [unwarped(warped_layer, warped_y, y) for warped_layer in warped]
    row_weights = effective_row_weights(y[:, None], shuffled.groups)
    folds = list(fold_masks(len(y), shuffled.groups, _ERROR_FOLDS))
    errors = Errors.fit(held_out_numbers(trained, y, row_weights, folds), y, folds)
    return NumericOutput(stack_for_numbers(trained, y, row_weights), trend, errors), reading

"""Train the weighted SNN's layers, and score each row as if it were new."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.learning.validation import effective_row_weights, fold_masks
from dsnn_bench.learning.wsnn.additive import fit_additive_layer
from dsnn_bench.learning.wsnn.blend import Blend, Blends, Terms
from dsnn_bench.learning.wsnn.coordinates import Axes
from dsnn_bench.learning.wsnn.embedding import Embeddings
from dsnn_bench.learning.wsnn.evidence import Evidence, Noise, draw_blocks
from dsnn_bench.learning.wsnn.experts import fit_experts, fit_regions
from dsnn_bench.learning.wsnn.kernel_layer import Kernel, fit_kernel_layer
from dsnn_bench.learning.wsnn.screening import screened
from dsnn_bench.learning.wsnn.stacking import Trained
from dsnn_bench.learning.wsnn.targets import Target
from dsnn_bench.learning.wsnn.trend import fit_trend
from dsnn_bench.table.table import Table

MOST_EXACT_ROWS = 4000
"""Beyond this many rows, local experts take the place of one exact kernel regression."""
_MOST_TREND_COLUMNS = 2000
"""Up to this many columns, the trend layer uses them all, without screening."""
_LEAST_ROWS_PER_PARAMETER = 20
"""With fewer rows than this, the held-out scores come from training all layers again in folds."""
_OTHER_PARAMETERS = 4
"""The number of parameters that are counted besides one weight for each column."""
_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Recipe:
    """The settings that decide which layers are trained, and on which columns and prototypes."""

    declared: Floats
    """Each column's weight as the user declared it. A column of weight 0 is not used."""
    terms: Terms
    learns_weights: bool
    """If false, the blend is the only layer, as the others would learn their own weights."""
    prototypes: Ints | None
    """The prototypes' row indices, in ascending order.

    None means all rows, which a large table shares out among local experts.
    """
    limits_prototypes: bool
    """If true, the model may know only the prototypes.

    It then has no additive layer, which would learn effects beyond them.
    """
    has_trend: bool = False

    @property
    def has_main_effects(self) -> bool:
        """Whether there are layers that take each column by itself."""
        return self.learns_weights and self.terms != "multiplicative" and not self.limits_prototypes


class Reading(NamedTuple):
    """How the layers read the table, for explanations."""

    blend: Blend
    typical_distances: Floats
    """Each column's mean distance between training rows."""
    columns: Ints
    """The indices of the columns that any layer reads."""


def train_layers(
    shuffled: Table, target: Target, recipe: Recipe, seed: int
) -> tuple[list[Trained], Reading]:
    """Train every layer that the recipe calls for, each with held-out scores for stacking."""
    recipe = replace(recipe, declared=_without_constants(shuffled, recipe.declared))
    trained, reading = _train_once(shuffled, target, recipe, seed)
    effective_rows = effective_row_weights(target.values, shuffled.groups).sum()
    parameters = np.count_nonzero(recipe.declared) + _OTHER_PARAMETERS
    if recipe.learns_weights and effective_rows < _LEAST_ROWS_PER_PARAMETER * parameters:
        # The weights have all but memorised these rows, so leaving one out would flatter them.
        # A table wide enough to be screened always comes here.
        scores = _cross_validated(shuffled, target, recipe, seed, len(trained))
        trained = [
            Trained(layer, held_out) for (layer, _), held_out in zip(trained, scores, strict=True)
        ]
    return trained, reading


def _without_constants(table: Table, declared: Floats) -> Floats:
    """Set the weight of each constant column to 0, unless that would leave no column."""
    varying = declared * [len(np.unique(cells)) > 1 for cells in table.values.T]
    return varying if varying.any() else declared


def _train_once(
    table: Table, target: Target, recipe: Recipe, seed: int
) -> tuple[list[Trained], Reading]:
    learns, terms = recipe.learns_weights, recipe.terms
    declared = screened(table, target.indicators(), recipe.declared) if learns else recipe.declared
    columns = np.flatnonzero(declared)
    axes = {
        column: Axes.fit(table.features[column], table.values[:, column])
        for column in columns.tolist()
    }
    blocks = draw_blocks(table, len(columns))

    blends = Blends(table, blocks, declared, terms, each_weight=learns)
    blend, noise = Evidence(blends, table, target, blocks).best()
    typical = blends.typical
    # This frees much memory, as `blends` holds every column's distances in every block.
    del blends
    kernels: list[tuple[Kernel, Noise]] = [(blend, noise)]
    regions = None
    if learns and terms != "additive":
        embeddings = Embeddings(table, blocks, axes, declared, target.freedom)
        embedding, noise = Evidence(embeddings, table, target, blocks).best()
        kernels.append((embedding, noise))
        if recipe.prototypes is None and len(table) > MOST_EXACT_ROWS:
            regions = fit_regions(embedding, table, generator(seed, "regions"))

    prototypes = np.arange(len(table)) if recipe.prototypes is None else recipe.prototypes
    trained = [
        fit_experts(*kernel, table, target.scaled(), regions)
        if regions
        else fit_kernel_layer(*kernel, table, target.scaled(), prototypes)
        for kernel in kernels
    ]
    if recipe.has_main_effects:
        trained.append(fit_additive_layer(table, target, axes, declared))
        if recipe.has_trend:
            # A ridge can sum many weak columns, which screening would set aside.
            if np.count_nonzero(recipe.declared) <= _MOST_TREND_COLUMNS:
                declared, columns = recipe.declared, np.flatnonzero(recipe.declared)
            trained.append(fit_trend(table, target.scaled(), declared))
    return trained, Reading(blend, typical, columns)


def _cross_validated(
    table: Table, target: Target, recipe: Recipe, seed: int, layers: int
) -> Floats:
    """Return layers x rows x outputs scores, each from layers trained without the row's fold."""
    scores = np.empty((layers, *target.values.shape))
    for held in fold_masks(len(table), table.groups, _FOLDS):
        others = table.take(~held)
        fold_recipe = recipe
        if recipe.prototypes is not None:
            # Choosing prototypes again costs too much, so take as many of the shuffled rows.
            prototypes = np.arange(len(others))[: len(recipe.prototypes)]
            fold_recipe = replace(recipe, prototypes=prototypes)
        trained, _ = _train_once(others, target.take(~held), fold_recipe, seed)
        scores[:, held] = [layer.scores(table.take(held)) for layer, _ in trained]
    return scores

"""Train the weighted SNN's layers, and score each row as if it were new."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.learning.validation import fold_masks, row_worths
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
_MOST_TREND_COLUMNS = 2000
_LEAST_ROWS_A_PARAMETER, _OTHER_PARAMETERS, _FOLDS = 20, 4, 4


@dataclass(frozen=True, eq=False)
class Recipe:
    declared: Floats
    terms: Terms
    learns_weights: bool
    """If not, the blend stands alone: the other layers would weigh the columns their own way."""
    prototypes: Ints | None
    """Their rows, in order. None for all, which a large table shares out among local experts."""
    limits_prototypes: bool
    """If so, they are all that the model knows: the additive layer would learn past them."""
    has_trend: bool = False

    @property
    def has_main_effects(self) -> bool:
        """Whether there are layers that take each column by itself."""
        return self.learns_weights and self.terms != "multiplicative" and not self.limits_prototypes


class Reading(NamedTuple):
    """How the layers read the table, for explanations."""

    blend: Blend
    typical_distances: Floats
    columns: Ints
    """Those that any layer reads."""


def train_layers(
    shuffled: Table, target: Target, recipe: Recipe, seed: int
) -> tuple[list[Trained], Reading]:
    recipe = replace(recipe, declared=_without_constants(shuffled, recipe.declared))
    trained, reading = _train_once(shuffled, target, recipe, seed)
    rows = row_worths(target.values, shuffled.groups).sum()
    parameters = np.count_nonzero(recipe.declared) + _OTHER_PARAMETERS
    if recipe.learns_weights and rows < _LEAST_ROWS_A_PARAMETER * parameters:
        # The weights have all but memorised these rows, so leaving one out would flatter them.
        # A table wide enough to be screened always comes here.
        scores = _cross_validated(shuffled, target, recipe, seed, len(trained))
        trained = [Trained(own.layer, held) for own, held in zip(trained, scores, strict=True)]
    return trained, reading


def _without_constants(table: Table, declared: Floats) -> Floats:
    varying = declared * [len(np.unique(cells)) > 1 for cells in table.values.T]
    return varying if varying.any() else declared


def _train_once(
    table: Table, target: Target, recipe: Recipe, seed: int
) -> tuple[list[Trained], Reading]:
    learns, terms = recipe.learns_weights, recipe.terms
    declared = screened(table, target.indicators(), recipe.declared) if learns else recipe.declared
    columns = np.flatnonzero(declared)
    axes = {at: Axes.fit(table.features[at], table.values[:, at]) for at in columns.tolist()}
    blocks = draw_blocks(table, len(columns))

    blends = Blends(table, blocks, declared, terms, each_weight=learns)
    (blend, noise), typical = Evidence(blends, table, target, blocks).best(), blends.typical
    del blends  # it holds every column's distances in every block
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
    """Layers x rows x outputs: each fold's scores from layers that learned nothing from it."""
    scores = np.empty((layers, *target.values.shape))
    for held in fold_masks(len(table), table.groups, _FOLDS):
        others, own = table.take(~held), recipe
        if recipe.prototypes is not None:  # as many, but drawn: choosing them again costs too much
            own = replace(recipe, prototypes=np.arange(len(others))[: len(recipe.prototypes)])
        trained, _ = _train_once(others, target.take(~held), own, seed)
        scores[:, held] = [layer.scores(table.take(held)) for layer, _ in trained]
    return scores

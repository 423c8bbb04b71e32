"""The fixed first layer that the SNN and the DSNN have in common."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.sharing import shared
from dsnn_bench.learning.network.autoencoder import Autoencoder, fit_autoencoder
from dsnn_bench.learning.snn.learned_weights import learned_weights
from dsnn_bench.learning.snn.prototypes import PrototypeMethod, choose_prototypes
from dsnn_bench.learning.snn.relief import relief_weights
from dsnn_bench.similarity.activation import activation
from dsnn_bench.similarity.gower import Gower, GowerOptions
from dsnn_bench.table.table import Table

Weighting = Literal["relieff", "learned"]


@dataclass(frozen=True)
class LayerOptions:
    count: int
    method: PrototypeMethod
    p: float
    gower: GowerOptions
    weighting: Weighting | None
    autoencoder: int | None


@dataclass(frozen=True, eq=False)
class SimilarityLayer:
    """Compares rows with the prototypes, whose positions in the training table are `indices`."""

    autoencoder: Autoencoder | None
    gower: Gower
    prototypes: Table
    indices: Ints
    p: float

    def similarities(self, table: Table) -> Floats:
        described = self.autoencoder.describe(table) if self.autoencoder else table
        return self.gower.between(described, self.prototypes)

    def activations(self, table: Table) -> Floats:
        return activation(self.similarities(table), self.p)


@shared
def fit_similarity_layer(
    table: Table, y: Ints, options: LayerOptions, seed: int
) -> tuple[SimilarityLayer, Floats]:
    """Return the fitted layer and the training rows' activations, in float32 to halve memory."""
    autoencoder = None
    if options.autoencoder:
        autoencoder = fit_autoencoder(table, options.autoencoder, seed)
        table = replace(autoencoder.describe(table), groups=table.groups)
    gower = _weighted_gower(table, y, options.gower, options.weighting, options.p, seed)
    rng = generator(seed, "prototypes")
    indices = choose_prototypes(table, y, gower, options.count, options.method, rng)
    layer = SimilarityLayer(autoencoder, gower, table.take(indices), indices, options.p)
    activations = np.empty((len(table), len(indices)), dtype=np.float32)
    for block, similarity in gower.blocks(table, layer.prototypes):
        activations[block] = activation(similarity, options.p)
    return layer, activations


@shared
def _weighted_gower(
    table: Table,
    y: Ints,
    options: GowerOptions,
    weighting: Weighting | None,
    p: float,
    seed: int,
) -> Gower:
    gower = Gower.fit(table, options)
    rng = generator(seed, "weights")
    if weighting == "relieff":
        return gower.reweighted(relief_weights(table, y, gower, rng))
    if weighting == "learned":
        return gower.reweighted(learned_weights(table, y, gower, p, rng))
    return gower

"""The fixed first layer that the SNN and the DSNN have in common."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.sharing import shared
from dsnn_bench.learning.encoding import Encoder
from dsnn_bench.learning.network.feedforward import Network
from dsnn_bench.learning.network.trainer import Training, train_with_early_stopping
from dsnn_bench.learning.snn.column_weights import learned_weights, relief_weights
from dsnn_bench.learning.snn.prototypes import PrototypeMethod, choose_prototypes
from dsnn_bench.similarity.aggregation import activation
from dsnn_bench.similarity.gower import Gower, GowerOptions
from dsnn_bench.table.table import Table

# The layer is narrow and has a great deal to learn, so it takes longer steps and no dropout.
_AUTOENCODER_TRAINING = Training(learning_rate=0.02, dropout=0.0, epochs=100)

Weighting = Literal["relieff", "learned"]


@dataclass(frozen=True, eq=False)
class Autoencoder:
    """A network whose hidden layer gives a learned representation in which to compare rows."""

    encoder: Encoder
    network: Network

    def describe(self, table: Table) -> Table:
        """Return the hidden layer's activations, as numeric columns of the same rows."""
        inputs = self.encoder.completed(self.encoder.matrix(table)) - self.encoder.means
        hidden = Table.of_numbers(self.network.last_hidden(inputs))
        return replace(
            table, names=hidden.names, features=hidden.features, values=hidden.values, parts=None
        )


@shared
def _fit_autoencoder(table: Table, units: int, seed: int) -> Autoencoder:
    encoder, matrix = Encoder.fit_transform(table, "ranks", "range")
    targets = encoder.completed(matrix)
    no_strata = np.zeros(len(table), dtype=int)
    inputs, rng = targets - encoder.means, generator(seed, "autoencoder")
    network = train_with_early_stopping(
        inputs, targets, no_strata, table, (units,), _AUTOENCODER_TRAINING, rng
    )
    return Autoencoder(encoder, network)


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
        autoencoder = _fit_autoencoder(table, options.autoencoder, seed)
        table = autoencoder.describe(table)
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
    table: Table, y: Ints, options: GowerOptions, weighting: Weighting | None, p: float, seed: int
) -> Gower:
    gower = Gower.fit(table, options)
    rng = generator(seed, "weights")
    if weighting == "relieff":
        return gower.reweighted(relief_weights(table, y, gower, rng))
    if weighting == "learned":
        return gower.reweighted(learned_weights(table, y, gower, p, rng))
    return gower

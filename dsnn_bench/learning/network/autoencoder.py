"""An autoencoder, whose hidden layer gives a learned representation in which to compare rows."""

from dataclasses import dataclass

import numpy as np

from dsnn_bench.core.seeds import generator
from dsnn_bench.core.sharing import shared
from dsnn_bench.learning.encoding import Encoder
from dsnn_bench.learning.network.feedforward import Network
from dsnn_bench.learning.network.trainer import Training, train_with_early_stopping
from dsnn_bench.table.table import Table

# The layer is narrow and has a great deal to learn, so it takes longer steps and no dropout.
_TRAINING = Training(learning_rate=0.02, dropout=0.0, epochs=100)


@dataclass(frozen=True, eq=False)
class Autoencoder:
    encoder: Encoder
    network: Network

    def describe(self, table: Table) -> Table:
        """Return the hidden layer's activations, as a table of numeric columns."""
        inputs = self.encoder.completed(self.encoder.matrix(table)) - self.encoder.means
        return Table.of_numbers(self.network.last_hidden(inputs))


@shared
def fit_autoencoder(table: Table, units: int, seed: int) -> Autoencoder:
    encoder, matrix = Encoder.fit_transform(table, "ranks", "range")
    targets = encoder.completed(matrix)
    no_strata = np.zeros(len(table), dtype=int)
    network = train_with_early_stopping(
        targets - encoder.means,
        targets,
        no_strata,
        table.groups,
        (units,),
        _TRAINING,
        generator(seed, "autoencoder"),
    )
    return Autoencoder(encoder, network)

"""Networks that see test targets. A spec must opt in, and every result is marked."""

from dataclasses import replace
from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.learning.network.feedforward import Network
from dsnn_bench.learning.network.trainer import train
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.mlp import MLPClassifier, NetworkMixin
from dsnn_bench.models.snn import DSNNClassifier
from dsnn_bench.table.table import Table


class StopsOnTestFold(NetworkMixin, Classifier):
    """Trains on all rows for every epoch, and keeps the epoch with the least test error."""

    def reveal(self, X: Any, y: Ints) -> None:
        """Give the model its test fold. This must be called before `fit`."""
        self._test_fold = X, y

    def _train(
        self, inputs: Floats, table: Table, y: Ints, hidden: tuple[int, ...], seed: int
    ) -> Network:
        X_test, y_test = self._test_fold
        test_inputs = self._network_inputs(self._prepare(X_test)).astype(np.float32)

        def test_error(network: Network) -> float:
            predicted = self.classes_[network.logits(test_inputs).argmax(axis=1)]
            return float((predicted != y_test).mean())

        to_the_end = replace(self, patience=self.epochs)
        rng = generator(seed, "network")
        return train(
            inputs, self._targets(y), hidden, to_the_end, test_error, rng, table.sample_weight
        )


class LeakyDSNN(StopsOnTestFold, DSNNClassifier):
    """Diagnostic: a DSNN whose stopping epoch is chosen on the test fold."""


class LeakyMLP(StopsOnTestFold, MLPClassifier):
    """Diagnostic: an MLP whose stopping epoch is chosen on the test fold."""

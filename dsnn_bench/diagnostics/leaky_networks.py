"""Networks that see test targets. A spec must opt in, and every result is marked."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, one_hot
from dsnn_bench.core.seeds import generator
from dsnn_bench.learning.network.feedforward import Network
from dsnn_bench.learning.network.trainer import train
from dsnn_bench.models.mlp import MLPClassifier
from dsnn_bench.models.network_mixin import NetworkMixin
from dsnn_bench.models.snn import DSNNClassifier


class StopsOnTestFold(NetworkMixin):
    """Trains on all rows for every epoch, and keeps the epoch with the least test error."""

    classes_: Ints

    def reveal(self, X: Any, y: Ints) -> None:
        """Give the model its test fold. This must be called before `fit`."""
        self._test_fold = X, y

    def _train(
        self, inputs: Floats, y: Ints, groups: Ints | None, hidden: tuple[int, ...], seed: int
    ) -> Network:
        X_test, y_test = self._test_fold
        test_inputs = self._network_inputs(self._prepare(X_test)).astype(np.float32)

        def test_error(network: Network) -> float:
            return float(
                (self.classes_[network.logits(test_inputs).argmax(axis=1)] != y_test).mean()
            )

        targets = one_hot(y, len(self.classes_)).astype(float)
        to_the_end = replace(self, patience=self.epochs)
        return train(inputs, targets, hidden, to_the_end, test_error, generator(seed, "network"))


@dataclass(kw_only=True, eq=False, repr=False)
class LeakyDSNN(StopsOnTestFold, DSNNClassifier):
    """Diagnostic: a DSNN whose stopping epoch is chosen on the test fold."""


@dataclass(kw_only=True, eq=False, repr=False)
class LeakyMLP(StopsOnTestFold, MLPClassifier):
    """Diagnostic: an MLP whose stopping epoch is chosen on the test fold."""

"""Protocols that let a fit see test targets. A spec must opt in, and every result is marked."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, Ints, one_hot
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.sharing import shared
from dsnn_bench.learning.imputation import Imputation, fit_imputer
from dsnn_bench.learning.network.feedforward import Network
from dsnn_bench.learning.network.trainer import train
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.mlp import MLPClassifier
from dsnn_bench.models.network_mixin import NetworkMixin
from dsnn_bench.models.snn import DSNNClassifier
from dsnn_bench.table.dataset import Dataset

LEAKY_IMPUTATIONS: dict[str, Imputation] = {
    "leaky_class_donor": "closest",
    "leaky_class_mean": "mean",
}
"""Each runs an honest method within each class of the whole table, before it is split."""


@shared
def impute_within_classes(dataset: Dataset, name: str) -> pd.DataFrame:
    table = dataset.table()
    values = table.values.copy()
    for class_index in range(len(dataset.task.classes)):
        rows = dataset.y == class_index
        imputer, filled = fit_imputer(table.take(rows), LEAKY_IMPUTATIONS[name])
        values[rows] = np.where(np.isnan(imputer.centres), np.nan, filled.values)
    return replace(table, values=values).frame()


class StopsOnTestFold(NetworkMixin):
    """Trains on every training row for all epochs, and keeps the one that tests best."""

    classes_: Ints

    def reveal(self, X: Any, y: Ints) -> None:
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


LEAKY_MODELS: dict[str, type[Classifier]] = {"leaky_dsnn": LeakyDSNN, "leaky_mlp": LeakyMLP}

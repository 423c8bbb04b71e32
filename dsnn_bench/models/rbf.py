"""The radial basis function network, which the SNN generalises."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator, sample_rows
from dsnn_bench.core.settings import Amount, NonNegative, Positive, amount_within, capped
from dsnn_bench.learning.clustering import distinct_rows, k_means
from dsnn_bench.learning.snn.readout import fit_numeric_readout, fit_readout
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.encoded import Encoded
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class RBF(Encoded):
    prototypes: Amount = "20%"
    width: Positive = 1.0
    """In units of the root mean square distance between training rows and centres."""
    ridge: NonNegative | None = None

    def _fit_layer(self, table: Table, seed: int) -> Floats:
        points, rng = self._learn_numbers(table), generator(seed, "prototypes")
        indices, repeats = distinct_rows(points)
        count = capped(self.prototypes, len(table), len(indices), "prototypes")
        sample = sample_rows(len(indices), max(10_000, 2 * count), rng)
        self.centres_, _ = k_means(points[indices[sample]], repeats[sample], count, rng)
        squared = cdist(points, self.centres_, "sqeuclidean")
        self.variance_ = self.width**2 * max(float(squared.mean()), 1e-12)
        return np.exp(squared / -self.variance_)

    def _activations(self, table: Table) -> Floats:
        return np.exp(cdist(self._numbers(table), self.centres_, "sqeuclidean") / -self.variance_)

    def footprint(self, size: Size) -> Footprint:
        count = float(amount_within(self.prototypes, size.rows))
        own = Footprint(count * (32 * size.rows + 40 * count), "prototypes")
        return max(super().footprint(size), own)


@dataclass(kw_only=True, eq=False, repr=False)
class RBFClassifier(RBF, Classifier):
    """Gaussians on the distance to k-means centres, then the SNN's output layer."""

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        self.readout_ = fit_readout(self._fit_layer(table, seed), y, table.groups, self.ridge)

    def _scores(self, table: Table) -> Floats:
        return self.readout_.probabilities(self._activations(table))


@dataclass(kw_only=True, eq=False, repr=False)
class RBFRegressor(RBF, Regressor):
    """Gaussians on the distance to k-means centres, then a ridge regression."""

    def _fit(self, table: Table, y: Floats, seed: int) -> None:
        activations = self._fit_layer(table, seed)
        self.readout_ = fit_numeric_readout(activations, y, table.groups, self.ridge)

    def _values(self, table: Table) -> Floats:
        return self.readout_.outputs(self._activations(table))[:, 0]

"""The radial basis function network, which the SNN generalises."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator, sample_rows
from dsnn_bench.core.settings import Amount, NonNegative, Positive, amount_within, capped
from dsnn_bench.learning.clustering import distinct_rows, k_means
from dsnn_bench.learning.snn.readout import fit_readout
from dsnn_bench.models.base import Footprint, Size
from dsnn_bench.models.encoded import EncodedClassifier
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class RBFClassifier(EncodedClassifier):
    """Gaussians on the distance to k-means centres, then the SNN's output layer.

    `width` is in units of the root mean square distance between training rows and centres.
    """

    prototypes: Amount = "20%"
    width: Positive = 1.0
    ridge: NonNegative | None = None

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        points, rng = self._learn_numbers(table), generator(seed, "prototypes")
        indices, repeats = distinct_rows(points)
        count = capped(self.prototypes, len(table), len(indices), "prototypes")
        sample = sample_rows(len(indices), max(10_000, 2 * count), rng)
        self.centres_, _ = k_means(points[indices[sample]], repeats[sample], count, rng)
        squared = cdist(points, self.centres_, "sqeuclidean")
        self.variance_ = self.width**2 * max(float(squared.mean()), 1e-12)
        self.readout_ = fit_readout(np.exp(squared / -self.variance_), y, table.groups, self.ridge)

    def _scores(self, table: Table) -> Floats:
        squared = cdist(self._numbers(table), self.centres_, "sqeuclidean")
        return self.readout_.probabilities(np.exp(squared / -self.variance_))

    def footprint(self, size: Size) -> Footprint:
        count = float(amount_within(self.prototypes, size.rows))
        own = Footprint(count * (32 * size.rows + 40 * count), "prototypes")
        return max(super().footprint(size), own)

"""The radial basis function network, which the SNN generalises."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.seeds import generator, sample_rows
from dsnn_bench.core.settings import Amount, NonNegative, Positive, capped
from dsnn_bench.learning.clustering import distinct_rows, k_means
from dsnn_bench.learning.snn.readout import fit_readout
from dsnn_bench.models.base import Encoded
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.table import Table

_MOST_ROWS_CLUSTERED = 10_000
"""k-means sees a sample of this many rows, or of twice the number of centres if that is more."""


@dataclass(kw_only=True, eq=False, repr=False)
class RBF(Encoded):
    """What the radial basis function classifier and regressor share.

    Parameters
    ----------
    prototypes
        The number of centres, or a percentage of the training rows such as "20%".
    width
        The Gaussians' width, in units of the root mean square distance between the training rows
        and the centres.
    ridge
        The ridge penalty of the output layer. With None, it is chosen by leave-one-out error on the
        training rows.
    """

    bytes_per_activation = 32.0
    prototypes: Amount = "20%"
    width: Positive = 1.0
    ridge: NonNegative | None = None

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        points, rng = self._learn_numbers(table), generator(seed, "prototypes")
        indices, repeats = distinct_rows(points)
        count = capped(self.prototypes, len(table), len(indices), "prototypes")
        sample = sample_rows(len(indices), max(_MOST_ROWS_CLUSTERED, 2 * count), rng)
        self.centres_, _ = k_means(points[indices[sample]], repeats[sample], count, rng)
        squared = cdist(points, self.centres_, "sqeuclidean")
        self.variance_ = self.width**2 * max(float(squared.mean()), 1e-12)
        activations = np.exp(squared / -self.variance_)
        self.readout_ = fit_readout(
            activations, self._targets(y), table.groups, self.ridge, table.sample_weight
        )

    def _activations(self, table: Table) -> Floats:
        return np.exp(cdist(self._numbers(table), self.centres_, "sqeuclidean") / -self.variance_)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class RBFClassifier(RBF, Classifier):
    """Gaussians on the distance to k-means centres, then the SNN's output layer.

    A radial basis function network. Its prototypes are the k-means centres of the encoded training
    rows, and each hidden unit is a Gaussian of a row's distance to one of them. The output layer is
    a ridge regression on the class indicators, with calibrated probabilities.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = RBFClassifier(prototypes=6, random_state=0).fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    """

    def _scores(self, table: Table) -> Floats:
        return self.readout_.probabilities(self._activations(table))


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class RBFRegressor(RBF, Regressor):
    """Gaussians on the distance to k-means centres, then a ridge regression.

    A radial basis function network. Its prototypes are the k-means centres of the encoded training
    rows, and each hidden unit is a Gaussian of a row's distance to one of them.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> cost = 10 * X["age"] + 100 * (X["smoker"] == "yes")
    >>> model = RBFRegressor(prototypes=6, random_state=0).fit(X, cost)
    >>> model.score(X, cost) > 0.8
    True
    """

    def _values(self, table: Table) -> Floats:
        return self.readout_.outputs(self._activations(table))[:, 0]

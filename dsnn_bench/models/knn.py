"""k-nearest neighbours."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from sklearn import neighbors

from dsnn_bench.core.arrays import Array, Floats, largest_first, one_hot
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.row_weights import relative
from dsnn_bench.core.settings import Amount, capped
from dsnn_bench.models.base import ENCODING_SETTINGS, Encoded
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.similarity.transformer import SimilaritySettings
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class KNN(SimilaritySettings, Encoded):
    """What the k-nearest neighbours classifier and regressor share.

    Parameters
    ----------
    neighbors
        The number of neighbours, or a percentage of the training rows such as "5%".
    metric
        How rows are compared. "euclidean" is the distance between encoded rows, and uses `encode`
        and `scale`. "gower" is Gower's similarity, which handles missing cells itself, and uses
        `measure`, `aggregation`, `power` and `weights`.
    """

    _finder: ClassVar[type]
    effort = 0.2
    neighbors: Amount = 5
    metric: Literal["euclidean", "gower"] = "euclidean"

    # This default serves model files that are older than the attribute.
    sample_weight_ = None

    def _needs_complete_rows(self) -> bool:
        return self.metric != "gower"

    def uses_measures(self) -> bool:
        return self.metric == "gower"

    def idle_settings(self) -> dict[str, str]:
        if self.metric == "gower":
            idle_encoding = dict.fromkeys(ENCODING_SETTINGS, "with `metric: euclidean`")
            return idle_encoding | self._idle_similarity_settings()
        return self._idle_similarity_settings("with `metric: gower`")

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        self.count_ = capped(self.neighbors, len(table), len(table), "neighbors")
        self.y_, self.sample_weight_ = y, table.sample_weight
        if self.metric == "gower":
            self.gower_, self.rows_ = Gower.fit(table, self._gower_options()), table
        else:
            self.finder_ = self._finder(self.count_, algorithm="brute")
            self.finder_.fit(self._learn_numbers(table), y)

    def _mean_of_neighbors(self, table: Table, values: Array) -> Floats:
        """For each row, average the `values` of its neighbours, which are rows x outputs."""
        if self.metric == "gower":
            blocks = self.gower_.blocks(table, self.rows_)
            nearest = np.vstack([largest_first(block, self.count_) for _, block in blocks])
        else:
            nearest = self.finder_.kneighbors(self._numbers(table), return_distance=False)
        weights = relative(self.sample_weight_, len(values))[nearest, None]
        return (weights * values[nearest]).sum(axis=1) / weights.sum(axis=1)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class KNNClassifier(KNN, Classifier):
    """A vote of the nearest training rows, by Euclidean distance or by Gower's similarity.

    A class's probability is its share of the row's neighbours.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = KNNClassifier(neighbors=3, metric="gower").fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    """

    _finder = neighbors.KNeighborsClassifier

    def _scores(self, table: Table) -> Floats:
        if self.metric == "euclidean" and self.sample_weight_ is None:
            return self.finder_.predict_proba(self._numbers(table))
        return self._mean_of_neighbors(table, one_hot(self.y_, len(self.classes_)))


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class KNNRegressor(KNN, Regressor):
    """The mean of the nearest training rows.

    The neighbours are found by Euclidean distance or by Gower's similarity. A nearer one counts no
    more than a farther one.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> cost = 10 * X["age"] + 100 * (X["smoker"] == "yes")
    >>> model = KNNRegressor(neighbors=3, metric="gower").fit(X, cost)
    >>> model.score(X, cost) > 0.8
    True
    """

    _finder = neighbors.KNeighborsRegressor

    def _values(self, table: Table) -> Floats:
        if self.metric == "euclidean" and self.sample_weight_ is None:
            return self.finder_.predict(self._numbers(table))
        return self._mean_of_neighbors(table, self.y_[:, None])[:, 0]

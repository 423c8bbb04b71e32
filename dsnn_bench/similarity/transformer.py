"""Gower's similarity as a scikit-learn transformer, and the settings that define it."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.settings import NonNegative, Positive
from dsnn_bench.similarity.aggregation import Aggregation, Family
from dsnn_bench.similarity.cosine import Cosine
from dsnn_bench.similarity.gower import Gower, GowerOptions
from dsnn_bench.similarity.partial import Partial
from dsnn_bench.table.estimator import TableEstimator
from dsnn_bench.table.falloff import Measure
from dsnn_bench.table.features import FreeText
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class SimilaritySettings:
    """Mixed into every estimator that compares rows by Gower's similarity."""

    measure: Measure = "linear"
    aggregation: Family = "additive"
    power: Positive = 1.0
    weights: dict[str, NonNegative] | None = None

    def check_columns(self, table: Table) -> None:
        """Raise a `SettingError` if the settings do not suit this table's columns."""
        Gower.fit(table, self._gower_options())

    def _idle_similarity_settings(self, unused: str | None = None) -> dict[str, str]:
        """If the model compares no rows as it is set, `unused` says when it would."""
        if unused:
            return {field.name: unused for field in fields(SimilaritySettings)}
        return {} if self.aggregation == "additive" else {"power": "with `aggregation: additive`"}

    def _gower_options(self, *, kernel: bool = False) -> GowerOptions:
        by_name = self.weights if isinstance(self.weights, dict) else None
        aggregation = Aggregation(self.aggregation, float(self.power))
        return GowerOptions(self.measure, aggregation, by_name, kernel)


@dataclass(kw_only=True, eq=False, repr=False)
class GowerSimilarity(SimilaritySettings, TransformerMixin, TableEstimator):
    """The similarity of rows to the training rows, for mixed types and missing cells.

    With `kernel=True` the matrix is positive semi-definite, also where cells are missing.
    Dates are compared by the time between them, and texts by the cosine of their TF-IDF vectors.

    >>> import pandas as pd
    >>> train = pd.DataFrame({"age": [20, 60], "size": ["S", "L"]})
    >>> features = {"size": {"type": "ordinal", "levels": ["S", "M", "L"]}}
    >>> rows = pd.DataFrame({"age": [30, None], "size": ["M", "L"]})
    >>> GowerSimilarity(features).fit(train).transform(rows)
    array([[0.625, 0.375],
           [0.   , 1.   ]])
    """

    kernel: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        self.rows_ = self._learn_table(X)
        self.gower_ = Gower.fit(self.rows_, self._gower_options(kernel=self.kernel))
        self.cosines_ = {
            column: Cosine.fit(self.rows_, column)
            for column, feature in enumerate(self.rows_.features)
            if isinstance(feature, FreeText)
        }
        return self

    def _to_training_rows(self, rows: Table) -> Floats:
        partials = list(self.gower_.partials)
        for column, cosine in self.cosines_.items():
            partials[column] = Partial(cosine.extended(rows, column))
        return replace(self.gower_, partials=tuple(partials)).between(rows, self.rows_)

    def transform(self, X: Any) -> Floats:
        """A rows x training rows matrix in [0, 1]."""
        return self._to_training_rows(self._read_table(X))

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self.fit(X)._to_training_rows(self.rows_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([f"similarity{row}" for row in range(len(self.rows_))], dtype=object)

"""Gower's similarity as a scikit-learn transformer, and the settings that define it."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.docstrings import documented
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
    """The settings of every estimator that compares rows by Gower's similarity.

    Parameters
    ----------
    measure
        How the difference z between two numeric, ordinal or circular cells, as a share of the
        column's range, becomes a similarity. "linear" is 1 - z, and "slides" uses the measures of
        Belanche (2002). `{"family": "power", "d": d, "alpha": alpha}` is (1 - z^d)^alpha, and
        `{"family": "inverse", "a": a, "alpha": alpha}` is 1 / (1 + (a z)^alpha). A column's own
        `measure` in `features` wins over this one.
    aggregation
        How the columns' similarities are combined. "additive" is their weighted power mean, and
        "multiplicative" is their weighted geometric mean.
    power
        The exponent of the power mean, where 1 gives the arithmetic mean. It is used only with
        `aggregation="additive"`.
    weights
        The columns' weights in the similarity, by name. A column that is left out keeps its
        `weight` from `features`, which is 1 by default.
    """

    measure: Measure = "linear"
    aggregation: Family = "additive"
    power: Positive = 1.0
    weights: dict[str, NonNegative] | None = None

    def check_columns(self, table: Table) -> None:
        """Raise a `SettingError` if the settings do not suit this table's columns."""
        Gower.fit(table, self._gower_options())

    def _idle_similarity_settings(self, unused: str | None = None) -> dict[str, str]:
        """Return the similarity settings that have no effect, and when each would have one.

        Pass `unused` if the model's other settings turn Gower's similarity off. It says when the
        model would use the similarity.
        """
        if unused:
            return {field.name: unused for field in fields(SimilaritySettings)}
        return {} if self.aggregation == "additive" else {"power": "with `aggregation: additive`"}

    def _gower_options(self, *, kernel: bool = False) -> GowerOptions:
        by_name = self.weights if isinstance(self.weights, dict) else None
        aggregation = Aggregation(self.aggregation, float(self.power))
        return GowerOptions(self.measure, aggregation, by_name, kernel)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class GowerSimilarity(SimilaritySettings, TransformerMixin, TableEstimator):
    """The similarity of rows to the training rows, for mixed types and missing cells.

    Two rows are compared column by column, each by a measure that suits its type. Their similarity
    is the weighted mean over the columns that both rows have, or 0.5 if there is no such column.
    Dates are compared by the time between them, and texts by the cosine of their TF-IDF vectors.

    Parameters
    ----------
    kernel
        Whether to use the form that is positive semi-definite even where cells are missing, as
        `SVC(kernel="precomputed")` needs. It counts a column that cannot be compared as 0, and then
        normalises the matrix.

    Examples
    --------
    >>> import pandas as pd
    >>> train = pd.DataFrame({"age": [20, 60], "size": ["S", "L"]})
    >>> features = {"size": {"type": "ordinal", "levels": ["S", "M", "L"]}}
    >>> rows = pd.DataFrame({"age": [30, None], "size": ["M", "L"]})
    >>> similarity = GowerSimilarity(features).fit(train)
    >>> similarity.transform(rows)
    array([[0.625, 0.375],
           [0.   , 1.   ]])
    >>> similarity.set_output(transform="pandas").transform(rows)
       similarity0  similarity1
    0        0.625        0.375
    1        0.000        1.000
    """

    kernel: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Store the training rows, and learn each column's type and range.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            The training rows. NaN or None marks a missing cell.
        y : None
            Ignored. It is accepted so that the estimator fits in a pipeline.

        Returns
        -------
        self
            The fitted estimator.
        """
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
        """Return the similarity of each row to each training row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_rows, n_training_rows)
            Similarities from 0 to 1.
        """
        return self._to_training_rows(self._read_table(X))

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Fit to the rows, and return their similarities to each other.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            The training rows. NaN or None marks a missing cell.
        y : None
            Ignored. It is accepted so that the estimator fits in a pipeline.

        Returns
        -------
        ndarray of shape (n_rows, n_rows)
            Similarities from 0 to 1.
        """
        return self.fit(X)._to_training_rows(self.rows_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the columns that `transform` gives.

        Parameters
        ----------
        input_features : array-like of str or None, default=None
            The names of the input columns. They are only checked against those that `fit` saw.

        Returns
        -------
        ndarray of shape (n_training_rows,)
            "similarity0", "similarity1" and so on, by the position of the training row.
        """
        self._check_input_features(input_features)
        return np.array([f"similarity{row}" for row in range(len(self.rows_))], dtype=object)

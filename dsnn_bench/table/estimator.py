"""What all of our scikit-learn estimators share: checked settings and typed input."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from dsnn_bench.core.arrays import is_rounding_apart
from dsnn_bench.core.errors import InputError, counted
from dsnn_bench.core.settings import check_settings
from dsnn_bench.table.features import Features
from dsnn_bench.table.schema import Schema
from dsnn_bench.table.table import Table


@dataclass(eq=False, repr=False)
class TableEstimator(BaseEstimator):
    """The base of our estimators. It checks the settings, and turns `X` into a typed `Table`.

    Subclasses are dataclasses, so each setting is declared once, with its type and default. A class
    describes the settings that it adds, and `@documented` gathers them for the public classes.

    Parameters
    ----------
    features
        The columns' types by name, as in a spec, such as `{"region": "nominal", "size": {"type":
        "ordinal", "levels": ["S", "M", "L"]}}`. A column that is left out is typed by its values:
        numbers are numeric, booleans binary, ordered categoricals ordinal, datetimes dates, and
        the rest nominal. Declare free text as "text", and dates that are strings as "date". If `X`
        is an array, list every column in order. Without `features`, an array must hold numbers.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of shape (n_columns,)
        The names of those columns. It is set only if `X` was a DataFrame whose column names are
        all strings. Later DataFrames are then read by name, in any order of columns.
    """

    features: Features | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.categorical = True
        # This tag is about arrays of strings, which are read only if `features` is given.
        # A DataFrame may always hold strings.
        tags.input_tags.string = bool(self.features)
        return tags

    def check_settings(self) -> None:
        """Raise a `SettingError` for a setting, or a combination, that cannot work."""
        check_settings(type(self), self.get_params(deep=False), strict=True)

    def _learn_table(self, X: Any) -> Table:
        """Learn the columns' names and types from the training rows, and return the rows typed."""
        self.check_settings()
        self.__dict__.pop("feature_names_in_", None)
        frame = self._as_frame(X)
        if not _is_frame(X):
            names = [str(name) for name in self.features or ()]
            if len(names) == frame.shape[1] and not all(name.isdecimal() for name in names):
                frame.columns = names
        elif all(isinstance(name, str) for name in frame.columns):
            self.feature_names_in_ = np.asarray(frame.columns, dtype=object)
        self.n_features_in_ = frame.shape[1]
        self.schema_ = Schema.learn(frame, self.features)
        table = self.schema_.encode(frame)
        self.constant_columns_ = table.constant_columns()
        return self._without_rounding_errors(table)

    def _without_rounding_errors(self, table: Table) -> Table:
        """Make the constant columns exactly so, as any scaling would magnify their errors."""
        for column, constant in self.constant_columns_.items():
            values = table.values[:, column]
            values[is_rounding_apart(values, np.full_like(values, constant))] = constant
        return table

    def _read_table(self, X: Any) -> Table:
        """Return new rows typed as the training rows were, by name if both have column names."""
        check_is_fitted(self)
        frame = self._as_frame(X)
        if not (_is_frame(X) and hasattr(self, "feature_names_in_")):
            if frame.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            frame = frame.set_axis(self.schema_.names, axis=1)
        return self._without_rounding_errors(self.schema_.encode(frame))

    def _check_input_features(self, input_features: Any) -> None:
        """Check the argument of `get_feature_names_out`, in the words that scikit-learn uses."""
        check_is_fitted(self)
        if input_features is None:
            return
        if list(input_features) != list(getattr(self, "feature_names_in_", input_features)):
            raise InputError("input_features is not equal to feature_names_in_")
        if len(input_features) != self.n_features_in_:
            raise InputError(
                "input_features should have length equal to number of features "
                f"({self.n_features_in_}), got {len(input_features)}"
            )

    def _as_frame(self, X: Any) -> pd.DataFrame:
        if not _is_frame(X):
            may_hold_text = self.features or hasattr(self, "feature_names_in_")
            dtype = object if may_hold_text else "numeric"
            X = pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self))
        frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
        if frame.empty:
            size = f"{counted(len(frame), 'row')}, {counted(frame.shape[1], 'column')}"
            raise InputError(f"the table is empty: {size}")
        return frame


def _is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")

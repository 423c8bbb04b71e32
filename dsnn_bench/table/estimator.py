"""What all of our scikit-learn estimators share: checked settings and typed input."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.settings import check_settings
from dsnn_bench.table.features import Features
from dsnn_bench.table.schema import Schema
from dsnn_bench.table.table import Table


@dataclass(eq=False, repr=False)
class TableEstimator(BaseEstimator):
    """Subclasses are dataclasses, so each setting is declared once, with its type and default."""

    features: Features | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def check_settings(self) -> None:
        """Raise a `SettingError` for a setting, or a combination, that cannot work."""
        check_settings(type(self), self.get_params(deep=False), strict=True)

    def _learn_table(self, X: Any) -> Table:
        self.check_settings()
        self.__dict__.pop("feature_names_in_", None)
        if _is_frame(X):
            frame = _as_frame(X)
            if all(isinstance(name, str) for name in frame.columns):
                self.feature_names_in_ = np.asarray(frame.columns, dtype=object)
        else:
            frame = self._array_as_frame(X)
            names = [str(name) for name in self.features or ()]
            if len(names) == frame.shape[1] and not all(name.isdecimal() for name in names):
                frame.columns = names
        self.n_features_in_ = frame.shape[1]
        self.schema_ = Schema.learn(frame, self.features)
        return self.schema_.encode(frame)

    def _read_table(self, X: Any) -> Table:
        check_is_fitted(self)
        if _is_frame(X) and hasattr(self, "feature_names_in_"):
            return self.schema_.encode(_as_frame(X))
        frame = _as_frame(X) if _is_frame(X) else self._array_as_frame(X)
        if frame.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self.schema_.encode(frame.set_axis(self.schema_.names, axis=1))

    def _array_as_frame(self, X: Any) -> pd.DataFrame:
        may_hold_text = self.features or hasattr(self, "feature_names_in_")
        dtype = object if may_hold_text else "numeric"
        return pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self))


def _is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")


def _as_frame(X: Any) -> pd.DataFrame:
    frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
    if frame.empty:
        raise InputError(f"the table is empty: {frame.shape[0]} rows, {frame.shape[1]} columns")
    return frame

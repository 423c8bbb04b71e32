"""A saved model, for use from Python."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import is_classifier

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.errors import InputError
from dsnn_bench.deploy.model_file import SavedModel
from dsnn_bench.ingest.new_rows import read_features
from dsnn_bench.ingest.readers.frames import from_frame
from dsnn_bench.ingest.source import FRAME
from dsnn_bench.tasks.classification import class_values


class LoadedModel:
    """Reads a DataFrame as `predict` reads a file: by name, and with the spec's `missing`."""

    def __init__(self, saved: SavedModel) -> None:
        self._saved = saved

    def _ask(self, method: str, noun: str, X: Any, *arguments: float) -> Array:
        if not hasattr(self._saved.estimator, method):
            raise InputError(f"{self._saved.origin['label']} gives no {noun}")
        rows = self._typed(X)
        with self._saved.predicting() as estimator:
            return getattr(estimator, method)(rows, *arguments)

    def _typed(self, X: Any) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            raise InputError(f"expected a DataFrame with named columns, got a {type(X).__name__}")
        saved = self._saved
        raw = from_frame(FRAME, X, saved.estimator.schema_.names)
        return read_features(saved.reader(raw), saved.estimator.schema_)


class LoadedClassifier(LoadedModel):
    @property
    def classes_(self) -> Array:
        return class_values(tuple(self._saved.classes))

    def predict(self, X: pd.DataFrame) -> Array:
        return self.classes_[self._ask("predict", "predictions", X)]

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """A column for each of `classes_`."""
        return self._ask("predict_proba", "probabilities", X)


class LoadedRegressor(LoadedModel):
    def predict(self, X: pd.DataFrame) -> Floats:
        return self._ask("predict", "predictions", X)

    def predict_interval(self, X: pd.DataFrame, coverage: float = 0.9) -> Floats:
        """Rows x 2: the low and the high end."""
        return self._ask("predict_interval", "intervals", X, coverage)


def load_model(path: str | PathLike[str]) -> Any:
    """Open a file that `dsnn-bench fit` wrote. No code from the file is run."""
    saved = SavedModel.load(Path(path))
    return LoadedClassifier(saved) if is_classifier(saved.estimator) else LoadedRegressor(saved)

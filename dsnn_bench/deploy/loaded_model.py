"""A saved model, for use from Python."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.errors import InputError
from dsnn_bench.deploy.model_file import SavedModel
from dsnn_bench.ingest.new_rows import read_features
from dsnn_bench.ingest.readers.frames import from_frame
from dsnn_bench.ingest.source import FRAME
from dsnn_bench.scoring.tasks import class_values


class LoadedModel:
    """Reads a DataFrame as `predict` reads a file: by name, and with the spec's `missing`."""

    def __init__(self, saved: SavedModel) -> None:
        self._saved = saved
        self.classes_ = class_values(tuple(saved.classes))

    def predict(self, X: pd.DataFrame) -> Array:
        return self.classes_[self._saved.predict(self._typed(X))[0]]

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """A column for each of `classes_`."""
        if not self._saved.estimator.gives_probabilities():
            raise InputError(f"{self._saved.origin['label']} gives no probabilities")
        return np.asarray(self._saved.predict(self._typed(X))[1])

    def _typed(self, X: Any) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            raise InputError(f"expected a DataFrame with named columns, got a {type(X).__name__}")
        saved = self._saved
        raw = from_frame(FRAME, X, saved.estimator.schema_.names)
        return read_features(saved.reader(raw), saved.estimator.schema_)


def load_model(path: str | PathLike[str]) -> LoadedModel:
    """Open a file that `dsnn-bench fit` wrote. No code from the file is run."""
    return LoadedModel(SavedModel.load(Path(path)))

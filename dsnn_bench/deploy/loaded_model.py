"""A saved model, for use from Python."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import pandas as pd

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.errors import InputError
from dsnn_bench.deploy.model_file import SavedModel
from dsnn_bench.ingest.readers.frames import from_frame
from dsnn_bench.ingest.source import FRAME
from dsnn_bench.tasks.classification import class_values

Method = TypeVar("Method", bound=Callable[..., Any])


class NotOffered(InputError, AttributeError):
    """The model lacks this method. As an `AttributeError`, it makes `hasattr` false."""


def _if_it_gives(noun: str) -> Callable[[Method], Method]:
    """Offer a method only where the saved estimator has one of the same name."""

    def decorate(method: Method) -> Method:
        def bound(model: "LoadedModel") -> Any:
            model._find(method.__name__, noun)
            return method.__get__(model)

        return cast(Method, property(bound, doc=method.__doc__))

    return decorate


class LoadedModel:
    """A model that `dsnn-bench fit` saved. `hasattr` tells which of these methods it has.

    Each reads a DataFrame as `predict` reads a file: by name, and with the spec's `missing`.
    """

    def __init__(self, saved: SavedModel) -> None:
        self._saved = saved

    @property
    def label(self) -> str:
        """Its label in the spec."""
        return self._saved.origin["label"]

    @property
    def classes_(self) -> Array:
        self._find("classes_", "classes")
        return class_values(tuple(self._saved.classes))

    @property
    def threshold(self) -> float | None:
        """The probability from which `predict` names the positive class, if the spec set one."""
        return getattr(self._saved.estimator, "threshold_", None)

    def predict(self, X: pd.DataFrame) -> Array:
        predicted = self._ask("predict", X)
        return self.classes_[predicted] if self._saved.classes else predicted

    @_if_it_gives("probabilities")
    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """A column for each of `classes_`."""
        return self._ask("predict_proba", X)

    @_if_it_gives("intervals")
    def predict_interval(self, X: pd.DataFrame, coverage: float = 0.9) -> Floats:
        """Rows x 2: the low and the high end."""
        return self._ask("predict_interval", X, coverage)

    @_if_it_gives("explanations")
    def explain(self, X: pd.DataFrame, top: int = 3) -> pd.DataFrame:
        """Each row's most similar training rows, with their targets and lines in the file."""
        prototypes = pd.DataFrame(self._saved.prototypes).set_index("index").drop(columns="row")
        if "class" in prototypes:
            values = dict(zip(self._saved.classes, self.classes_, strict=True))
            prototypes["class"] = prototypes["class"].map(values)
        return self._ask("explain", X, top).join(prototypes, on="prototype")

    @_if_it_gives("contributions")
    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """Each cell's signed share of its row's number, or of its predicted class's probability."""
        return self._ask("contributions", X).set_axis(X.index)

    @property
    def base_values_(self) -> Floats:
        """For each of `classes_`, the probability that the contributions start from."""
        return self._find("base_values_", "contributions to a class")

    @property
    def base_value_(self) -> float:
        """The number that the contributions start from."""
        return self._find("base_value_", "contributions to a number")

    def _find(self, name: str, noun: str) -> Any:
        try:
            return getattr(self._saved.estimator, name)
        except AttributeError:
            raise NotOffered(f"{self.label} gives no {noun}") from None

    def _ask(self, method: str, X: Any, *arguments: float) -> Any:
        rows = self._typed(X)
        with self._saved.predicting() as estimator:
            return getattr(estimator, method)(rows, *arguments)

    def _typed(self, X: Any) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            raise InputError(f"expected a DataFrame with named columns, got a {type(X).__name__}")
        return self._saved.read_features(from_frame(FRAME, X, self._saved.columns_read))


def load_model(path: str | PathLike[str], trusted: Iterable[str | type] = ()) -> LoadedModel:
    """Open a file that `dsnn-bench fit` wrote.

    A built-in model needs no trust. For any other, `trusted` must name each further type that
    the file holds, such as "mine.Own", or be the class itself. Loading runs those types' code.
    """
    listed = [trusted] if isinstance(trusted, str | type) else trusted
    names = [t if isinstance(t, str) else f"{t.__module__}.{t.__name__}" for t in listed]
    return LoadedModel(SavedModel.load(Path(path), names))

"""A saved model, for use from Python."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import pandas as pd

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.errors import InputError
from dsnn_bench.deploy.final_model import FinalModel
from dsnn_bench.deploy.model_file import load_file
from dsnn_bench.ingest.readers.frames import from_frame
from dsnn_bench.ingest.source import FRAME
from dsnn_bench.tasks.classification import class_values

Method = TypeVar("Method", bound=Callable[..., Any])


class NotOffered(InputError, AttributeError):
    """The model lacks this method. As an `AttributeError`, it makes `hasattr` false."""


def _offered_if_model_gives(noun: str) -> Callable[[Method], Method]:
    """Offer a method only if the saved model gives what `noun` names."""

    def decorate(method: Method) -> Method:
        def bound(model: "LoadedModel") -> Any:
            model._require(noun)
            return method.__get__(model)

        return cast(Method, property(bound, doc=method.__doc__))

    return decorate


class LoadedModel:
    """A model that `dsnn-bench fit` saved, as `load_model` returns it.

    Its methods take a DataFrame, and read it as `dsnn-bench predict` reads a file: columns are
    found by name, and the spec's `missing` markers apply. Not every model has every member, and
    `hasattr` tells which it has. Asking for one that it lacks raises an `InputError`.

    Parameters
    ----------
    saved : FinalModel
        The content of a model file. Call `load_model` instead of constructing this class.

    Attributes
    ----------
    label : str
        The model's label in the spec.
    threshold : float or None
        The probability from which `predict` names the positive class, if the spec set one.
    classes_ : ndarray of shape (n_classes,)
        A classifier's classes, in the order of the columns of `predict_proba`.
    base_values_ : ndarray of shape (n_classes,)
        For a classifier, each class's probability that `contributions` start from.
    base_value_ : float
        For a regressor, the prediction that `contributions` start from.

    Examples
    --------
    Save a model with `dsnn-bench fit`, then load it and predict a new row.

    >>> import pathlib, subprocess, sys, tempfile
    >>> import pandas as pd
    >>> ages = [20, 30, 40, 50, 60, 70] * 10
    >>> rows = pd.DataFrame({"age": ages, "outcome": ["ill" if a > 45 else "well" for a in ages]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rows.to_csv(f"{folder}/rows.csv", index=False)
    ...     spec = "{dataset: {path: rows.csv, target: outcome}, models: {RF: {}}}"
    ...     _ = pathlib.Path(folder, "spec.yaml").write_text(spec)
    ...     fit = [sys.executable, "-m", "dsnn_bench", "fit", "spec.yaml", "-o", "rf.skops"]
    ...     _ = subprocess.run(fit, cwd=folder, check=True)
    ...     model = load_model(f"{folder}/rf.skops")
    >>> model.predict(pd.DataFrame({"age": [25, 75]})).tolist()
    ['well', 'ill']
    >>> hasattr(model, "predict_proba"), hasattr(model, "predict_interval")
    (True, False)
    """

    def __init__(self, saved: FinalModel) -> None:
        self._saved = saved

    @property
    def label(self) -> str:
        """The model's label in the spec."""
        return self._saved.label

    @property
    def classes_(self) -> Array:
        """The classes. Those that look like whole numbers or booleans are given as such."""
        self._require("classes")
        return class_values(tuple(self._saved.classes))

    @property
    def threshold(self) -> float | None:
        """The probability from which `predict` names the positive class, if the spec set one."""
        return self._saved.threshold

    def predict(self, X: pd.DataFrame) -> Array:
        """Predict each row's class or number.

        Parameters
        ----------
        X : DataFrame
            Rows with the columns that the model uses.

        Returns
        -------
        ndarray of shape (n_rows,)
            One of `classes_` for each row, or a number if the model is a regressor.
        """
        predicted, _ = self._saved.predict(self._typed(X))
        return self.classes_[predicted] if self._saved.classes else predicted

    @_offered_if_model_gives("probabilities")
    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """Predict each row's class probabilities, if the model gives probabilities.

        Parameters
        ----------
        X : DataFrame
            Rows with the columns that the model uses.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The probabilities, with a column for each of `classes_`.
        """
        return self._saved.call("predict_proba", self._typed(X))

    @_offered_if_model_gives("intervals")
    def predict_interval(self, X: pd.DataFrame, coverage: float = 0.9) -> Floats:
        """Predict an interval for each row's target. Only a regressor has this method.

        Parameters
        ----------
        X : DataFrame
            Rows with the columns that the model uses.
        coverage : float, default=0.9
            The share of new rows whose target should lie in its interval, between 0 and 1.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The low and the high end of each interval.
        """
        return self._saved.predict_interval(self._typed(X), coverage)

    @_offered_if_model_gives("explanations")
    def explain(self, X: pd.DataFrame, top: int = 3) -> pd.DataFrame:
        """List each row's most similar prototypes. Only `snn`, `dsnn` and `wsnn` have this method.

        A prototype is a training row that the model keeps, and compares new rows with.

        Parameters
        ----------
        X : DataFrame
            Rows with the columns that the model uses.
        top : int, default=3
            The number of prototypes to list for each row.

        Returns
        -------
        DataFrame
            A line for each row and prototype. It has the columns of the estimator's `explain`
            (`row`, `rank`, `prototype`, `similarity` and `agrees_on`), and also the prototype's
            `line` in the training file and its `class` or `target`.
        """
        explained = self._saved.explain(self._typed(X), top).drop(columns="cells")
        if "class" in explained:
            values = dict(zip(self._saved.classes, self.classes_, strict=True))
            explained["class"] = explained["class"].map(values)
        return explained

    @_offered_if_model_gives("contributions")
    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """Estimate how much each cell adds to its row's prediction.

        Parameters
        ----------
        X : DataFrame
            Rows with the columns that the model uses.

        Returns
        -------
        DataFrame
            A signed value for each cell, with the index of `X`. For a regressor, a row's sum plus
            `base_value_` is its prediction. For a classifier, the sum plus the predicted class's
            entry in `base_values_` is the probability of that class.
        """
        return self._saved.contributions(self._typed(X)).set_axis(X.index)

    @property
    def base_values_(self) -> Floats:
        """For each of `classes_`, the probability that the contributions start from."""
        self._require("contributions to a class")
        return self._saved.base_values()

    @property
    def base_value_(self) -> float:
        """The number that the contributions start from."""
        self._require("contributions to a number")
        return float(self._saved.base_values()[0])

    def _require(self, noun: str) -> None:
        """Raise `NotOffered` unless the saved model gives these."""
        saved = self._saved
        gives = {
            "classes": saved.classes,
            "probabilities": hasattr(saved.estimator, "predict_proba"),
            "intervals": saved.gives_intervals,
            "explanations": hasattr(saved.estimator, "explain"),
            "contributions": saved.gives_contributions,
            "contributions to a class": saved.gives_contributions and saved.classes,
            "contributions to a number": saved.gives_contributions and not saved.classes,
        }
        if not gives[noun]:
            raise NotOffered(f"{self.label} gives no {noun}")

    def _typed(self, X: Any) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            raise InputError(f"expected a DataFrame with named columns, got a {type(X).__name__}")
        return self._saved.read_features(from_frame(FRAME, X, self._saved.columns_read))


def load_model(path: str | PathLike[str], trusted: Iterable[str | type] = ()) -> LoadedModel:
    """Open a model file that `dsnn-bench fit` wrote.

    Parameters
    ----------
    path : str or path
        The model file.
    trusted : iterable of str or type, default=()
        The types that the file may hold besides those of the built-in models, which need no trust.
        Give each by its name, such as "mine.Own", or as the class itself. Loading runs the code of
        these types, so list only those that you trust.

    Returns
    -------
    LoadedModel
        The model, ready to predict.

    Raises
    ------
    InputError
        If the file cannot be read as a model, or holds a type that is not trusted.

    Examples
    --------
    Train a model on a bundled dataset with `dsnn-bench fit`, then load it.

    >>> import pathlib, subprocess, sys, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     spec = "{dataset: heart_disease, models: {Linear: {}}}"
    ...     _ = pathlib.Path(folder, "spec.yaml").write_text(spec)
    ...     fit = [sys.executable, "-m", "dsnn_bench", "fit", "spec.yaml", "-o", "heart.skops"]
    ...     _ = subprocess.run(fit, cwd=folder, check=True)
    ...     model = load_model(f"{folder}/heart.skops")
    >>> model.label, model.classes_.tolist()
    ('Linear', [0, 1])
    """
    listed = [trusted] if isinstance(trusted, str | type) else trusted
    names = [
        kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}" for kind in listed
    ]
    return LoadedModel(load_file(Path(path), names))

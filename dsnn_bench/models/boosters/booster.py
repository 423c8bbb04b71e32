"""What the boosters share: a native table, early stopping, and trees that need no pickle."""

import importlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Bools, Floats, Ints
from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.importing import package_of
from dsnn_bench.core.seeds import generator
from dsnn_bench.kinds.clashes import with_usual_names
from dsnn_bench.learning.validation import hold_out
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.foreign.building import global_seed
from dsnn_bench.models.foreign.description import Description
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.models.wrapper import WrappedClassifier, WrappedRegressor, Wrapper
from dsnn_bench.table.table import Table

Arguments = dict[str, Any]
"""Keyword arguments for a library's estimator, or for its `fit`."""

_VALIDATION_SHARE = 0.2
_OF_THE_LOSS = ("loss", "loss_function", "objective", "eval_metric", "metric", "scoring")
_FOR_ANY_UNIT = {
    *["squared_error", "absolute_error", "quantile", "loss", "rmse", "mae", "mse", "l1", "l2"],
    *["regression", "regression_l1", "reg:squarederror", "reg:absoluteerror", "reg:quantileerror"],
}


@dataclass(kw_only=True, eq=False, repr=False)
class Booster(Wrapper):
    """The base of the models that wrap a gradient boosting library.

    If its `params` ask for early stopping, the model is trained twice. The first training sets some
    rows aside, and finds the number of trees that predicts them best. The second grows that many
    trees on all the rows.
    """

    path: ClassVar[str]
    """The import path of the library's estimator, which does the training."""
    stopping_params: ClassVar[Sequence[str]] = ("early_stopping_rounds",)
    """The parameters that ask for early stopping, by their usual names."""

    def description(self) -> Description:
        return Description(estimator=self.path, params=self.params)

    def _check_estimator(self) -> None:
        require(package_of(self.path))
        super()._check_estimator()

    def _usual_params(self) -> Arguments:
        return with_usual_names(package_of(self.path), self.params or {})

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        params = self.params or {}
        with global_seed(seed):
            if share := self._validation_share(len(table)):
                params = self._params_after_stopping(table, y, seed, share)
            builder, inputs = self._learn_inputs(table, seed)
            self.inner_ = builder.build(Description(estimator=self.path, params=params))
            self.inner_.fit(inputs, y, **self._fit_arguments(table, y))
        self.inner_ = self._kept(self.inner_)

    def _validation_share(self, rows: int) -> float:
        """Return the share of the rows that early stopping sets aside, or 0 without it."""
        stops_early = any(map(self._usual_params().get, self.stopping_params))
        return _VALIDATION_SHARE if stops_early else 0

    def _params_after_stopping(self, table: Table, y: Array, seed: int, share: float) -> Arguments:
        """Run a trial with early stopping, and return the parameters for the final training."""
        rng = generator(seed, "early stopping")
        training, held = split_for_stopping(table, self._strata(y), share, rng)
        if isinstance(self, Classifier):
            # No library can validate on a class that the training rows lack, so they get its rows.
            is_untrained = ~np.isin(y, y[training])
            training, held = training | is_untrained, held & ~is_untrained
        params = self._params(stops_early=False)
        if not held.any():
            warnings.warn("too few rows to stop early on, so every tree is grown", stacklevel=2)
            return params

        builder, inputs = self._learn_inputs(table.take(training), seed)
        description = Description(estimator=self.path, params=self._params(stops_early=True))
        self.inner_ = trial = builder.build(description)
        weights = self._sample_weight(table.take(held), y[held])
        validation = self._validation_arguments(self._inputs(table.take(held)), y[held], weights)
        arguments = self._fit_arguments(table.take(training), y[training])
        trial.fit(inputs, y[training], **arguments, **validation)
        return params | self._params_found_by(trial)

    def _params(self, *, stops_early: bool) -> Arguments:
        left_out = () if stops_early else self.stopping_params
        return {name: value for name, value in self._usual_params().items() if name not in left_out}

    def _validation_arguments(self, inputs: Any, y: Array, weights: Floats | None) -> Arguments:
        """Return the arguments that pass the validation rows to the library's `fit`."""
        raise NotImplementedError

    def _params_found_by(self, trial: Any) -> Arguments:
        """Return the parameters, by their usual names, that repeat a trial up to its best tree."""
        raise NotImplementedError

    def _kept(self, trained: Any) -> Any:
        """Return the object that predicts from now on, and that goes into a model file."""
        return trained


@dataclass(kw_only=True, eq=False, repr=False)
class BoosterClassifier(Booster, WrappedClassifier):
    def gives_probabilities(self) -> bool:
        return True

    def _trains_with_weights(self) -> bool:
        return True

    def _decide(self, table: Table) -> tuple[Ints, Floats]:
        probabilities = self._probabilities(self._inputs(table))
        return probabilities.argmax(axis=1), probabilities


@dataclass(kw_only=True, eq=False, repr=False)
class BoosterRegressor(Booster, WrappedRegressor):
    def _standardise(self, y: Floats) -> Floats:
        """Standardise the target, as the libraries work in float32 and have fixed tolerances.

        A loss such as Poisson's, or a `base_score`, needs the target as it is.
        """
        params = self._usual_params()
        losses = {str(params[name]).lower() for name in _OF_THE_LOSS if params.get(name)}
        if "base_score" in params or not losses <= _FOR_ANY_UNIT:
            return super()._standardise(y)
        scores = Regressor._standardise(self, y)
        # A monotone constraint or a quantile would be turned around by a negative unit.
        sign, self.unit_ = np.sign(self.unit_), abs(self.unit_)
        return sign * scores


class Trees:
    """A trained booster in its library's own file format, which needs no pickle.

    A subclass loads it on first use, as the cached property `_model`, which is never stored.
    """

    def __init__(self, content: bytes, is_classifier: bool) -> None:
        self.content, self.is_classifier = content, is_classifier

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_model"}

    def predict(self, frame: pd.DataFrame) -> Floats:
        """Return a regressor's predictions, or a column of probabilities for each class.

        For two classes, the second class's probabilities alone will do.
        """
        raise NotImplementedError

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        outputs = self.predict(frame)
        return np.column_stack([1 - outputs, outputs]) if outputs.ndim == 1 else outputs


def require(package: str) -> ModuleType:
    """Import a package of the extra `boosters`, or raise an error that says what is lacking."""
    try:
        return importlib.import_module(package)
    except Exception as error:  # Each library has its own error for a missing OpenMP runtime.
        if isinstance(error, ModuleNotFoundError) and error.name == package:
            remedy = 'install it with: pip install "dsnn-bench[boosters]"'
            raise SettingError(f"this model needs the package {package}; {remedy}") from None
        cause = " ".join(str(error).split())
        raise SettingError(f"{package} is installed, but does not load: {cause}") from None


def split_for_stopping(
    table: Table, strata: Ints, share: float, rng: np.random.Generator
) -> tuple[Bools, Bools]:
    """Return masks of the rows to train on and to validate on, split as the run splits its folds.

    With times, the latest rows validate. With groups, no group is on both sides if that can be
    avoided.
    """
    if table.times is None or np.ptp(table.times) == 0:
        validation = hold_out(strata, table.groups, share, rng)
        return ~validation, validation
    last_training_time = np.quantile(table.times, 1 - share, method="lower")
    validation = table.times > last_training_time
    if not validation.any():  # The last time alone has more than that share of the rows.
        validation = table.times == last_training_time
    training = ~validation
    if table.groups is not None:
        of_other_groups = ~np.isin(table.groups, table.groups[validation])
        if of_other_groups.any():
            training = of_other_groups
    return training, validation

"""Check a foreign estimator: its settings before any data reaches it, and then what it returns."""

import inspect
import io
import re
import warnings
from contextlib import redirect_stdout, suppress
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.errors import SettingError, counted, unknown
from dsnn_bench.core.importing import package_of
from dsnn_bench.models.classifier import margins_by_class

_MIXINS = {"classifier": ClassifierMixin, "regressor": RegressorMixin}
_ROUNDING = 1e-3
"""How far a probability may be off before it counts as wrong."""


def check_values(estimator: Any) -> None:
    """Have an estimator's library judge its parameters, with no data to train on."""
    checks = {"lightgbm": _check_lightgbm, "xgboost": _check_xgboost}
    checks.get(package_of(type(estimator).__module__), _check_scikit_learn)(estimator)


def _check_lightgbm(estimator: Any) -> None:
    """Refuse a misspelt parameter, which LightGBM reports only in its log."""
    import lightgbm

    named = inspect.signature(lightgbm.LGBMModel).parameters
    others = {name: value for name, value in estimator.get_params().items() if name not in named}
    with redirect_stdout(io.StringIO()) as log:
        try:
            lightgbm.Dataset(np.eye(2), params=others | {"verbosity": 0}).construct()
        except (lightgbm.basic.LightGBMError, TypeError) as error:
            raise SettingError(str(error).strip()) from None
    if match := re.search(r"Unknown parameter: (\S+)", log.getvalue()):
        choices = [name for name in named if name != "kwargs"]
        problem = f"{unknown('parameter', match[1], choices)}; or any that LightGBM documents"
        raise SettingError(problem, (match[1],))


def _check_xgboost(estimator: Any) -> None:
    """Refuse a parameter that XGBoost would not use. It warns of one only as it grows a tree."""
    import xgboost

    params = estimator.get_xgb_params() | {"verbosity": 1, "validate_parameters": True}
    # Any error is left to the real fit, as it may come from these two rows.
    with warnings.catch_warnings(record=True, action="always") as caught, suppress(ValueError):
        xgboost.train(params, xgboost.DMatrix(np.eye(2), [1, 1]), num_boost_round=1)
    if match := re.search(r'Parameters: { "(\w+)"', " ".join(str(one.message) for one in caught)):
        name, choices = match[1], type(estimator)().get_params()
        problem = f"{unknown('parameter', name, choices)}; or one that this `booster` uses"
        if name in choices:
            problem = "XGBoost does not use it with this `objective` and `booster`; remove it"
        raise SettingError(problem, (name,))


def _check_scikit_learn(estimator: Any) -> None:
    """Call `fit` with no data, as scikit-learn's classes check their parameters there first."""
    fit = getattr(type(estimator), "fit", None)
    # The module is None for a function that was defined through `exec`.
    module = getattr(fit, "__module__", None) or ""
    if not module.startswith("sklearn.") or isinstance(estimator, Pipeline):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            estimator.fit(None, None)
    except Exception as error:
        # The error for a wrong parameter has both types. The error for the absent data has one.
        if isinstance(error, ValueError) and isinstance(error, TypeError):
            raise SettingError(str(error)) from None


def check_estimator_type(estimator: Any, name: str, estimator_type: str) -> None:
    """Raise a `SettingError` unless the estimator has this type."""
    claimed = _estimator_types(estimator)
    if claimed and estimator_type not in claimed:
        raise SettingError(f"{name} is a {min(claimed)}, but this task needs a {estimator_type}")
    if not claimed:
        raise SettingError(f"{name} is not a scikit-learn-compatible {estimator_type} class")


def check_steps(pipeline: Pipeline) -> None:
    """Raise a `SettingError` if a step before the last one cannot transform."""
    for index, (_, step) in enumerate(pipeline.steps[:-1]):
        if not (isinstance(step, str) or hasattr(step, "transform")):
            problem = f"{type(step).__name__} has no `transform`, so it can only be the last step"
            raise SettingError(problem, (str(index),))


def _estimator_types(estimator: Any) -> set[str]:
    """Return the types that an estimator claims by its tags, its base classes or its name."""
    if isinstance(estimator, Pipeline):
        return _estimator_types(estimator[-1])
    declared = {getattr(estimator, "_estimator_type", None)}
    with suppress(AttributeError):  # It has no tags.
        declared.add(get_tags(estimator).estimator_type)
    name = type(estimator).__name__
    return {
        estimator_type
        for estimator_type, mixin in _MIXINS.items()
        if estimator_type in declared
        or isinstance(estimator, mixin)
        or name.endswith(estimator_type.title())
    }


def checked_classes(returned: Any, rows: int, classes: int) -> Ints:
    values = checked_values(returned, rows)
    invalid = values[~np.isin(values, np.arange(classes))]
    if len(invalid):
        raise ValueError(f"predict gave {invalid[0]:g}, which is not a class (0 to {classes - 1})")
    return values.astype(int)


def checked_values(returned: Any, rows: int) -> Floats:
    values = _numbers("predict", returned).ravel()
    _check_shape("predict", values, (rows,))
    return values


def checked_probabilities(returned: Any, rows: int, classes: int) -> Floats:
    values = _numbers("predict_proba", returned)
    _check_shape("predict_proba", values, (rows, classes))
    invalid = values[np.abs(values - 0.5) > 0.5 + _ROUNDING]
    if len(invalid):
        raise ValueError(f"predict_proba gave {invalid[0]:g}, but probabilities lie in 0 to 1")
    sums = values.sum(axis=1)
    invalid = sums[np.abs(sums - 1) > _ROUNDING * classes]
    if len(invalid):
        raise ValueError(f"predict_proba gave probabilities that sum to {invalid[0]:g}, and not 1")
    return values.clip(0, 1)


def checked_margins(returned: Any, rows: int, classes: int) -> Floats:
    values = _numbers("decision_function", returned)
    if classes == 2 and values.size == rows:
        values = margins_by_class(values.ravel())
    _check_shape("decision_function", values, (rows, classes))
    return values


def in_class_order(scores: Floats, estimator: Any) -> Floats:
    """Sort the columns of scores by class.

    They follow the estimator's `classes_`, which may be in the order in which it met them.
    """
    classes = np.ravel(getattr(estimator, "classes_", []))
    if len(classes) == scores.shape[1] and classes.dtype.kind in "iuf":
        return scores[:, classes.argsort()]
    return scores


def _numbers(method: str, returned: Any) -> Floats:
    try:
        values = np.asarray(returned, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{method} gave something other than numbers ({error})") from None
    if np.isnan(values).any():
        raise ValueError(f"{method} gave NaN")
    return values


def _check_shape(method: str, values: Floats, expected: tuple[int, ...]) -> None:
    if values.shape != expected:
        raise ValueError(
            f"{method} gave an array of shape {values.shape} for {counted(expected[0], 'row')}; "
            f"expected {expected}"
        )

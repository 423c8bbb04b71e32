"""Check a foreign estimator before any data reaches it."""

import warnings
from contextlib import suppress
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from dsnn_bench.core.errors import SettingError

_MIXINS = {"classifier": ClassifierMixin, "regressor": RegressorMixin}


def check_values(estimator: Any) -> None:
    """Have a scikit-learn class validate its parameters, by calling `fit` with no data.

    Those classes check their parameters in `fit`, before they look at the data.
    """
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


def check_role(estimator: Any, name: str, role: str) -> None:
    """Raise a `SettingError` unless the estimator has this role, "classifier" or "regressor"."""
    roles = _roles(estimator)
    if roles and role not in roles:
        raise SettingError(f"{name} is a {min(roles)}, but this task needs a {role}")
    if not roles:
        raise SettingError(f"{name} is not a scikit-learn-compatible {role} class")


def check_steps(pipeline: Pipeline) -> None:
    """Raise a `SettingError` if a step before the last one cannot transform."""
    for index, (_, step) in enumerate(pipeline.steps[:-1]):
        if not (isinstance(step, str) or hasattr(step, "transform")):
            problem = f"{type(step).__name__} has no `transform`, so it can only be the last step"
            raise SettingError(problem, (str(index),))


def _roles(estimator: Any) -> set[str]:
    """Return the roles that an estimator claims by its tags, its base classes or its name."""
    if isinstance(estimator, Pipeline):
        return _roles(estimator[-1])
    declared = {getattr(estimator, "_estimator_type", None)}
    with suppress(AttributeError):  # It has no tags.
        declared.add(get_tags(estimator).estimator_type)
    name = type(estimator).__name__
    return {
        role
        for role, mixin in _MIXINS.items()
        if role in declared or isinstance(estimator, mixin) or name.endswith(role.title())
    }

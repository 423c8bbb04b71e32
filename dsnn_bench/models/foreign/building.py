"""Build the estimator that a description names. Every nested estimator is seeded and silenced."""

import copy
import inspect
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from dsnn_bench.core.errors import SettingError, refuse_unknown, under
from dsnn_bench.core.importing import PythonObject, find_class, package_of
from dsnn_bench.core.settings import each_converted
from dsnn_bench.kinds.clashes import with_usual_names
from dsnn_bench.models.foreign.checks import check_values
from dsnn_bench.models.foreign.description import Description
from dsnn_bench.models.foreign.frames import parts_that_get_the_table
from dsnn_bench.models.foreign.libraries import DEFAULTS, library_of, weighs_classes
from dsnn_bench.models.foreign.parameters import with_positions

_SEED = "random_state"
_OTHER_NAMES = ("seed", "random_seed")


@dataclass
class Builder:
    """Turns a `Description` into an unfitted estimator, with the parameters that a run adds."""

    estimator_type: str
    """Whether the outermost estimator is to be a classifier or a regressor."""
    seed: int = 0
    classes: Sequence[int] | None = None
    """The classes of the training rows. The estimator sees their indices in this list."""
    categorical: Sequence[str] = ()
    """The names of the categorical columns, if the estimator gets a frame."""
    columns: Sequence[str] | None = None
    """The feature that each of the estimator's input columns comes from, once that is known."""
    guesses_seed: bool = False
    """Whether to offer `random_state` to a class that names no seed, but takes **kwargs."""
    checks_values: bool = False
    """Whether to have scikit-learn's classes validate their parameters as they are built."""
    parts: list[Any] = field(default_factory=list)
    """The estimators that have been built, at any depth."""

    def build(self, description: Mapping[str, Any]) -> Any:
        estimator = self._build(description, is_outermost=True)
        if self.categorical:
            for part in parts_that_get_the_table(estimator):
                if takes_cat_features(part) and part.get_params().get("cat_features") is None:
                    # scikit-learn can clone CatBoost with a tuple here, but not with a list.
                    part.set_params(cat_features=tuple(self.categorical))
        return estimator

    def _build(self, description: Mapping[str, Any], is_outermost: bool) -> Any:
        if "steps" in description:
            with under("steps"):
                return make_pipeline(*self._value(description["steps"]))
        with under("estimator"):
            target = self._find(description["estimator"], is_outermost)
        with under("params"):
            written = description.get("params") or {}
            params = {name: self._param(name, value) for name, value in written.items()}
            package = package_of(target.__module__)
            if is_outermost:
                params = with_positions(package, params, self.columns)
            else:
                params = with_usual_names(package, params)
            try:
                if inspect.isclass(target):
                    return self._construct(target, params, is_outermost)
                return self._adjust(target, params, is_outermost)
            except SettingError:
                raise
            except (TypeError, ValueError) as error:
                raise SettingError(str(error)) from None

    def _find(self, source: str | PythonObject, is_outermost: bool) -> Any:
        """Return the class or object that `source` names.

        Anything but an estimator, a kernel or a splitter is refused before it is ever called.
        """
        target = source.unpack() if isinstance(source, PythonObject) else find_class(source)
        if is_outermost and not (hasattr(target, "fit") and hasattr(target, "get_params")):
            raise SettingError(
                f"{source} is not a scikit-learn-compatible {self.estimator_type} class"
            )
        if not (hasattr(target, "get_params") or hasattr(target, "get_n_splits")):
            raise SettingError(f"{source} is not a scikit-learn-compatible class")
        return target

    def _construct(self, cls: type, params: dict[str, Any], is_outermost: bool) -> Any:
        accepted = inspect.signature(cls).parameters
        if not _takes_any_argument(cls):
            refuse_unknown("parameter", params, accepted)
        # YAML has no tuples, and some parameters refuse a list.
        for name, value in params.items():
            if type(value) is list and name in accepted and type(accepted[name].default) is tuple:
                params[name] = tuple(value)
        return self._record(cls(**params | self._run_params(cls, params, is_outermost)))

    def _adjust(self, estimator: Any, params: dict[str, Any], is_outermost: bool) -> Any:
        """Set parameters on a given instance. It keeps the seeds and settings that it has."""
        if not _takes_any_argument(type(estimator)):
            known = [*inspect.signature(type(estimator)).parameters, *estimator.get_params()]
            refuse_unknown("parameter", params, dict.fromkeys(known))
        if params:
            estimator.set_params(**params)
        for part in (estimator, *estimator.get_params(deep=True).values()):
            if hasattr(part, "get_params") and not inspect.isclass(part):
                given = part.get_params(deep=False)
                if added := self._run_params(type(part), given, is_outermost and part is estimator):
                    part.set_params(**added)
                self._record(part)
        return estimator

    def _record(self, estimator: Any) -> Any:
        """Add the estimator to `parts` and return it, after any check of its parameters."""
        if self.checks_values:
            check_values(estimator)
        self.parts.append(estimator)
        return estimator

    def _run_params(
        self, cls: type, given: Mapping[str, Any], is_outermost: bool
    ) -> dict[str, Any]:
        """Return the parameters that the run sets, where the user has not set them."""
        library = library_of(cls)
        added = {}
        if library:
            for names, value in DEFAULTS[library].items():
                if all(given.get(name) is None for name in names):
                    added[names[0]] = value
        may_guess = bool(library) or (self.guesses_seed and is_outermost)
        if name := _seed_argument(cls, given, may_guess):
            added[name] = self.seed
        if self.categorical and library == "xgboost":
            added["enable_categorical"] = True  # Otherwise it refuses categorical columns.
        return added

    def _param(self, name: str, written: Any) -> Any:
        """Build a parameter's value. Class weights get class indices as their keys."""
        with under(name):
            value = self._value(written)
        if weighs_classes(name, value) and self.classes is not None:
            return {index: value.get(code, 1) for index, code in enumerate(self.classes)}
        return value

    def _value(self, written: Any) -> Any:
        """Build a value from the spec, as a copy, so that one fit cannot change it for the next."""
        if isinstance(written, Description):
            return self._build(written, is_outermost=False)
        if isinstance(written, PythonObject):
            return written.unpack()
        if isinstance(written, list):
            return each_converted(written, self._value)
        if isinstance(written, dict):
            built = each_converted(written, self._value)
            return {_as_key(key): item for key, item in built.items()}
        return copy.deepcopy(written)


def takes_cat_features(estimator: Any) -> bool:
    """Return whether the estimator must be told which columns are categorical, as CatBoost must."""
    return "cat_features" in inspect.signature(type(estimator)).parameters


def _as_key(key: object) -> object:
    """Turn a key of digits into an integer, because a spec's keys all arrive as text."""
    return int(key) if isinstance(key, str) and key.isdecimal() else key


def _seed_argument(cls: type, params: Mapping[str, Any], may_guess: bool) -> str | None:
    """Return the name under which a class takes a seed, or None if it takes none or has one.

    With `may_guess`, a class with **kwargs is assumed to take `random_state`, as XGBoost does.
    """
    accepted = inspect.signature(cls).parameters
    if any(params.get(name) is not None for name in (_SEED, *_OTHER_NAMES)):
        return None
    is_splitter = hasattr(cls, "get_n_splits")
    if is_splitter and "shuffle" in accepted and not params.get("shuffle"):
        return None  # A splitter that does not shuffle refuses a seed.
    if _SEED in accepted:
        return _SEED
    for name in _OTHER_NAMES:
        if name in accepted and accepted[name].default is None:
            return name
    return _SEED if may_guess and _takes_any_argument(cls) else None


def is_seed_a_guess(cls: type, params: Mapping[str, Any]) -> bool:
    """Return whether the seed would go into **kwargs, which may be for something else."""
    return _seed_argument(cls, params, True) != _seed_argument(cls, params, False)


def _takes_any_argument(cls: type) -> bool:
    parameters = inspect.signature(cls).parameters.values()
    return any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed NumPy's and Python's global generators within the block, and then restore them."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)

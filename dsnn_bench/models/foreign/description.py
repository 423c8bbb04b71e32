"""How a spec describes an estimator: by its class and `params`, or as a pipeline's `steps`."""

import inspect
from typing import Any

from sklearn.base import BaseEstimator, clone

from dsnn_bench.core.errors import SettingError, refuse_unknown, under
from dsnn_bench.core.importing import PythonObject, is_import_path
from dsnn_bench.core.levels import as_text
from dsnn_bench.core.settings import each_converted
from dsnn_bench.kinds.nested_settings import is_pipeline, nested_settings
from dsnn_bench.models.foreign.libraries import takes_second_class_as_positive, weighs_classes

KEYS = ("estimator", "params", "steps")
PASSTHROUGH = "passthrough"
_MOST_CHARACTERS = 2000


class Description(dict[str, Any]):
    """A dict that describes an estimator, by `estimator` and perhaps `params`, or by `steps`.

    Any other dict in a spec is plain data.
    """


class _Instance(PythonObject):
    """An estimator that a spec from Python holds."""

    def __init__(self, estimator: Any) -> None:
        # Drop what the estimator has already learnt, as that may come from the test folds.
        unfitted = clone(estimator)
        super().__init__(unfitted)
        self.class_params = {
            name: value
            for name, value in unfitted.get_params(deep=True).items()
            if weighs_classes(name, value) or takes_second_class_as_positive(name, value)
        }

    def _show(self, value: Any) -> str:
        if type(value).__repr__ is BaseEstimator.__repr__:
            return str(value.__repr__(N_CHAR_MAX=_MOST_CHARACTERS))
        return repr(value)


def pack(value: object) -> PythonObject:
    """Copy a class, an estimator or any other object that a spec from Python holds."""
    is_estimator = hasattr(value, "get_params") and not inspect.isclass(value)
    try:
        return _Instance(value) if is_estimator else PythonObject(value)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise SettingError(f"cannot copy it for the workers ({problem})") from None


def describe(written: dict[str, Any]) -> Description:
    """Check the keys, and turn the mapping and any nested estimators into `Description`s.

    Lists stay lists, because they may be grid axes.
    """
    refuse_unknown("key", written, KEYS)
    if "steps" in written:
        for key in written.keys() - {"steps"}:
            raise SettingError(f"with `steps`, each step has its own `{key}`", (key,))
        with under("steps"):
            return Description(steps=_steps(written["steps"]))
    description = Description(written)
    if "params" in written:
        with under("params"):
            description["params"] = _params(written["params"])
    source = written.get("estimator", "")
    if not isinstance(source, str | PythonObject):
        problem = f"expected one class such as sklearn.svm.SVC, got {source!r:.60}"
        raise SettingError(problem, ("estimator",))
    if isinstance(source, _Instance) and source.class_params:
        description["params"] = _with_class_params(source, description.get("params"))
    return description


def modules_of(descriptions: list[Description]) -> frozenset[str]:
    """Return the modules that these descriptions refer to, at any depth."""
    modules: set[str] = set()
    for _, value in nested_settings(descriptions):
        if isinstance(value, PythonObject):
            modules |= value.modules
        elif isinstance(value, Description):
            path = value.get("estimator")
            if isinstance(path, str) and is_import_path(path):
                modules.add(path.rpartition(".")[0])
    return frozenset(modules)


def _with_class_params(source: _Instance, params: Any) -> Any:
    """Copy an instance's parameters about classes, such as `class_weight`, into `params`.

    There they are read in the same way as those that a spec gives.
    """
    if isinstance(params, list):
        return [_with_class_params(source, choice) for choice in params]
    from_instance = {
        name: {as_text(key): item for key, item in value.items()} if type(value) is dict else value
        for name, value in source.class_params.items()
    }
    return from_instance | (params or {})


def _params(written: Any) -> Any:
    if isinstance(written, list):
        return each_converted(written, _params)
    if written is None:
        return None
    if not isinstance(written, dict):
        raise SettingError(f"expected a mapping from names to values, got {written!r:.60}")
    return each_converted(written, _value)


def _value(written: Any) -> Any:
    if isinstance(written, _Instance):
        return describe({"estimator": written})
    if isinstance(written, dict) and _describes_an_estimator(written):
        return describe(written)
    return each_converted(written, _value) if isinstance(written, dict | list) else written


def _describes_an_estimator(written: dict[str, Any]) -> bool:
    source = written.get("estimator")
    if isinstance(source, PythonObject) or (isinstance(source, str) and is_import_path(source)):
        return True
    return is_pipeline(written.get("steps"))


def _steps(written: Any) -> Any:
    if not isinstance(written, list) or not written:
        raise SettingError("expected a list of steps, each with its `estimator`")
    return each_converted(written, _step)


def _step(written: Any) -> Any:
    if isinstance(written, list):
        return each_converted(written, _step)
    if written is None or written == PASSTHROUGH:
        return PASSTHROUGH
    if not isinstance(written, dict):
        return describe({"estimator": written})
    description = describe(written)
    if description.keys() <= {"params"}:
        raise SettingError("add the required key 'estimator'")
    return description

"""How a spec describes an estimator: by its class and `params`, or as a pipeline's `steps`."""

import inspect
import sys
from typing import Any

from dsnn_bench.core.errors import SettingError, under, unknown
from dsnn_bench.core.levels import as_text
from dsnn_bench.kinds.nested_settings import is_pipeline, nested_settings
from dsnn_bench.models.foreign.code import Modules
from dsnn_bench.models.foreign.importing import is_import_path
from dsnn_bench.models.foreign.python_object import PythonObject

KEYS = ("estimator", "params", "steps")
PASSTHROUGH = "passthrough"
_MAIN = "__main__."


class Description(dict[str, Any]):
    """A dict that describes an estimator, by `estimator` and perhaps `params`, or by `steps`.

    Any other dict in a spec is plain data.
    """


def describe(written: dict[str, Any]) -> Description:
    """Check the keys, and turn the mapping and any nested estimators into `Description`s.

    Lists stay lists, because they may be grid axes.
    """
    for key in written:
        if key not in KEYS:
            raise SettingError(unknown("key", key, KEYS), (key,))
    if "steps" in written:
        for key in written.keys() - {"steps"}:
            raise SettingError(f"with `steps`, each step has its own `{key}`", (key,))
        with under("steps"):
            return Description(steps=_steps(written["steps"]))
    description = Description(written)
    with under("params"):
        if "params" in written:
            description["params"] = _params(written["params"])
    with under("estimator"):
        if "estimator" in written:
            description["estimator"] = source = _source(written["estimator"])
            if isinstance(source, PythonObject) and source.class_params:
                description["params"] = _with_class_params(source, description.get("params"))
    return description


def modules_of(descriptions: list[Description]) -> Modules:
    """Return the modules that these descriptions refer to, at any depth."""
    named: set[str] = set()
    used: set[str] = set()
    for _, value in nested_settings(descriptions):
        if isinstance(value, PythonObject):
            named |= value.modules.named
            used |= value.modules.used
        elif isinstance(value, Description):
            path = value.get("estimator")
            if isinstance(path, str) and is_import_path(path):
                named.add(path.rpartition(".")[0])
    return Modules(frozenset(named), frozenset(module for module in used if module))


def _source(written: Any) -> str | PythonObject:
    if isinstance(written, PythonObject):
        return written
    if not isinstance(written, str):
        raise SettingError(f"expected one class such as sklearn.svm.SVC, got {written!r:.60}")
    if written.startswith(_MAIN):
        # A worker cannot import a script or a notebook, so the class itself goes to it.
        defined = getattr(sys.modules["__main__"], written.removeprefix(_MAIN), None)
        if inspect.isclass(defined):
            return PythonObject.pack(defined)
    return written


def _with_class_params(source: PythonObject, params: Any) -> Any:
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
        return _each(written, _params)
    if written is None:
        return None
    if not isinstance(written, dict):
        raise SettingError(f"expected a mapping from names to values, got {written!r:.60}")
    return _each(written, _value)


def _value(written: Any) -> Any:
    if isinstance(written, PythonObject) and written.is_estimator:
        return describe({"estimator": written})
    if isinstance(written, dict) and _describes_an_estimator(written):
        return describe(written)
    return _each(written, _value) if isinstance(written, dict | list) else written


def _describes_an_estimator(written: dict[str, Any]) -> bool:
    source = written.get("estimator")
    if isinstance(source, PythonObject) or (isinstance(source, str) and is_import_path(source)):
        return True
    return is_pipeline(written.get("steps"))


def _steps(written: Any) -> Any:
    if not isinstance(written, list) or not written:
        raise SettingError("expected a list of steps, each with its `estimator`")
    return _each(written, _step)


def _step(written: Any) -> Any:
    if isinstance(written, list):
        return _each(written, _step)
    if written is None or written == PASSTHROUGH:
        return PASSTHROUGH
    if not isinstance(written, dict):
        return describe({"estimator": written})
    description = describe(written)
    if description.keys() <= {"params"}:
        raise SettingError("add the required key 'estimator'")
    return description


def _each(written: dict[str, Any] | list[Any], convert: Any) -> Any:
    """Convert each item of a dict or a list. An error's path gets the item's key or index."""
    converted = {}
    for key, item in written.items() if isinstance(written, dict) else enumerate(written):
        with under(str(key)):
            converted[key] = convert(item)
    return converted if isinstance(written, dict) else list(converted.values())

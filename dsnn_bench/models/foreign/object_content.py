"""Hash what a Python object does, so that a rerun can tell whether it has changed.

Hashing a pickle would not work. The pickle of a notebook's class holds a random ID and the cell's
file name and line numbers, and its sets come in an order that differs from process to process.
"""

import copyreg
import dis
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from dsnn_bench.core.fingerprint import fingerprint

_PLAIN = (type(None), bool, int, float, complex, str, bytes)
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__doc__", "__module__", "__firstlineno__", "_abc_impl"),
    *("__slotnames__", "__annotations__", "__annotate_func__", "__annotations_cache__"),
}
"""The attributes that Python adds to a class. They change no behaviour, and some appear only once
the class is used."""
_PICKLE_PROTOCOL = 4


class ObjectContent:
    """The hash of an object and of everything that it refers to.

    Code that a worker would import is hashed by its name only, and its module is recorded.
    """

    def __init__(self, value: object) -> None:
        self.estimator_modules: set[str] = set()
        self.other_modules: set[str] = set()
        self._ancestors: list[int] = []
        # Each object is kept beside its hash, so that no later one can get its ID.
        self._hashed: dict[int, tuple[object, str]] = {}
        self.hash = self._hash(value)

    def _hash(self, value: Any) -> str:
        if type(value) in _PLAIN:
            return fingerprint(value)
        if id(value) in self._ancestors:
            return f"cycle of {len(self._ancestors) - self._ancestors.index(id(value))}"
        if id(value) not in self._hashed:
            self._ancestors.append(id(value))
            self._hashed[id(value)] = value, fingerprint(type(value).__name__, self._parts(value))
            self._ancestors.pop()
        return self._hashed[id(value)][1]

    def _each(self, *values: object) -> list[str]:
        return [self._hash(value) for value in values]

    def _parts(self, value: Any) -> object:
        """Return what identifies a value, with anything that it refers to already hashed."""
        if isinstance(value, ModuleType):
            self.other_modules.add(value.__name__)
            return value.__name__
        if isinstance(value, type | FunctionType) and _is_importable(value):
            is_estimator = hasattr(value, "get_params")
            (self.estimator_modules if is_estimator else self.other_modules).add(value.__module__)
            return value.__module__, value.__qualname__
        if isinstance(value, type):
            members = sorted(item for item in vars(value).items() if item[0] not in _BOOKKEEPING)
            return self._each(value.__name__, value.__bases__, members)
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, CodeType):
            return self._code_parts(value)
        if type(value) in (list, tuple):
            return self._each(*value)
        if type(value) in (set, frozenset):
            return sorted(self._each(*value))
        if type(value) is dict:
            return self._each(*value.items())
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return value
        return self._pickled_parts(value)

    def _function_parts(self, function: FunctionType) -> object:
        names = _global_names(function.__code__)
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        cells = []
        for cell in function.__closure__ or ():
            try:
                cells.append(cell.cell_contents)
            except ValueError:  # The variable has no value yet.
                cells.append(None)
        defaults = function.__defaults__, function.__kwdefaults__
        return self._each(function.__code__, defaults, cells, used, vars(function))

    def _code_parts(self, code: CodeType) -> object:
        steps = dis.get_instructions(code)
        self.other_modules |= {step.argval for step in steps if step.opname == "IMPORT_NAME"}
        arguments = code.co_varnames, code.co_argcount, code.co_kwonlyargcount
        return self._each(
            code.co_code, code.co_exceptiontable, code.co_consts, code.co_names, arguments
        )

    def _pickled_parts(self, value: Any) -> object:
        """Hash what a pickle would hold of the value: how to make it, its state and its items."""
        reducers: Any = {**copyreg.dispatch_table, **cloudpickle.Pickler.dispatch_table}
        reducer = reducers.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(_PICKLE_PROTOCOL)
        if isinstance(reduced, str):  # The name of a compiled or wrapped function.
            self.other_modules.add(getattr(value, "__module__", None) or "builtins")
            return reduced, self._hash(getattr(value, "__wrapped__", None))
        items = [list(iterator or ()) for iterator in reduced[3:5]]
        return self._each(*reduced[:3], *items)


def _is_importable(value: type | FunctionType) -> bool:
    """Return whether a worker would get this very class or function by importing its name."""
    if isinstance(value, type) and value.__module__ == "builtins" and _is_compiled(value):
        return True
    imported: object = None if value.__module__ == "__main__" else sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        imported = getattr(imported, name, None)
    return imported is value


def _is_compiled(kind: type) -> bool:
    """Return whether a class is really built in, as the type of None is.

    A class that `exec` defines also gives `builtins` as its module.
    """
    return "__module__" not in vars(kind) or not isinstance(vars(kind)["__module__"], str)


def _global_names(code: CodeType) -> list[str]:
    """Return the global names that code reads, also in its inner functions and comprehensions."""
    steps = dis.get_instructions(code)
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    inner = (_global_names(const) for const in code.co_consts if isinstance(const, CodeType))
    return sorted(names.union(*inner))

"""Get hold of a user's class or function, whether a spec names it or, in Python, holds it."""

import dis
import hashlib
import importlib
import inspect
import io
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Annotated, Any

import cloudpickle

from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.core.settings import CheckedBy

SCRIPT = "__main__"
"""The name of the module of a running script or notebook."""


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_import_path(text: str) -> bool:
    parts = text.split(".")
    return len(parts) > 1 and all(part.isidentifier() for part in parts)


def may_be_imported(module: str) -> bool:
    """Return whether a spec may import this module.

    The standard library has nothing that a spec needs, and importing a `__main__` runs a program.
    """
    return package_of(module) not in sys.stdlib_module_names and SCRIPT not in module


def find_class(path: str) -> type | None:
    """Import the class that this path names. Return None for a non-class or a forbidden module.

    The caller must check what it gets before calling it.

    >>> find_class("numpy.ndarray").__name__, find_class("numpy.mean")
    ('ndarray', None)
    """
    if not is_import_path(path):
        raise SettingError(f"expected a class's import path, such as sklearn.svm.SVC, got {path!r}")
    found = _find("class", path)
    return found if inspect.isclass(found) else None


def find_function(path: str) -> Any:
    """Import what this path names. Return None if a forbidden module defines it."""
    found = _find("function", path)
    return found if may_be_imported(module_of(found)) else None


def module_of(function: object) -> str:
    """Return the module that defines a function, or the function within a partial."""
    return getattr(getattr(function, "func", function), "__module__", None) or ""


def _find(noun: str, path: str) -> Any:
    module_name, _, name = path.rpartition(".")
    if module_name == SCRIPT:
        raise SettingError(f"a worker cannot import a script; give the {noun} itself, not its name")
    if not may_be_imported(module_name):
        return None
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise SettingError(
            f"cannot import {module_name} ({error}); is it installed? Or put it beside the spec"
        ) from None
    except (Exception, SystemExit) as error:
        problem = f"{type(error).__name__}: {error}"
        raise SettingError(f"cannot import {module_name} ({problem})") from None
    if not hasattr(module, name):
        public = [member for member in dir(module) if not member.startswith("_")]
        raise SettingError(unknown(noun, name, public))
    return getattr(module, name)


@dataclass(frozen=True)
class FolderFinder:
    """An import finder for the modules in one folder, such as those beside a spec.

    `import` asks it last, so that a stray file never hides an installed package.
    """

    folder: Path

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return None if path else PathFinder.find_spec(name, [str(self.folder)])

    def holds_any(self, modules: Iterable[str]) -> bool:
        importlib.invalidate_caches()
        return any(self.find_spec(package_of(module)) for module in modules)


class PythonObject:
    """A pickled copy of an object in a spec that was given from Python.

    The copy is made at once, so that no later change in a notebook reaches a run under way. Its
    hash identifies the object: it covers the code that a script or a notebook defines, and the
    globals that this code reads. Such a class is pickled with a random ID, so its fits are reused
    only until it is defined again.
    """

    def __init__(self, value: object) -> None:
        pickled = io.BytesIO()
        pickler = _RecordingPickler(pickled)
        pickler.dump(value)
        self._pickled = pickled.getvalue()
        self._text = " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", self._show(value)).split())
        self.fingerprint = hashlib.sha256(self._pickled).hexdigest()
        self.modules = frozenset(filter(None, pickler.modules))

    def unpack(self) -> Any:
        """Return a new copy of the object.

        Only a worker may call this. In a notebook's process, it would overwrite the user's class.
        """
        return cloudpickle.loads(self._pickled)

    def _show(self, value: Any) -> str:
        """Return the text by which tables and `run.json` show the object."""
        has_name = inspect.isclass(value) or inspect.isroutine(value)
        return str(value.__name__) if has_name else repr(value)

    def __repr__(self) -> str:
        return self._text


def check_function_source(source: Any) -> str | PythonObject:
    if isinstance(source, PythonObject):
        return source
    if not isinstance(source, str) or not is_import_path(source):
        raise SettingError(f"expected an import path such as my_module.cost, got {source!r:.60}")
    return str(source)


FunctionSource = Annotated[Any, CheckedBy(check_function_source, {"type": "string"})]


class _RecordingPickler(cloudpickle.Pickler):
    """Notes the modules that a pickle needs, as it holds their names and not their code."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, CodeType):
            steps = dis.get_instructions(value)
            self.modules |= {step.argval for step in steps if step.opname == "IMPORT_NAME"}
        elif isinstance(module := getattr(value, "__module__", None), str):
            self.modules.add(module)
        return super().reducer_override(value)

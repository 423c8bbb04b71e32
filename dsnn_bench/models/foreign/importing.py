"""Import the class that a spec names, from an installed package or from beside the spec."""

import importlib
import inspect
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.core.sources import package_of


@dataclass(frozen=True)
class FolderFinder:
    """An import finder for the modules in one folder.

    `import` asks it last, so that a stray file never hides an installed package.
    """

    folder: Path

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return None if path else PathFinder.find_spec(name, [str(self.folder)])

    def holds_any(self, modules: Iterable[str]) -> bool:
        importlib.invalidate_caches()
        return any(self.find_spec(package_of(module)) for module in modules)


def is_import_path(text: str) -> bool:
    parts = text.split(".")
    return len(parts) > 1 and all(part.isidentifier() for part in parts)


def find_class(path: str) -> type | None:
    """Import the class at this path.

    Return None if the path leads to something that a spec must not call, such as a function.
    """
    if not is_import_path(path):
        raise SettingError(f"expected a class's import path, such as sklearn.svm.SVC, got {path!r}")
    module_name, _, name = path.rpartition(".")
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
        classes = [member for member in dir(module) if member[0].isupper()]
        raise SettingError(unknown("class", name, classes))
    target = getattr(module, name)
    return target if inspect.isclass(target) else None


def may_be_imported(module: str) -> bool:
    """Return whether a spec may import this module.

    The standard library has no estimator, and importing a `__main__` would run a program.
    """
    return package_of(module) not in sys.stdlib_module_names and "__main__" not in module

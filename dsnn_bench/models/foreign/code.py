"""Import an `estimator:`, and keep each process on the very code that its fits are cached under."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Literal, Self

from sklearn.base import ClassifierMixin, RegressorMixin

from dsnn_bench.core.errors import InputError, SettingError, unknown
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.models.foreign.sources import (
    Source,
    find_source,
    imports_of,
    package_of,
    sources_of,
)

Role = Literal["classifier", "regressor"]
_MIXINS: dict[Role, type] = {"classifier": ClassifierMixin, "regressor": RegressorMixin}

_imported: dict[str, Source] = {}
"""The user's modules, as they were when this process imported them."""


class _BesideTheSpec:
    """The last finder that `import` asks, so that a stray file never hides an installed package."""

    folder: Path | None = None

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(cls.folder)]) if cls.folder and not path else None

    @classmethod
    def use(cls, folder: Path, estimator: str) -> None:
        """A folder counts only once an estimator comes from it."""
        importlib.invalidate_caches()
        if folder != cls.folder:
            holds_it = PathFinder.find_spec(package_of(estimator), [str(folder)])
            cls.folder = folder if holds_it else None
        if cls.folder and cls not in sys.meta_path:
            sys.meta_path.append(cls)


@dataclass(frozen=True)
class ForeignCode:
    estimator: str
    role: Role
    folder: Path
    """The spec's."""
    version: str
    digests: dict[str, str]
    """Of the user's modules that it needs."""
    libraries: dict[str, str]
    """The versions of the installed packages that those import."""

    @classmethod
    def find(cls, estimator: str, folder: Path, role: Role) -> Self:
        module = estimator.rpartition(".")[0]
        _BesideTheSpec.use(folder := folder.resolve(), estimator)
        _forget_stale(sources_of(module)[0].values() if module else ())
        find_estimator(estimator, role)
        sources, libraries = sources_of(module)  # again, as importing may have extended the path
        _imported.update(sources)
        digests = {name: _digest(source) for name, source in sources.items()}
        versions = {name: _installed_version(name) for name in libraries}
        return cls(estimator, role, folder, _version(module), digests, versions)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.version, self.digests, self.libraries)

    def load(self) -> None:
        """In a worker, which may still hold older code, or be on a machine with other files."""
        _BesideTheSpec.use(self.folder, self.estimator)
        if all(_digest(_imported.get(name)) == digest for name, digest in self.digests.items()):
            problem = self._import_problem()
        else:
            _forget_stale(filter(None, map(find_source, self.digests)))
            problem = self._import_problem()
            _imported.update({name: s for name in self.digests if (s := find_source(name))})
            if odd := [n for n, d in self.digests.items() if _digest(_imported.get(n)) != d]:
                problem = problem or f"its {odd[0]} is missing, or differs from the run's"
        if problem:
            raise InputError(
                f"a worker cannot run this version of {self.estimator}: {problem}. Give every "
                "worker the same code, and run again"
            )

    def _import_problem(self) -> str:
        try:
            find_estimator(self.estimator, self.role)
        except SettingError as error:
            return error.problem
        found = _version(self.estimator)
        return "" if found == self.version else f"it has version {found}, and not {self.version}"


def find_estimator(path: str, role: Role) -> type:
    """Import the class, and refuse anything but one of this role before it is ever called."""
    module_name, _, name = path.rpartition(".")
    if not module_name or not all(part.isidentifier() for part in path.split(".")):
        raise SettingError(f"expected a class such as sklearn.svm.SVC, got {path!r}")
    unfit = SettingError(f"{path} is not a scikit-learn-compatible {role} class")
    if package_of(path) in sys.stdlib_module_names or "__main__" in path:
        raise unfit
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise SettingError(
            f"cannot import {module_name} ({error}); is it installed? Or put it beside the spec"
        ) from None
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise SettingError(f"cannot import {module_name} ({problem})") from None
    if not hasattr(module, name):
        raise SettingError(unknown("class", name, [n for n in dir(module) if n[0].isupper()]))
    found = getattr(module, name)
    if not inspect.isclass(found) or not all(hasattr(found, m) for m in ("fit", "get_params")):
        raise unfit
    if not _has_role(found, name, role):
        others = [other for other in _MIXINS if _has_role(found, name, other)]
        raise (
            SettingError(f"{path} is a {others[0]}, but this task needs a {role}")
            if others
            else unfit
        )
    return found


def _has_role(found: type, name: str, role: Role) -> bool:
    declared = getattr(found, "_estimator_type", None) == role
    return issubclass(found, _MIXINS[role]) or declared or name.endswith(role.title())


def _forget_stale(needed: Iterable[Source]) -> None:
    """Drop each package that is not as its files are now, and those that import it."""
    sources = [*_imported.values(), *needed]
    changed = [source for source in sources if _has_changed(source)]
    stale = {package_of(source.name) for source in changed}
    while stale and (
        importers := {package_of(s.name) for s in sources if imports_of(s) & stale} - stale
    ):
        stale |= importers
    for source in changed:
        # Python would trust its bytecode after an edit of the same size, within the same second.
        with suppress(OSError):
            _bytecode(source).unlink()
    for modules in (sys.modules, _imported):
        for name in [name for name in modules if package_of(name) in stale]:
            del modules[name]


def _has_changed(source: Source) -> bool:
    if source.name in _imported:
        return find_source(source.name) != _imported[source.name]
    # Someone else may have imported it. Its bytecode tells when.
    if (file := getattr(sys.modules.get(source.name), "__file__", None)) and Path(
        file
    ) != source.file:
        return True
    with suppress(OSError):
        is_newer = source.file.stat().st_mtime > _bytecode(source).stat().st_mtime
        return is_newer and not source.is_installed
    return False


def _bytecode(source: Source) -> Path:
    return Path(importlib.util.cache_from_source(source.file))


def _digest(source: Source | None) -> str:
    """Line ends do not count, as Git changes them between systems."""
    return hashlib.sha256(source.content.replace(b"\r\n", b"\n")).hexdigest() if source else ""


def _version(module: str) -> str:
    return str(getattr(sys.modules[package_of(module)], "__version__", "unversioned"))


def _installed_version(package: str) -> str:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return ""

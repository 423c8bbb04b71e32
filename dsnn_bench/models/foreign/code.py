"""Identify the foreign code behind a label, so that its fits are cached under the code that ran."""

import importlib
import importlib.util
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from dsnn_bench.core.errors import InputError, NeedsFreshProcess
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.own_code import PACKAGE
from dsnn_bench.core.sources import (
    Source,
    find_source,
    imports_of,
    installed_version,
    package_of,
    with_parents,
)
from dsnn_bench.models.foreign.importing import FolderFinder, may_be_imported
from dsnn_bench.models.foreign.libraries import is_boosting_library

_IN_EVERY_KEY = {"numpy", "pandas", "scipy", "sklearn"}
"""The packages whose versions are already in the cache key of every fit."""

_imported: dict[str, str] = {}
"""The digests of the foreign modules, as they were when this process imported them."""


class Modules(NamedTuple):
    """The modules that a label's settings refer to."""

    named: frozenset[str] = frozenset()
    """The modules that define its estimators."""
    used: frozenset[str] = frozenset()
    """The modules that the code of a script or a notebook uses."""

    @property
    def are_installed(self) -> bool:
        packages = filter(_is_foreign, map(package_of, self.named | self.used))
        return all(source and source.is_installed for source in map(find_source, packages))


@dataclass(frozen=True)
class ForeignCode:
    """The digests and versions of all the foreign code that a label can reach."""

    modules: Modules
    folder: Path
    """The folder of the spec."""
    digests: dict[str, str]
    """The digest of each reached module that is in an estimator's package, or is not installed."""
    libraries: dict[str, str]
    """The versions of the installed packages that it reaches."""
    uses_our_models: bool

    @classmethod
    def read(cls, modules: Modules, folder: Path) -> Self:
        """Follow the modules' imports by reading their files, without running them.

        A module beside the spec is found only after a call to `look_beside`.
        """
        estimator_packages = set(map(package_of, modules.named))
        digests: dict[str, str] = {}
        libraries: set[str] = set()
        waiting = set().union(*map(with_parents, modules.named | modules.used))
        seen = set()
        while waiting:
            name = waiting.pop()
            seen.add(name)
            package = package_of(name)
            if package in libraries - estimator_packages or not _is_foreign(package):
                continue
            if source := find_source(name):
                if source.is_installed:
                    libraries.add(package)
                if package in estimator_packages or not source.is_installed:
                    digests[name] = source.digest
                    waiting |= _imports_that_count(source) - seen
        versions = {name: installed_version(name) for name in sorted(libraries)}
        return cls(modules, folder, digests, versions, PACKAGE in seen)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.digests, self.libraries)

    def load(self) -> None:
        """Import the code in a worker, and check that it is the code that was hashed.

        The worker may still hold an older version, or be on a machine with other files.
        """
        if self.digests:
            look_beside(self.folder, self.modules)
        if any(_imported.get(name, digest) != digest for name, digest in self.digests.items()):
            raise NeedsFreshProcess
        unread = [name for name in self.digests if name not in _imported]
        _remove_doubtful_bytecode(_sources_of(unread))
        for module in filter(may_be_imported, self.modules.named | self.modules.used):
            with suppress(Exception, SystemExit):  # Building the estimator will name the fault.
                importlib.import_module(module)
        if unread:
            _imported.update({source.name: source.digest for source in _sources_of(unread)})
            self._check()

    def _check(self) -> None:
        actual = _imported | {f"{name} version": installed_version(name) for name in self.libraries}
        wanted = self.digests | {
            f"{name} version": version for name, version in self.libraries.items()
        }
        for name, expected in wanted.items():
            if actual.get(name) != expected:
                raise InputError(
                    f"a worker cannot run this model: its {name} is missing, or differs from the "
                    "run's. Give every worker the same code, and run again"
                )


def look_beside(folder: Path, modules: Modules) -> None:
    """Let this worker import from the spec's folder, if an estimator comes from there."""
    in_use = [finder.folder for finder in sys.meta_path if isinstance(finder, FolderFinder)]
    if in_use and folder not in in_use:
        raise NeedsFreshProcess  # The two folders may have modules of the same name.
    if not in_use and (finder := FolderFinder(folder)).holds_any(modules.named):
        sys.meta_path.append(finder)
    importlib.invalidate_caches()


def _sources_of(modules: Iterable[str]) -> list[Source]:
    """Return the sources of those modules that can be found."""
    return [source for source in map(find_source, modules) if source]


def _imports_that_count(source: Source) -> set[str]:
    """Return a module's imports. For a boosting library, keep only those within its package.

    Such a library imports other packages only for features that we do not use.
    """
    package = package_of(source.name)
    if is_boosting_library(package):
        return {name for name in imports_of(source) if package_of(name) == package}
    return imports_of(source)


def _is_foreign(package: str) -> bool:
    return package not in {PACKAGE, *_IN_EVERY_KEY} and may_be_imported(package)


def _remove_doubtful_bytecode(sources: Iterable[Source]) -> None:
    """Delete cached bytecode that is no newer than its source, unless the module is installed.

    Python would trust it after an edit that keeps the file's size, within the same second.
    """
    for source in sources:
        bytecode = Path(importlib.util.cache_from_source(source.file))
        with suppress(OSError):
            if not source.is_installed and bytecode.stat().st_mtime <= source.file.stat().st_mtime:
                bytecode.unlink()

"""The foreign code behind a label, so that its fits are stored under the very code that ran."""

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

_imported: dict[str, str] = {}
"""The digests of the foreign modules, as they were when this process imported them."""


class Modules(NamedTuple):
    """What a label's settings refer to."""

    named: frozenset[str] = frozenset()
    """Those that define its estimators."""
    used: frozenset[str] = frozenset()
    """Those that the code of a script or a notebook uses."""

    @property
    def are_installed(self) -> bool:
        packages = filter(_is_foreign, map(package_of, self.named | self.used))
        return all(source and source.is_installed for source in map(find_source, packages))


@dataclass(frozen=True)
class ForeignCode:
    modules: Modules
    folder: Path
    """The spec's."""
    digests: dict[str, str]
    """Of the modules that it reaches, in an estimator's own package or not installed."""
    libraries: dict[str, str]
    """The versions of the installed packages that it reaches."""
    uses_our_models: bool

    @classmethod
    def read(cls, modules: Modules, folder: Path) -> Self:
        """From the files alone. A module beside the spec is found only after `look_beside`."""
        own_packages = set(map(package_of, modules.named))
        digests: dict[str, str] = {}
        libraries: set[str] = set()
        waiting, seen = set().union(*map(with_parents, modules.named | modules.used)), set()
        while waiting:
            seen.add(name := waiting.pop())
            package = package_of(name)
            if package in libraries - own_packages or not _is_foreign(package):
                continue
            if source := find_source(name):
                if source.is_installed:
                    libraries.add(package)
                if package in own_packages or not source.is_installed:
                    digests[name] = source.digest
                    waiting |= _imports_that_count(source) - seen
        versions = {name: installed_version(name) for name in sorted(libraries)}
        return cls(modules, folder, digests, versions, PACKAGE in seen)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.digests, self.libraries)

    def load(self) -> None:
        """In a worker, which may still hold older code, or be on a machine with other files."""
        if self.digests:
            look_beside(self.folder, self.modules)
        if any(_imported.get(name, digest) != digest for name, digest in self.digests.items()):
            raise NeedsFreshProcess
        unread = [name for name in self.digests if name not in _imported]
        _remove_doubtful_bytecode(filter(None, map(find_source, unread)))
        for module in filter(may_be_imported, self.modules.named | self.modules.used):
            with suppress(Exception, SystemExit):  # Building the estimator will name the fault.
                importlib.import_module(module)
        if unread:
            _imported.update({s.name: s.digest for s in map(find_source, unread) if s})
            self._check()

    def _check(self) -> None:
        found = _imported | {f"{name} version": installed_version(name) for name in self.libraries}
        wanted = self.digests | {f"{name} version": v for name, v in self.libraries.items()}
        for name, expected in wanted.items():
            if found.get(name) != expected:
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


def _imports_that_count(source: Source) -> set[str]:
    """A boosting library imports other packages only for features that we do not use."""
    package = package_of(source.name)
    if is_boosting_library(package):
        return {name for name in imports_of(source) if package_of(name) == package}
    return imports_of(source)


def _is_foreign(package: str) -> bool:
    return package not in {PACKAGE, *_IN_EVERY_KEY} and may_be_imported(package)


def _remove_doubtful_bytecode(sources: Iterable[Source]) -> None:
    """Python would trust it after an edit of the same size, within the same second."""
    for source in sources:
        bytecode = Path(importlib.util.cache_from_source(source.file))
        with suppress(OSError):
            if not source.is_installed and bytecode.stat().st_mtime <= source.file.stat().st_mtime:
                bytecode.unlink()

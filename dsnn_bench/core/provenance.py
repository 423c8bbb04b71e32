"""Identify the code behind a result, so that a stored fit is reused only by the code that made it.

A package is identified as a whole, by its Python files and any installed version. That holds for
this package, for a library, and for a user's own module or package.
"""

import ast
import functools
import glob
import hashlib
import importlib
import importlib.util
import os
import platform
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import NamedTuple, Self

from dsnn_bench.core.errors import InputError, NeedsFreshProcess
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.importing import FolderFinder, may_be_imported, package_of

OTHER_CODE = "lacks this version of dsnn-bench or of its libraries; install the same ones there"
_ABSENT = "not installed"
_OUR_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "sklearn": "scikit-learn",
    "numba": "numba",
    "kmedoids": "kmedoids",
}
"""The distribution of each package that computes our numbers. `code_fingerprint` covers these."""


@functools.cache
def versions() -> dict[str, str]:
    libraries = {
        name: _installed_version(name) for name in ("dsnn-bench", *_OUR_LIBRARIES.values())
    }
    return {"python": platform.python_version()} | libraries


def changed_libraries(recorded: Mapping[str, str]) -> dict[str, str]:
    """Return the present version of each library of estimators that differs from a recorded one."""
    names = [name for name in recorded if name == "scikit-learn" or name not in versions()]
    present = {name: _installed_version(name) for name in names if re.fullmatch(r"[\w-]+", name)}
    return {name: now for name, now in present.items() if now not in (recorded[name], _ABSENT)}


@functools.cache  # A process goes on running the code that it has, whatever happens to the files.
def code_fingerprint() -> str:
    """Return a hash of this package's code, and of the versions of its libraries and of Python."""
    our_files = _digest([Path(__file__).parents[1]])
    libraries = [versions()[name] for name in _OUR_LIBRARIES.values()]
    return fingerprint(our_files, libraries, sys.version_info[:2])[:16]


class Package(NamedTuple):
    """Identifies a top-level package or module."""

    digest: str
    version: str | None
    """None for the user's own code, which is not installed."""


_imported: dict[str, Package] = {}
"""The foreign packages, as they were when this process imported them."""


@dataclass(frozen=True)
class Code:
    """The code that a label runs: this package, and any foreign packages."""

    modules: frozenset[str]
    """The modules that the label's settings refer to."""
    folder: Path
    """The folder of the spec."""
    ours: str
    packages: dict[str, Package]
    """The foreign packages of those modules, and those that the user's own code imports."""

    @classmethod
    def read(cls, modules: frozenset[str], folder: Path) -> Self:
        """Identify the code of these modules, as this process would find it, without running it."""
        packages = {}
        waiting = list(map(package_of, modules))
        while waiting:
            name = waiting.pop()
            if name in packages or not _is_foreign(name) or not (package := _identify(name)):
                continue
            packages[name] = package
            if package.version is None:
                waiting += map(package_of, _imports(_files_of(name)))
        return cls(modules, folder, code_fingerprint(), packages)

    @classmethod
    def imported(cls, modules: frozenset[str], folder: Path) -> Self:
        """Import these modules, which may be beside the spec, and identify their code.

        Only a worker may call this, as it can be replaced once the user has edited that code.
        """
        _look_beside(folder, modules)
        cls.read(modules, folder).load()
        code = cls.read(modules, folder)  # Importing may have extended the import path.
        code.load()
        return code

    def joined(self, others: Iterable[Self]) -> Self:
        """Return this code together with other code of the same spec."""
        modules, packages = self.modules, self.packages
        for other in others:
            modules, packages = modules | other.modules, packages | other.packages
        return replace(self, modules=modules, packages=packages)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.ours, self.packages)

    @property
    def libraries(self) -> dict[str, str]:
        """The versions of the foreign packages that are installed."""
        return {name: version for name, (_, version) in sorted(self.packages.items()) if version}

    def load(self) -> None:
        """Import the code in a worker, and check that it is the code that was hashed.

        The worker may still hold an older version, or be on a machine with other files.
        """
        if self.ours != code_fingerprint():
            raise InputError(f"a worker {OTHER_CODE}")
        if self.packages:
            _look_beside(self.folder, self.modules)
        if any(_imported.get(name, package) != package for name, package in self.packages.items()):
            raise NeedsFreshProcess
        unread = [name for name in self.packages if name not in _imported]
        for name in unread:
            if not _is_installed(name):
                _remove_doubtful_bytecode(_files_of(name))
        for module in filter(may_be_imported, self.modules):
            with suppress(Exception, SystemExit):  # Building the estimator will name the fault.
                importlib.import_module(module)
        _imported.update({name: package for name in unread if (package := _identify(name))})
        for name in unread:
            if _imported.get(name) != self.packages[name]:
                raise InputError(
                    f"a worker cannot run this model: its {name} is missing, or differs from the "
                    "run's. Give every worker the same code, and run again"
                )


def are_installed(modules: Iterable[str]) -> bool:
    """Return whether all these modules belong to installed libraries, and none to the user."""
    return all(map(_is_installed, filter(_is_foreign, map(package_of, modules))))


def _look_beside(folder: Path, modules: frozenset[str]) -> None:
    """Let this worker import from the spec's folder, if one of the modules is there."""
    in_use = [finder.folder for finder in sys.meta_path if isinstance(finder, FolderFinder)]
    if in_use and folder not in in_use:
        raise NeedsFreshProcess  # The two folders may have modules of the same name.
    if not in_use and (finder := FolderFinder(folder)).holds_any(modules):
        sys.meta_path.append(finder)
    importlib.invalidate_caches()


def _is_foreign(package: str) -> bool:
    return package not in ("dsnn_bench", *_OUR_LIBRARIES) and may_be_imported(package)


def _identify(package: str) -> Package | None:
    """Identify a package as a fresh import would find it, or return None if it would not."""
    if not _locations(package):
        return None
    version = _installed_version(package) if _is_installed(package) else None
    return Package(_digest(_locations(package)), version)


def _locations(package: str) -> list[Path]:
    """Return the folders of a top-level package, or the file of a top-level module."""
    specs = (finder.find_spec(package, None) for finder in sys.meta_path)
    # A module may have come from a folder that its importer added to the path for a while.
    spec = next(filter(None, specs), getattr(sys.modules.get(package), "__spec__", None))
    if spec is None:
        return []
    places = spec.submodule_search_locations or [spec.origin]
    return [Path(place) for place in dict.fromkeys(places) if place]


def _is_installed(package: str) -> bool:
    folders = [location.parent for location in _locations(package)]
    return any(
        folder.name.endswith("-packages") or any(folder.glob("*.dist-info")) for folder in folders
    )


def _installed_version(package: str) -> str:
    """Return the version of the distribution that provides a package, whatever its own name."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    for distribution in _distributions_by_package().get(package, ()):
        return metadata.version(distribution)
    return _ABSENT


_distributions_by_package = functools.cache(metadata.packages_distributions)


def _files_of(package: str) -> list[Path]:
    return [file for location in _locations(package) for file in _python_files(location)]


def _python_files(location: Path) -> list[Path]:
    if location.is_dir():
        # Unlike Path.rglob, this enters linked folders, as an import does.
        names = glob.glob("**/*.py", root_dir=location, recursive=True)  # noqa: PTH207
        files = [location / name for name in names]
    else:
        files = [location]
    return sorted(
        (file for file in files if file.suffix == ".py" and file.is_file()), key=Path.as_posix
    )


def _digest(locations: list[Path]) -> str:
    """Hash the Python files there. Line endings do not count, as Git changes them."""
    digest = hashlib.sha256()
    for location in locations:
        for file in _python_files(location):
            digest.update(os.fsencode(file.relative_to(location).as_posix()))
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _imports(files: list[Path]) -> Iterator[str]:
    """Yield the modules that these files import by their full names, also within functions."""
    for file in files:
        with suppress(SyntaxError, ValueError):  # Importing the module will report the error.
            for node in ast.walk(ast.parse(file.read_bytes())):
                match node:
                    case ast.Import(names=aliases):
                        yield from (alias.name for alias in aliases)
                    case ast.ImportFrom(module=str(module), level=0):
                        yield module
                    case ast.Call(
                        func=ast.Attribute(attr="import_module") | ast.Name(id="import_module"),
                        args=[ast.Constant(value=str(module))],
                    ):
                        yield module


def _remove_doubtful_bytecode(files: list[Path]) -> None:
    """Delete cached bytecode that is no newer than its source.

    Python would trust it after an edit that keeps the file's size, within the same second.
    """
    for file in files:
        bytecode = Path(importlib.util.cache_from_source(file))
        with suppress(OSError):
            if bytecode.stat().st_mtime <= file.stat().st_mtime:
                bytecode.unlink()

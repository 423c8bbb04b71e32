"""Find a module's file, what it imports and a package's version, without running any of them."""

import ast
import functools
import hashlib
import importlib.util
import sys
from contextlib import suppress
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

NOT_INSTALLED = "not installed"


class Source(NamedTuple):
    """A module's name, its file and the content of that file."""

    name: str
    file: Path
    content: bytes

    @property
    def digest(self) -> str:
        """A hash of the content. Line endings do not count, as Git changes them between systems."""
        return hashlib.sha256(self.content.replace(b"\r\n", b"\n")).hexdigest()[:32]

    @property
    def is_installed(self) -> bool:
        """Whether the module belongs to an installed library, and not to a folder of the user's."""
        depth = self.name.count(".") + (self.file.stem == "__init__")
        return _holds_distributions(self.file.parents[depth])


@functools.cache
def _holds_distributions(folder: Path) -> bool:
    return folder.name.endswith("-packages") or any(folder.glob("*.dist-info"))


def package_of(module: str) -> str:
    return module.partition(".")[0]


def with_parents(module: str) -> set[str]:
    """Return a module's name together with the names of all the packages above it."""
    parts = module.split(".")
    return {".".join(parts[:count]) for count in range(1, len(parts) + 1)}


def find_source(name: str) -> Source | None:
    """Return the source that a fresh import would read, or None if that is not a Python file."""
    top, *below = name.split(".")
    spec = None
    for finder in sys.meta_path:
        spec = finder.find_spec(top, None)
        if spec:
            break
    # A module may have come from a folder that its importer added to the path for a while.
    spec = spec or getattr(sys.modules.get(top), "__spec__", None)
    for part in below:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    if spec and spec.origin and (file := Path(spec.origin)).suffix == ".py" and file.is_file():
        return Source(name, file, file.read_bytes())
    return None


@functools.lru_cache(maxsize=1024)
def imports_of(source: Source) -> set[str]:
    """Return the modules that a source imports, also within functions, and their parents.

    A name after `from ... import` may be a module, so it is included.
    """
    package = source.name if source.file.stem == "__init__" else source.name.rpartition(".")[0]
    names: list[str] = []
    with suppress(SyntaxError, ValueError):  # Importing the module will report the error.
        for node in ast.walk(ast.parse(source.content)):
            match node:
                case ast.Import(names=aliases):
                    names += [alias.name for alias in aliases]
                case ast.ImportFrom(module=module, names=aliases, level=level):
                    with suppress(ImportError):
                        base = importlib.util.resolve_name("." * level + (module or ""), package)
                        names += [f"{base}.{alias.name}" for alias in aliases]
                case ast.Call(
                    func=ast.Attribute(attr="import_module") | ast.Name(id="import_module"),
                    args=[ast.Constant(value=str(name))],
                ):
                    names.append(name)
    return {parent for name in names for parent in with_parents(name) if parent}


def distribution_of(package: str) -> str:
    return "scikit-learn" if package == "sklearn" else package


def installed_version(package: str) -> str:
    """Return the version of the distribution that provides a package, whatever its own name."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution_of(package))
    for distribution in _distributions_by_package().get(package, ()):
        return metadata.version(distribution)
    return NOT_INSTALLED


_distributions_by_package = functools.cache(metadata.packages_distributions)

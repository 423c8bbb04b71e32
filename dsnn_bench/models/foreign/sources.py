"""Find a module's file, and the user's modules that it imports, without running any of them."""

import ast
import functools
import importlib.util
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

_VERSIONED = {"dsnn_bench", "sklearn", *sys.stdlib_module_names}
"""Every fit's key has these already."""


class Source(NamedTuple):
    name: str
    file: Path
    content: bytes

    @property
    def is_installed(self) -> bool:
        depth = self.name.count(".") + (self.file.stem == "__init__")
        return _holds_distributions(self.file.parents[depth])


@functools.cache
def _holds_distributions(folder: Path) -> bool:
    return folder.name.endswith("-packages") or any(folder.glob("*.dist-info"))


def package_of(module: str) -> str:
    return module.partition(".")[0]


def find_source(name: str) -> Source | None:
    """What importing it afresh would read. None unless that is a Python file."""
    top, *below = name.split(".")
    if top in _VERSIONED:
        return None
    spec = next(filter(None, (finder.find_spec(top, None) for finder in sys.meta_path)), None)
    for part in below:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    if spec and spec.origin and (file := Path(spec.origin)).suffix == ".py" and file.is_file():
        return Source(name, file, file.read_bytes())
    return None


def sources_of(module: str) -> tuple[dict[str, Source], set[str]]:
    """The modules that it reaches, in its own package or not installed; and the other packages."""
    sources: dict[str, Source] = {}
    libraries: set[str] = set()
    waiting, seen = _with_parents(module), set()
    while waiting:
        seen.add(name := waiting.pop())
        if package_of(name) in libraries or not (source := find_source(name)):
            continue
        if source.is_installed and package_of(name) != package_of(module):
            libraries.add(package_of(name))
        else:
            sources[name] = source
            waiting |= imports_of(source) - seen
    return sources, libraries


@functools.lru_cache(maxsize=1024)
def imports_of(source: Source) -> set[str]:
    """Also those within functions. A name after `from ... import` may be a module, so it counts."""
    package = source.name if source.file.stem == "__init__" else source.name.rpartition(".")[0]
    names: list[str] = []
    with suppress(SyntaxError, ValueError):  # importing it will say so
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
    return {parent for name in names for parent in _with_parents(name) if parent}


def _with_parents(module: str) -> set[str]:
    parts = module.split(".")
    return {".".join(parts[:count]) for count in range(1, len(parts) + 1)}

"""Which code and libraries a result came from."""

import functools
import platform
import sys
from importlib import metadata
from pathlib import Path

from dsnn_bench.core.fingerprint import fingerprint

FIT_CODE = (
    *("core", "table", "similarity", "learning", "models", "diagnostics"),
    *("tasks", "scoring.splits"),
    *("runner.evaluation", "runner.importance", "runner.cache", "runner.provenance"),
)
"""The code that computes and stores a fit. All other code reaches a fit through its key."""

_PACKAGE = Path(__file__).resolve().parents[1]
_LIBRARIES = ("dsnn-bench", "numpy", "scipy", "pandas", "scikit-learn", "kmedoids")


@functools.cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: _version(name) for name in _LIBRARIES}


@functools.cache
def code_fingerprint() -> str:
    """Changes with any line of `FIT_CODE`, and with any library that computes a number."""
    libraries = versions() | {"python": sys.version_info[:2]}
    return fingerprint(source_fingerprint(FIT_CODE), libraries)[:16]


@functools.cache
def source_fingerprint(modules: tuple[str, ...]) -> str:
    """Of these modules and packages of ours."""
    paths = [_PACKAGE.joinpath(*module.split(".")) for module in modules]
    files = [file for path in paths for file in [*path.rglob("*.py")] or [path.with_suffix(".py")]]
    return fingerprint({file.relative_to(_PACKAGE).as_posix(): file.read_bytes() for file in files})


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"

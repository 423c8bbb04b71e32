"""Which code and libraries a result came from."""

import functools
import hashlib
import inspect
import platform
import sys
from importlib import metadata
from pathlib import Path

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.models.external import find_classifier

_PACKAGE = Path(__file__).resolve().parents[1]
_LIBRARIES = ("dsnn-bench", "numpy", "scipy", "pandas", "scikit-learn", "kmedoids")


@functools.cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: _version(name) for name in _LIBRARIES}


@functools.cache
def code_fingerprint() -> str:
    """Changes with any line of this package, and with any library that computes a number."""
    sources = {
        path.relative_to(_PACKAGE).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in _PACKAGE.rglob("*.py")
    }
    return fingerprint(sources, versions() | {"python": sys.version_info[:2]})[:16]


def foreign_code(estimator_path: str | None) -> dict[str, str]:
    """The version of an `estimator:`'s package, and a hash of the files that define the class."""
    if estimator_path is None:
        return {}
    package, digest = estimator_path.split(".")[0], hashlib.sha256()
    for ancestor in find_classifier(estimator_path).__mro__:
        file = Path(getattr(inspect.getmodule(ancestor), "__file__", None) or "")
        digest.update(file.read_bytes() if file.is_file() else b"")
    version = getattr(sys.modules[package], "__version__", "unversioned")
    return {estimator_path: f"{version} ({digest.hexdigest()[:12]})"}


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"

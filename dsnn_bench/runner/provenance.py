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

FIT_CODE = (
    *("core", "table", "similarity", "learning", "models", "diagnostics"),
    *("scoring.splits", "scoring.tasks", "scoring.predictions", "scoring.curves"),
    *("scoring.metrics", "scoring.classification_metrics"),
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

"""Which code and libraries a result came from."""

import functools
import platform
import sys

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.own_code import OwnCode, code_reached_from
from dsnn_bench.core.sources import distribution_of, installed_version

_LIBRARIES = ("dsnn-bench", "numpy", "scipy", "pandas", "sklearn", "numba", "kmedoids")


@functools.cache
def versions() -> dict[str, str]:
    libraries = {distribution_of(name): installed_version(name) for name in _LIBRARIES}
    return {"python": platform.python_version()} | libraries


def shared_code() -> OwnCode:
    """Return the code that computes and stores a fit of any model.

    A model's own code is not included, because it is hashed into the keys of that model's fits.
    """
    return code_reached_from(
        "dsnn_bench.runner.evaluation", "dsnn_bench.runner.cache", "dsnn_bench.tasks.catalogue"
    )


@functools.cache
def code_fingerprint() -> str:
    """Return a hash of the shared code, the versions of its libraries and Python's version."""
    return fingerprint(shared_code(), sys.version_info[:2])[:16]

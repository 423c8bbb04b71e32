"""The part of this package, and the libraries, that some of its modules can reach."""

import functools
import sys
from dataclasses import dataclass

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.sources import (
    find_source,
    imports_of,
    installed_version,
    package_of,
    with_parents,
)

PACKAGE = "dsnn_bench"
OTHER_CODE = "lacks this version of dsnn-bench or of its libraries; install the same ones there"
_COMPUTE_NO_NUMBER = {"cloudpickle", "filelock", "lazy_loader", "pydantic"}

# A process goes on running the code that it has imported, whatever happens to the files.
_source = functools.cache(find_source)
_version = functools.cache(installed_version)


@dataclass(frozen=True)
class OwnCode:
    digests: dict[str, str]
    """By module."""
    libraries: dict[str, str]
    """Versions, by package."""

    @functools.cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.digests, self.libraries)

    def check(self) -> None:
        """In a worker, which may be on another machine."""
        digests = {name: source.digest for name in self.digests if (source := _source(name))}
        libraries = {name: _version(name) for name in self.libraries}
        for expected, found in ((self.digests, digests), (self.libraries, libraries)):
            for name, version in expected.items():
                if found.get(name) != version:
                    raise InputError(f"a worker {OTHER_CODE} (its {name} differs)")


@functools.cache
def code_reached_from(*modules: str) -> OwnCode:
    digests: dict[str, str] = {}
    packages: set[str] = set()
    waiting, seen = set().union(*map(with_parents, modules)), set()
    while waiting:
        seen.add(name := waiting.pop())
        if package_of(name) != PACKAGE:
            packages.add(package_of(name))
        elif source := _source(name):
            digests[name] = source.digest
            waiting |= imports_of(source) - seen
    libraries = packages - sys.stdlib_module_names - _COMPUTE_NO_NUMBER
    return OwnCode(digests, {name: _version(name) for name in sorted(libraries)})

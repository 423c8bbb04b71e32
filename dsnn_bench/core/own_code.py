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
_IRRELEVANT_TO_RESULTS = {"cloudpickle", "filelock", "lazy_loader", "pydantic"}
"""These libraries compute no number, so their versions are left out of the hashes."""

# A process goes on running the code that it has imported, whatever happens to the files.
_source = functools.cache(find_source)
_version = functools.cache(installed_version)


@dataclass(frozen=True)
class OwnCode:
    """Identifies some modules of this package, and the libraries that they import."""

    digests: dict[str, str]
    """The hash of each module's source, by the module's name."""
    libraries: dict[str, str]
    """The version of each library, by its package's name."""

    @functools.cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.digests, self.libraries)

    def check(self) -> None:
        """Raise if this process has other code.

        Workers call this, as they may be on other machines.
        """
        digests = {name: source.digest for name in self.digests if (source := _source(name))}
        libraries = {name: _version(name) for name in self.libraries}
        for expected, actual in ((self.digests, digests), (self.libraries, libraries)):
            for name, version in expected.items():
                if actual.get(name) != version:
                    raise InputError(f"a worker {OTHER_CODE} (its {name} differs)")


@functools.cache
def code_reached_from(*modules: str) -> OwnCode:
    """Follow the imports of these modules through this package, without running any of them."""
    digests: dict[str, str] = {}
    packages: set[str] = set()
    waiting = {name for module in modules for name in with_parents(module)}
    seen: set[str] = set()
    while waiting:
        name = waiting.pop()
        seen.add(name)
        if package_of(name) != PACKAGE:
            packages.add(package_of(name))
        elif source := _source(name):
            digests[name] = source.digest
            waiting |= imports_of(source) - seen
    libraries = packages - sys.stdlib_module_names - _IRRELEVANT_TO_RESULTS
    return OwnCode(digests, {name: _version(name) for name in sorted(libraries)})

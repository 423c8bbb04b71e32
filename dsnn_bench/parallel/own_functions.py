"""A user's metric or similarity. Only workers import it, as they can be replaced after an edit."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.importing import PythonObject, find_function
from dsnn_bench.core.provenance import Code
from dsnn_bench.parallel.worker import Lost, borrowed_worker

T = TypeVar("T")

_loaded: dict[str, Callable[..., Any]] = {}
"""The functions that this worker holds, by their hash."""


@dataclass(frozen=True, eq=False)
class OwnFunction:
    source: str | PythonObject
    """The function's import path or, from Python, a copy of the function."""
    code: Code

    @classmethod
    def find(cls, source: str | PythonObject, folder: Path) -> Self:
        """Identify the function's code, which may be in this folder, and check that it imports."""
        if isinstance(source, str):
            modules = frozenset([source.rpartition(".")[0]])
        else:
            modules = source.modules
        return cls(source, ask_worker(source, _identified, source, modules, folder.resolve()))

    @property
    def digest(self) -> str:
        """A hash of the user's code alone, which an upgrade of this package leaves as it is."""
        return fingerprint(self.source, self.code.packages)[:16]

    def load(self) -> Callable[..., Any]:
        """Return the function. Only a worker may call this, once it has loaded `code`."""
        if (key := fingerprint(self)) not in _loaded:
            source = self.source
            _loaded[key] = find_function(source) if isinstance(source, str) else source.unpack()
        return _loaded[key]

    def in_worker(self, work: Callable[..., T], *arguments: Any) -> T:
        """Return `work(function, *arguments)`, as a worker computes it."""
        if fingerprint(self) in _loaded:  # This process is a worker itself.
            return work(self.load(), *arguments)
        return ask_worker(self.source, _applied, self, work, arguments)


def _identified(source: str | PythonObject, modules: frozenset[str], folder: Path) -> Code:
    code = Code.imported(modules, folder)
    if not callable(OwnFunction(source, code).load()):
        raise SettingError(f"{source} is not a function")
    return code


def _applied(function: OwnFunction, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    function.code.load()
    return work(function.load(), *arguments)


def ask_worker(subject: object, work: Callable[..., T], *arguments: Any) -> T:
    """Return `work(*arguments)` from a worker, where it may run the user's code."""
    with borrowed_worker() as worker:
        (answer,) = worker.steps(_answer_or_error, (work, arguments), [None])
    if isinstance(answer, Lost):
        raise SettingError(f"{subject} crashed the process")
    if isinstance(answer, InputError):
        raise answer
    return answer


def _answer_or_error(work: Callable[..., T], arguments: tuple[Any, ...]) -> list[T | InputError]:
    """Return an error in place of raising it, which would end the process."""
    try:
        return [work(*arguments)]
    except InputError as error:
        return [error]

"""A process that runs calls for this one. Only a process can be stopped in native code."""

import atexit
import math
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeVar

from dsnn_bench.core.errors import NeedsFreshProcess
from dsnn_bench.parallel.guardian import kill_with_descendants
from dsnn_bench.parallel.starting import Process, start_worker

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 0.2


class Lost(Enum):
    """Stands for a result that never came."""

    TIMED_OUT = auto()
    DIED = auto()


class Worker:
    """Its process starts when first needed, and again after it has been lost."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def steps(
        self,
        function: Callable[..., Iterable[T]],
        arguments: Sequence[Any],
        time_limits: Sequence[float | None],
    ) -> list[T | Lost]:
        """What `function(*arguments)` yields, each within its limit, up to the first that is lost.

        The call itself is not timed, so it is the place for work that a process does once.
        """
        request = Path.cwd(), sys.path, pickle.dumps((function, arguments))
        try:
            return self._ask(request, time_limits)
        except NeedsFreshProcess:  # Any error costs the process, so this starts a new one.
            return self._ask(request, time_limits)

    def _ask(self, request: object, time_limits: Sequence[float | None]) -> list[Any]:
        with self._lock:
            if self._is_closed:
                return [Lost.DIED]
            if self._process is None or self._process.poll() is not None:
                self._process, self._connection = start_worker()
        try:
            with suppress(OSError):  # it has died, as the wait will tell
                self._connection.send(request)
            if (begun := self._receive(None)) is Lost.DIED:
                return [begun]
            results = []
            for time_limit in time_limits:
                results.append(self._receive(time_limit))
                if isinstance(results[-1], Lost):
                    break
            return results
        except BaseException:
            self._kill()
            raise

    def run_batch(
        self,
        function: Callable[..., Iterable[T]],
        common: Sequence[Any],
        batch: Sequence[Any],
        time_limit: float | None,
    ) -> list[T | Lost]:
        """`function(*common, batch)` yields a result for each item. A loss costs only that one."""
        results: list[T | Lost] = []
        while rest := batch[len(results) :]:
            results += self.steps(function, (*common, rest), [time_limit] * len(rest))
        return results

    def close(self) -> None:
        """Any thread may call this. What is under way is lost."""
        with self._lock:
            self._is_closed = True
        # One that ended while idle has cleaned up, and another process may have its ID by now.
        if self._is_alive():
            self._kill()

    def _receive(self, time_limit: float | None) -> Any:
        # Counted in waits, and not by the clock, which runs on while the machine is asleep.
        left = time_limit or math.inf
        while not self._connection.poll(min(left, _SECONDS_BETWEEN_LOOKS)):
            if (left := left - _SECONDS_BETWEEN_LOOKS) <= 0:
                self._kill()
                return Lost.TIMED_OUT
            if not (self._is_alive() or self._connection.poll()):  # its children may hold the pipe
                self._kill()
                return Lost.DIED
        try:
            result, error = self._connection.recv()
        except (EOFError, OSError):
            self._kill()
            return Lost.DIED
        if error:
            raise error
        return result

    def _is_alive(self) -> bool:
        with self._lock:
            return bool(self._process and self._process.poll() is None)

    def _kill(self) -> None:
        """With the processes that it started."""
        with self._lock:
            process, self._process = self._process, None
            if process is not None:
                kill_with_descendants(process.pid)
                process.wait()


_idle: dict[int, list[Worker]] = {}
"""By their owner's process ID, as a fork inherits them and must not use them."""


@contextmanager
def borrowed_worker() -> Iterator[Worker]:
    """One that has been used before, if one is free: it has done its importing."""
    idle = _idle.setdefault(os.getpid(), [])
    try:
        worker = idle.pop()
    except IndexError:
        worker = Worker()
    try:
        yield worker
    except BaseException:
        worker.close()
        raise
    idle.append(worker)


def _close_idle_workers() -> None:
    for worker in _idle.get(os.getpid(), []):
        worker.close()


# Handlers run last to first, so this comes before `multiprocessing` waits for its processes.
atexit.register(_close_idle_workers)

"""Run calls in worker processes. Unlike a thread, a process can be stopped in native code."""

import atexit
import math
import os
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from queue import LifoQueue
from typing import Any, Protocol, TypeVar

from joblib import Parallel, delayed

from dsnn_bench.core.errors import NeedsFreshProcess
from dsnn_bench.parallel.guardian import kill_with_descendants
from dsnn_bench.parallel.starting import Process, start_worker

T = TypeVar("T")

_SECONDS_BETWEEN_POLLS = 0.2
Batch = TypeVar("Batch", bound=Sequence[Any])


class Lost(Enum):
    """Stands for a result that never came."""

    TIMED_OUT = auto()
    DIED = auto()
    PAST_DEADLINE = auto()


class Worker:
    """A handle on one worker process, which starts when first needed and again if it is lost."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def steps(
        self,
        function: Callable[..., Iterable[T]],
        arguments: Sequence[Any],
        time_limits: Sequence[float | None],
        deadline: float = math.inf,
    ) -> list[T | Lost]:
        """Run `function(*arguments)` in the worker, and return the values that it yields.

        Each value has its own time limit. If one times out or the process dies, the list ends with
        a `Lost`. The call itself is not timed, so it is the place for work that a process does
        once. At the deadline, which is a value of `time.time`, the worker is stopped in any case.
        """
        request = Path.cwd(), sys.path, pickle.dumps((function, arguments))
        try:
            return self._ask(request, time_limits, deadline)
        except NeedsFreshProcess:  # `_ask` kills the process on any error, so this gets a new one.
            return self._ask(request, time_limits, deadline)

    def _ask(
        self, request: object, time_limits: Sequence[float | None], deadline: float
    ) -> list[Any]:
        """Send a request to the process, starting one if need be, and collect its results."""
        with self._lock:
            if self._is_closed:
                return [Lost.DIED]
            if self._process is None or self._process.poll() is not None:
                self._process, self._connection = start_worker()
        try:
            with suppress(OSError):  # If the process has died, `_receive` will report that.
                self._connection.send(request)
            # The first answer says that the call has begun.
            if isinstance(begun := self._receive(None, deadline), Lost):
                self._kill()
                return [begun]
            results = []
            for time_limit in time_limits:
                results.append(self._receive(time_limit, deadline))
                if isinstance(results[-1], Lost):
                    self._kill()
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
        deadline: float,
    ) -> list[T | Lost]:
        """Run `function(*common, batch)`, which must yield a result for each item of the batch.

        If an item times out or kills the process, only that item is lost. A new process does the
        rest.
        """
        results: list[T | Lost] = []
        while rest := batch[len(results) :]:
            if time.time() >= deadline:
                return results + [Lost.PAST_DEADLINE] * len(rest)
            results += self.steps(function, (*common, rest), [time_limit] * len(rest), deadline)
        return results

    def close(self) -> None:
        """Stop the worker for good, losing any call under way. Any thread may call this."""
        with self._lock:
            self._is_closed = True
        # A process that ended while idle has cleaned up, and another may have its ID by now.
        if self._is_alive():
            self._kill()

    def _receive(self, time_limit: float | None, deadline: float) -> Any:
        """Wait for the next result. If it is late or the process dies, return `Lost`."""
        # The waits are added up, because the clock would run on while the machine is asleep.
        seconds_left = time_limit or math.inf
        while not self._connection.poll(min(seconds_left, _SECONDS_BETWEEN_POLLS)):
            seconds_left -= _SECONDS_BETWEEN_POLLS
            if seconds_left <= 0:
                return Lost.TIMED_OUT
            if time.time() >= deadline:
                return Lost.PAST_DEADLINE
            # A dead worker's children may keep the pipe open, so the process is checked too.
            if not (self._is_alive() or self._connection.poll()):
                return Lost.DIED
        try:
            result, error = self._connection.recv()
        except (EOFError, OSError):
            return Lost.DIED
        if error:
            raise error
        return result

    def _is_alive(self) -> bool:
        with self._lock:
            return bool(self._process and self._process.poll() is None)

    def _kill(self) -> None:
        """Kill the worker process and all the processes that it started."""
        with self._lock:
            process, self._process = self._process, None
            if process is not None:
                kill_with_descendants(process.pid)
                process.wait()


_idle: dict[int, list[Worker]] = {}
"""The idle workers, by their owner's process ID. A fork inherits them and must not use them."""


@contextmanager
def borrowed_worker() -> Iterator[Worker]:
    """Lend a worker, preferring an idle one because it has already done its imports."""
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


@atexit.register
def _close_idle_workers() -> None:
    for worker in _idle.get(os.getpid(), []):
        worker.close()


class Pool(Protocol):
    """Runs batches of calls in parallel, on this machine or on a cluster."""

    @property
    def workers(self) -> int:
        """How many batches run at once."""

    def map(
        self,
        function: Callable[..., Iterable[T]],
        batches: Iterable[Batch],
        *common: Any,
        time_limit: float | None = None,
        deadline: float = math.inf,
    ) -> Generator[tuple[Batch, list[T | Lost]]]:
        """Yield each batch with its results, as the batches finish. See `Worker.run_batch`."""


@dataclass(frozen=True)
class LocalPool:
    """A `Pool` of processes on this machine.

    joblib deals out the batches, and each of its threads feeds one worker process. joblib's own
    processes will not do: one timeout or crash among them aborts every other call.
    """

    workers: int

    def map(
        self,
        function: Callable[..., Iterable[T]],
        batches: Iterable[Batch],
        *common: Any,
        time_limit: float | None = None,
        deadline: float = math.inf,
    ) -> Generator[tuple[Batch, list[T | Lost]]]:
        free: LifoQueue[Worker] = LifoQueue()

        def run(batch: Batch) -> tuple[Batch, list[T | Lost]]:
            worker = free.get()
            try:
                return batch, worker.run_batch(function, common, batch, time_limit, deadline)
            finally:
                free.put(worker)

        parallel = Parallel(
            self.workers, backend="threading", return_as="generator_unordered", batch_size=1
        )
        # Leaving this block early kills the workers, which frees the threads that wait for them.
        with ExitStack() as stack:
            for worker in [stack.enter_context(borrowed_worker()) for _ in range(self.workers)]:
                free.put(worker)
            finished = parallel(delayed(run)(batch) for batch in batches)
            try:
                # `yield from` would close joblib's generator itself, and not quietly.
                for result in finished:  # noqa: UP028
                    yield result
            finally:
                # joblib warns of dropped calls, but a run that was stopped has already said why.
                with warnings.catch_warnings(action="ignore", category=UserWarning):
                    finished.close()

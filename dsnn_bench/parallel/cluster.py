"""Run calls on a Dask cluster. Importing this needs the `cluster` extra."""

import logging
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.provenance import OTHER_CODE, code_fingerprint
from dsnn_bench.parallel.worker import Batch, Lost, T, borrowed_worker

log = logging.getLogger(__name__)

_BATCHES_PER_THREAD = 2
"""While one batch runs, the next is already waiting at the worker."""
_CONNECT_SECONDS = 5
_SECONDS_BETWEEN_COUNTS = 0.5


@dataclass(frozen=True)
class ClusterPool:
    """A `Pool` that runs its batches on the workers of a Dask cluster."""

    client: Client
    address: str

    @property
    def workers(self) -> int:
        return max(1, self._thread_count())

    def map(
        self,
        function: Callable[..., Iterable[T]],
        batches: Iterable[Batch],
        *common: Any,
        time_limit: float | None = None,
        deadline: float = math.inf,
    ) -> Generator[tuple[Batch, list[T | Lost]]]:
        run = partial(_run_batch, function, time_limit, deadline)
        try:
            yield from self._map(run, iter(batches), common)
        except (OSError, RuntimeError) as error:
            raise InputError(
                f"{self.address}: lost the scheduler ({error}). The finished fits are kept; "
                "run again to continue"
            ) from None

    def _map(
        self, run: Callable[..., list[Any]], waiting: Iterator[Batch], common: Sequence[Any]
    ) -> Generator[tuple[Batch, list[Any]]]:
        """Submit a few batches at a time, and yield each with its results as it finishes."""
        under_way: dict[Future[list[Any]], Batch] = {}
        finished: SimpleQueue[Future[list[Any]]] = SimpleQueue()
        sent: list[Future[Any]] = []
        try:
            while True:
                # The common arguments are sent again if they were lost with the workers.
                if not sent or any(argument.cancelled() for argument in sent):
                    self._await_workers()
                    sent = self.client.scatter(list(common), broadcast=True, hash=False)
                # The threads are counted every time, as a job queue may start workers at any time.
                slots = _BATCHES_PER_THREAD * self.workers
                for batch in islice(waiting, max(0, slots - len(under_way))):
                    call = self.client.submit(run, batch, *sent, pure=False)
                    under_way[call] = batch
                    call.add_done_callback(finished.put)
                if not under_way:
                    return
                with suppress(Empty):
                    call = finished.get(timeout=_SECONDS_BETWEEN_COUNTS)
                    batch = under_way.pop(call)
                    yield batch, self._result(call) or [Lost.DIED] * len(batch)
        finally:
            for call in under_way:
                call.release()  # Dask drops the calls that nobody waits for

    def _result(self, call: "Future[T]") -> T | None:
        """Return a call's result, or None if Dask has given up on the call."""
        try:
            return call.result()
        except (KilledWorker, CancelledError):
            return None
        except (InputError, OSError):
            raise
        except Exception:
            self._check_workers()  # A worker that joined late may be unable to read the call.
            raise

    def _thread_count(self) -> int:
        if self.client.status != "running":
            raise OSError("the connection closed")
        return sum(self.client.nthreads().values())

    def _await_workers(self) -> None:
        if not self._thread_count():
            log.warning("%s: waiting for a worker to join", self.address)
            self.client.wait_for_workers(1)
        self._check_workers()

    def _check_workers(self) -> None:
        """Raise `InputError` if a worker has another version of the code.

        A worker that joins later is caught by `Code.load`, which comes before every fit.
        """
        for worker, version in self.client.run(code_fingerprint, on_error="return").items():
            has_just_died = isinstance(version, OSError)
            if version != code_fingerprint() and not has_just_died:
                raise InputError(f"worker {worker} {OTHER_CODE}")


def _run_batch(
    function: Callable[..., Iterable[T]],
    time_limit: float | None,
    deadline: float,
    batch: Batch,
    *common: Any,
) -> list[T | Lost]:
    """Run a batch in a child process of the Dask worker.

    Dask cannot stop a running call, and a crash in its own process would kill the Dask worker.
    """
    with borrowed_worker() as worker:
        return worker.run_batch(function, common, batch, time_limit, deadline)


@contextmanager
def connect(address: str) -> Iterator[ClusterPool]:
    """Connect to the Dask scheduler at `address`, and give a pool of its workers."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, OverflowError) as error:
        raise InputError(
            f"{address}: cannot reach a Dask scheduler ({error}); start one with `dask scheduler`, "
            "and give its address as tcp://HOST:PORT"
        ) from None
    with client:
        yield ClusterPool(client, address)

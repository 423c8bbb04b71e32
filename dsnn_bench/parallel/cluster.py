"""Run calls on a Dask cluster. Importing this needs the `cluster` extra."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from distributed import Client, Future, KilledWorker, as_completed

from dsnn_bench.core.errors import InputError
from dsnn_bench.parallel.pools import T, WorkerLostError

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 5
_CALLS_A_THREAD = 2  # one runs, and the next is already there
_OTHER_CODE = "lacks this version of dsnn-bench or of its libraries; install the same ones there"


@dataclass(frozen=True)
class ClusterPool:
    client: Client
    address: str
    code_version: Callable[[], str]
    """Must give the same on every worker as it does here."""

    def map(self, function: Callable[..., T], items: Iterable[Any], *common: Any) -> Generator[T]:
        try:
            self._await_workers()
            sent = self.client.scatter(list(common), broadcast=True, hash=False)
            yield from self._results(function, iter(items), sent)
        except (KilledWorker, CancelledError) as error:
            raise WorkerLostError from error
        except (OSError, RuntimeError) as error:
            raise InputError(
                f"{self.address}: lost the scheduler ({error}). The finished fits are kept; "
                "run again to continue"
            ) from None

    def _results(
        self, function: Callable[..., T], items: Iterator[Any], common: list[Any]
    ) -> Generator[T]:
        under_way = as_completed(loop=self.client.loop)
        checked = partial(_if_same_code, self.code_version, self.code_version(), function)
        try:
            while True:
                slots = _CALLS_A_THREAD * max(1, sum(self.client.nthreads().values()))
                for item in islice(items, max(0, slots - under_way.count())):
                    under_way.add(self.client.submit(checked, *common, item, pure=False))
                if under_way.is_empty():
                    return
                yield self._result(next(under_way))
        finally:
            under_way.clear()  # Dask drops the calls that nobody waits for

    def _result(self, call: "Future[T]") -> T:
        try:
            return call.result()
        except (KilledWorker, CancelledError, InputError, OSError):
            raise
        except Exception:
            self._check_workers()  # one that joined late may be unable to read the call
            raise

    def _await_workers(self) -> None:
        if self.client.status != "running":
            raise OSError("the connection closed")
        if not self.client.nthreads():
            log.warning("%s: waiting for a worker to join", self.address)
            self.client.wait_for_workers(1)
        self._check_workers()

    def _check_workers(self) -> None:
        for worker, found in self.client.run(self.code_version, on_error="return").items():
            has_just_died = isinstance(found, OSError)
            if found != self.code_version() and not has_just_died:
                raise InputError(f"worker {worker} {_OTHER_CODE}")


def _if_same_code(
    code_version: Callable[[], str], expected: str, function: Callable[..., T], *arguments: Any
) -> T:
    """Every call checks, as a worker may join or be replaced at any time."""
    if code_version() != expected:
        raise InputError(f"a worker {_OTHER_CODE}")
    return function(*arguments)


@contextmanager
def connect(address: str, code_version: Callable[[], str]) -> Iterator[ClusterPool]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, OverflowError) as error:
        raise InputError(
            f"{address}: cannot reach a Dask scheduler ({error}); start one with `dask scheduler`, "
            "and give its address as tcp://HOST:PORT"
        ) from None
    with client:
        yield ClusterPool(client, address, code_version)

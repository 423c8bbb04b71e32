"""Run calls through joblib on a Dask cluster. Importing this needs the `cluster` extra."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import joblib
from distributed import Client
from joblib._dask import DaskDistributedBackend

from dsnn_bench.core.errors import InputError
from dsnn_bench.parallel.pools import Call, WorkerLostError, quietly_closed
from dsnn_bench.runner.provenance import code_fingerprint

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 5


class _Backend(DaskDistributedBackend):
    """joblib's backend waits for ever on a call that Dask has given up. This one reports it."""

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        def report_loss(done: Future[Any]) -> None:
            if error := done.exception():
                callback(error)

        future = super().submit(func, callback)
        future.add_done_callback(report_loss)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            raise WorkerLostError from out
        return super().retrieve_result_callback(out)


class ClusterPool:
    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address

    def run(self, calls: Iterable[Call], common: object = None) -> Generator[Any]:
        try:
            self._await_workers()
            backend = _Backend(client=self._client, scatter=[common])
        except (OSError, RuntimeError) as error:
            raise InputError(
                f"{self._address}: lost the scheduler ({error}). The finished fits are kept; "
                "run again to continue"
            ) from None
        with joblib.parallel_config(backend):
            # Two or more, or joblib would run the calls here when the cluster has one thread.
            slots = max(2, sum(self._client.nthreads().values()))
            backend.effective_n_jobs = lambda n_jobs: slots
            parallel = joblib.Parallel(-1, return_as="generator_unordered", batch_size=1)
        yield from quietly_closed(parallel(calls))

    def _await_workers(self) -> None:
        if self._client.status != "running":
            raise OSError("the connection closed")
        if not self._client.nthreads():
            log.warning("%s: waiting for a worker to join", self._address)
            self._client.wait_for_workers(1)
        found = self._client.run(_worker_code, on_error="ignore")
        if strangers := [worker for worker, code in found.items() if code != code_fingerprint()]:
            raise InputError(
                f"worker {strangers[0]} lacks this version of dsnn-bench or of its libraries; "
                "install the same ones there"
            )


def _make_probe() -> Callable[[], str | None]:
    # A nested function is sent by value, so it also runs where this package is not installed.
    def probe() -> str | None:
        try:
            from dsnn_bench.runner.provenance import code_fingerprint
        except ImportError:
            return None
        return code_fingerprint()

    return probe


_worker_code = _make_probe()


@contextmanager
def connect(address: str) -> Iterator[ClusterPool]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, OverflowError) as error:
        raise InputError(
            f"{address}: cannot reach a Dask scheduler ({error}); start one with `dask scheduler`, "
            "and give its address as tcp://HOST:PORT"
        ) from None
    with client:
        yield ClusterPool(client, address)

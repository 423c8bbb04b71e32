"""Run calls through joblib, in this machine's processes."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Protocol, TypeVar

import joblib

from dsnn_bench.core.errors import InputError

T = TypeVar("T")


class WorkerLostError(Exception):
    """A worker died, and every call that had not come back is given up."""


class Pool(Protocol):
    def map(self, function: Callable[..., T], items: Iterable[Any], *common: Any) -> Generator[T]:
        """`function(*common, item)` for each item, as they finish. Items are taken as needed."""


class LocalPool:
    def __init__(self, jobs: int | None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be at least 1, got {jobs}")
        self._jobs = jobs or joblib.cpu_count()

    def map(self, function: Callable[..., T], items: Iterable[Any], *common: Any) -> Generator[T]:
        with joblib.parallel_config(
            "loky", inner_max_num_threads=1, initializer=_serve, initargs=(os.getpid(),)
        ):
            # No memory-mapping: it would need a writable disk, and tables are small beside fits.
            parallel = joblib.Parallel(
                self._jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None
            )
        # joblib takes the stages that a worker keeps for a leak, and replaces it. No call is lost.
        warnings.filterwarnings("ignore", "A worker stopped while", UserWarning)
        # Closing stops the workers. That calls were cancelled is then no news.
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator", UserWarning)
        try:
            yield from parallel(joblib.delayed(function)(*common, item) for item in items)
        except BrokenProcessPool as error:
            raise WorkerLostError from error


def _serve(parent: int) -> None:
    """In each worker: leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        import psutil

        try:
            while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

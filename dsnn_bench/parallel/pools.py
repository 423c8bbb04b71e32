"""Run calls through joblib, in this machine's processes."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Generator, Iterable
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from typing import Any, Protocol

import joblib
import numpy as np

Call = tuple[Any, tuple[Any, ...], dict[str, Any]]


class WorkerLostError(Exception):
    """A worker died, and joblib gave up every call that had not come back."""


class Pool(Protocol):
    def run(self, calls: Iterable[Call], common: object = None) -> Generator[Any]:
        """Results as they finish. `common` is an argument of every call, worth sending once."""


class LocalPool:
    def __init__(self, jobs: int | None) -> None:
        self._jobs = jobs or joblib.cpu_count()

    def run(self, calls: Iterable[Call], common: object = None) -> Generator[Any]:
        with joblib.parallel_config(
            "loky", inner_max_num_threads=1, initializer=_serve, initargs=(os.getpid(),)
        ):
            # No memory-mapping: it would need a writable disk, and tables are small beside fits.
            parallel = joblib.Parallel(
                self._jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None
            )
        # joblib takes the stages that a worker keeps for a leak, and replaces it. No call is lost.
        warnings.filterwarnings("ignore", "A worker stopped while", UserWarning)
        try:
            yield from quietly_closed(parallel(calls))
        except BrokenProcessPool as error:
            raise WorkerLostError from error


def quietly_closed(results: Generator[Any]) -> Generator[Any]:
    """Closing stops the workers. joblib's warning that calls were cancelled is no news."""
    warnings.filterwarnings("ignore", ".*adjusting the input task iterator", UserWarning)
    with closing(results):
        yield from results


def _serve(parent: int) -> None:
    """In each worker: leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    np.random.seed()  # forks of one server would give an unseeded `estimator:` the same draws

    def watch() -> None:
        import psutil

        try:
            while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

"""Workers that start at once, as forks of a server that has imported everything already.

Importing takes seconds. Started first, the server does so while this process does the same. It
changes how the whole process starts workers, so only the `dsnn-bench` program may use it.
"""

import atexit
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

_PRELOADED = ["dsnn_bench.experiment.evaluation", "numba"]
_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR")


def start_fork_server() -> None:
    """Where forking is unsafe, or the server cannot start, workers import for themselves."""
    if sys.platform != "linux":
        return
    from multiprocessing import forkserver, resource_tracker

    try:
        resource_tracker.ensure_running()
        others = psutil.Process().children()
        forkserver.set_forkserver_preload(_PRELOADED)
        with _inheritance():
            forkserver.ensure_running()
    except OSError:  # it needs a socket in the folder for temporary files
        return
    # After a refused spec or a rerun, it may still be importing, and would hold our pipes open.
    atexit.register(_kill, set(psutil.Process().children()) - set(others))

    from joblib.externals.loky.backend.context import set_start_method

    set_start_method("forkserver", force=True)


@contextmanager
def _inheritance() -> Iterator[None]:
    """What the server starts with: one thread, our own import path, and no ear for Ctrl-C."""
    environment = os.environ.copy()
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_LIMITS})
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(sys.path))
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        os.environ.clear()
        os.environ.update(environment)


def _kill(processes: set[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()

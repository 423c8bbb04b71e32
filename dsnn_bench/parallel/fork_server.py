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

_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1"
    for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
}


def start_fork_server(modules: list[str]) -> None:
    """Where forking is unsafe, or the server cannot start, workers import for themselves."""
    if sys.platform != "linux":
        return
    try:
        server = _start(modules)
    except OSError:  # it needs a socket in the folder for temporary files
        return
    # After a refused spec or a rerun, it may still be importing, and would hold our pipes open.
    atexit.register(_kill, server)

    from joblib.externals.loky.backend.context import set_start_method

    set_start_method("forkserver", force=True)


def _start(modules: list[str]) -> psutil.Process:
    from multiprocessing import forkserver, resource_tracker

    # The tracker frees the semaphores of an interrupted run, and need not say so.
    with _environment(PYTHONSAFEPATH="1", PYTHONWARNINGS="ignore"):
        resource_tracker.ensure_running()
    forkserver.set_forkserver_preload(modules)
    earlier_children = set(psutil.Process().children())
    our_import_path = {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    with _environment(**our_import_path, **_ONE_THREAD), _ctrl_c_held_back():
        forkserver.ensure_running()
    (server,) = set(psutil.Process().children()) - earlier_children
    return server


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = os.environ.copy()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """This process gets it afterwards. A process started meanwhile never does."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _kill(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.kill()

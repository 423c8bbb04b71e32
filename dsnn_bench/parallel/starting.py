"""Start workers' processes, each with one thread: a sum's last digit depends on their number."""

import atexit
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

_ONE_THREAD = {"VECLIB_MAXIMUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"} | {
    f"{library}_NUM_THREADS": "1"
    for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
}

_fork_server: psutil.Process | None = None


def start_process(target: Callable[..., None], *arguments: Any) -> BaseProcess:
    process: BaseProcess
    if _fork_server:
        process = multiprocessing.get_context("forkserver").Process(target=target, args=arguments)
    else:
        # Unlike Python's own, loky's processes do not run the user's script again.
        from joblib.externals.loky.backend.process import LokyProcess

        process = LokyProcess(target=target, args=arguments, env=_ONE_THREAD)
    process.daemon = True  # so that this one does not wait for it at exit
    multiprocessing.current_process().daemon = False  # a Dask worker is one, and could start none
    process.start()
    return process


def start_fork_server(modules: list[str]) -> None:
    """Let workers start at once, as forks of a server that has imported these already.

    Importing takes seconds. Started first, the server does so while this process does the same.
    There is one for the whole process, so only the `dsnn-bench` program may start it. Where forking
    is unsafe, or the server cannot start, workers import for themselves.
    """
    global _fork_server
    if sys.platform != "linux":
        return
    with suppress(OSError):  # it needs a socket in the folder for temporary files
        _fork_server = _start_server(modules)
        # After a refused spec or a rerun, it may still be importing, and would hold our pipes open.
        atexit.register(_kill, _fork_server)


def _start_server(modules: list[str]) -> psutil.Process:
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

"""Start worker processes.

Each is limited to one thread, because the last digit of a sum depends on the number of threads.
"""

import atexit
import functools
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, Protocol

import psutil

from dsnn_bench.parallel import guardian, serving

_ONE_THREAD = {"VECLIB_MAXIMUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"} | {
    f"{library}_NUM_THREADS": "1"
    for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
}

_fork_server: psutil.Process | None = None
_guardian_lock = threading.Lock()


class Process(Protocol):
    """The part of `subprocess.Popen` that a worker needs."""

    @property
    def pid(self) -> int: ...
    def poll(self) -> int | None: ...
    def wait(self) -> object: ...


class _Fork:
    """A worker that the fork server has started."""

    def __init__(self, connection: Connection) -> None:
        context = multiprocessing.get_context("forkserver")
        self._process = context.Process(target=serving.serve, args=(connection,))
        self._process.start()
        assert self._process.pid is not None
        self.pid = self._process.pid

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self) -> None:
        self._process.join()


def start_worker() -> tuple[Process, Connection]:
    """Start a process that serves calls, and return it with the connection to it."""
    ours, theirs = map(_as_connection, socket.socketpair())
    with theirs:
        process: Process = _Fork(theirs) if _fork_server else _spawn(theirs)
    with _guardian_lock, suppress(BrokenPipeError):  # The guardian may have been killed.
        _guardian(os.getpid()).stdin.write(b"%d\n" % process.pid)
    return process, ours


def _as_connection(end: socket.socket) -> Connection:
    end.setblocking(True)
    end.set_inheritable(sys.platform == "win32")
    return Connection(end.detach())


def _spawn(connection: Connection) -> Process:
    """Start a worker as a new interpreter.

    Unlike a process that `multiprocessing` spawns, it does not run the user's script again.
    """
    handle = connection.fileno()
    inherited = {"close_fds": False} if sys.platform == "win32" else {"pass_fds": [handle]}
    return _run_module(serving.__name__, str(handle), stdin=subprocess.DEVNULL, **inherited)


@functools.cache
def _guardian(owner: int) -> Any:
    """Return the guardian of the process with ID `owner`, starting it on first use.

    A fork of this process has workers of its own, and so needs its own guardian.
    """
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return _run_module(guardian.__name__, stdin=subprocess.PIPE, bufsize=0, **silent)


def _run_module(module: str, *arguments: str, **options: Any) -> Process:
    """Run `python -m module`, detached from the terminal so as to survive Ctrl-C and a hang-up."""
    command = [sys.executable, "-m", module, *arguments]
    variables = os.environ | _worker_variables()
    return subprocess.Popen(command, env=variables, start_new_session=True, **options)


def _worker_variables() -> dict[str, str]:
    """Return the environment variables that a worker needs.

    They limit it to one thread, and make it import from where this process does, and not from its
    working folder.
    """
    import_path = os.pathsep.join(map(str, sys.path))
    return _ONE_THREAD | {"PYTHONSAFEPATH": "1", "PYTHONPATH": import_path}


def start_fork_server(modules: list[str]) -> None:
    """Let workers start at once, as forks of a server that has already imported `modules`.

    Importing takes seconds. Started first, the server does so while this process does the same.
    There is one for the whole process, so only the `dsnn-bench` program may start it. Where forking
    is unsafe, or the server cannot start, workers import for themselves.
    """
    global _fork_server
    if sys.platform != "linux":
        return
    with suppress(OSError):  # The server needs a socket in the folder for temporary files.
        _fork_server = _start_server(modules)
        # After a refused spec or a rerun, the server may still be importing when this process
        # exits, and would hold our pipes open.
        atexit.register(_kill, _fork_server)


def _start_server(modules: list[str]) -> psutil.Process:
    from multiprocessing import forkserver, resource_tracker

    # The tracker frees the semaphores of an interrupted run, and need not say so.
    with _environment(PYTHONSAFEPATH="1", PYTHONWARNINGS="ignore"):
        resource_tracker.ensure_running()
    forkserver.set_forkserver_preload(modules)
    earlier_children = set(psutil.Process().children())
    with _environment(**_worker_variables()), _ctrl_c_held_back():
        forkserver.ensure_running()
    (server,) = set(psutil.Process().children()) - earlier_children
    return server


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    """Set these environment variables for the duration of the block."""
    before = os.environ.copy()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Delay Ctrl-C until the block ends. A process started within the block never receives it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _kill(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.kill()

"""Start worker processes, and run the loop in which each answers its parent's calls.

Each is limited to one thread, because the last digit of a sum depends on the number of threads.
"""

import atexit
import functools
import gc
import importlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any

import psutil

from dsnn_bench.parallel import guardian

ONE_THREAD = {"VECLIB_MAXIMUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"} | {
    f"{library}_NUM_THREADS": "1"
    for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
}
_IDLE_SECONDS = 300
"""A worker exits after this long without a call, which gives its memory back."""
_STDIN, _STDOUT, _STDERR = 0, 1, 2
_USUAL_GC_THRESHOLD = 700

_fork_servers: dict[int, Connection] = {}
"""Each fork server, by its owner's process ID. A fork inherits them and must not use them."""
_start_lock = threading.Lock()


class _Fork:
    """A worker that the fork server has started. It is no child of ours, so we cannot wait on it.

    Its exit status is lost, and counts as 0.
    """

    def __init__(self, server: Connection, connection: Connection) -> None:
        send_handle(server, connection.fileno(), None)
        self.pid: int = server.recv()
        self._process = psutil.Process(self.pid)

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self._process.is_running() and self._process.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    def wait(self) -> None:
        while self.poll() is None:
            time.sleep(0.001)


Process = subprocess.Popen[bytes] | _Fork


def start_worker() -> tuple[Process, Connection]:
    """Start a process that serves calls, and return it with the connection to it."""
    ours, theirs = map(_as_connection, socket.socketpair())
    with _start_lock, theirs:
        process = _fork_worker(theirs) or _spawn_worker(theirs)
        with suppress(BrokenPipeError):  # The guardian may have been killed.
            _guardian(os.getpid()).stdin.write(b"%d\n" % process.pid)
    return process, ours


def _as_connection(end: socket.socket) -> Connection:
    end.setblocking(True)
    end.set_inheritable(sys.platform == "win32")
    return Connection(end.detach())


def _fork_worker(connection: Connection) -> Process | None:
    """Start a worker from the fork server. Return None if there is none, or if it has died."""
    if server := _fork_servers.get(os.getpid()):
        with suppress(EOFError, OSError, psutil.NoSuchProcess):
            return _Fork(server, connection)
    return None


def _spawn_worker(connection: Connection) -> Process:
    """Start a worker as a new interpreter.

    Unlike a process that `multiprocessing` spawns, it does not run the user's script again.
    """
    handle = connection.fileno()
    inherited = {"close_fds": False} if sys.platform == "win32" else {"pass_fds": [handle]}
    return _run_module(__name__, str(handle), stdin=subprocess.DEVNULL, **inherited)


@functools.cache
def _guardian(owner: int) -> Any:
    """Return the guardian of the process with ID `owner`, starting it on first use.

    A fork of this process has workers of its own, and so needs its own guardian.
    """
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return _run_module(guardian.__name__, stdin=subprocess.PIPE, bufsize=0, **silent)


def _run_module(module: str, *arguments: str, **options: Any) -> Process:
    """Run `python -m module`, detached from the terminal so as to survive Ctrl-C and a hang-up.

    It imports from where this process does, and not from its working folder.
    """
    command = [sys.executable, "-m", module, *arguments]
    imports = {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    variables = os.environ | ONE_THREAD | imports
    return subprocess.Popen(command, env=variables, start_new_session=True, **options)


def start_fork_server(modules: list[str]) -> None:
    """Let workers start at once, as forks of a server that has already imported `modules`.

    Importing takes seconds. Started first, the server does so while this process does the same.
    The server is itself a fork of this process, which must not yet have loaded NumPy with more than
    one thread. So only the `dsnn-bench` program may start it. Where forking is unsafe, or the
    server cannot start, workers import for themselves.
    """
    if sys.platform != "linux":
        return
    ours, theirs = map(_as_connection, socket.socketpair())
    with theirs, suppress(OSError):
        pid = _fork(lambda: _serve_forks(theirs, modules), closing=ours)
        _fork_servers[os.getpid()] = ours
        # After a refused spec or a rerun, the server may still be importing when this process
        # exits, and would hold our pipes open.
        atexit.register(guardian.kill_with_descendants, pid)


def _fork(work: Callable[[], None], closing: Connection) -> int:
    """Do `work` in a fork that is detached from the terminal, and return the fork's process ID.

    Ctrl-C then does not reach it, and all that it starts is in one process group, which can be
    killed. The fork closes its copy of `closing`, whose other end must see when this process ends.
    """
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        closing.close()
        work()
    finally:
        os._exit(0)  # A fork must never return into its parent's code.


def _serve_forks(requests: Connection, modules: list[str]) -> None:
    """Import `modules`, then fork a worker for each connection that is sent, and answer its ID."""
    os.environ.update(ONE_THREAD)
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for module in modules:
        importlib.import_module(module)
    gc.freeze()  # The objects that a worker inherits stay alive, so need no search for cycles.
    gc.set_threshold(_USUAL_GC_THRESHOLD)  # The program raises it, which fits could not afford.
    while True:
        with Connection(recv_handle(requests)) as connection:
            os.set_inheritable(connection.fileno(), False)
            requests.send(_fork(functools.partial(_serve_calls, connection), closing=requests))
        os.waitpid(-1, os.WNOHANG)  # This clears away a worker that has ended, if there is one.


def _serve_calls(connection: Connection) -> None:
    """Answer calls until the parent closes the connection or sends none for `_IDLE_SECONDS`.

    Each answer is a pair of a result and an error. A call's first answer only says that it has
    begun, unless it holds an error.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    # What a model prints, from Python or from C, must not land among the tables.
    with suppress(OSError):
        os.dup2(_STDERR, _STDOUT)
    sys.stdout = sys.stderr
    try:
        with suppress(EOFError, OSError):
            while connection.poll(_IDLE_SECONDS):
                _answer(connection)
    finally:
        guardian.kill_with_descendants(os.getpid())


def _answer(connection: Connection) -> None:
    """Run one call in the parent's working folder, and send back each value that it yields."""
    folder, sys.path[:], call = connection.recv()
    try:
        os.chdir(folder)
        function, arguments = pickle.loads(call)
        results = function(*arguments)
        connection.send((None, None))
        for result in results:
            connection.send((result, None))
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        connection.send((None, error))


if __name__ == "__main__":
    _serve_calls(Connection(int(sys.argv[1])))

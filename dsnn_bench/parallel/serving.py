"""The main loop of a worker process, which answers its parent's calls."""

import gc
import os
import pickle
import signal
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from dsnn_bench.parallel.guardian import kill_with_descendants

_IDLE_SECONDS = 300
"""A worker exits after this long without a call, which gives its memory back."""
_STDOUT, _STDERR = 1, 2


def serve(connection: Connection) -> None:
    """Answer calls until the parent closes the connection or sends none for `_IDLE_SECONDS`.

    Each answer is a pair of a result and an error. A call's first answer only says that it has
    begun, unless it holds an error.
    """
    _detach()
    gc.freeze()  # The objects that a fork inherits stay alive, so need no search for cycles.
    try:
        with suppress(EOFError, OSError):
            while connection.poll(_IDLE_SECONDS):
                _answer(connection)
    finally:
        kill_with_descendants(os.getpid())


def _detach() -> None:
    """Ignore Ctrl-C, start a process group, and send standard output to standard error."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if sys.platform != "win32" and os.getsid(0) != os.getpid():
        os.setsid()  # All that a model starts is then in one process group, which can be killed.
    # What a model prints, from Python or from C, must not land among the tables.
    with suppress(OSError):
        os.dup2(_STDERR, _STDOUT)
    sys.stdout = sys.stderr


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
    serve(Connection(int(sys.argv[1])))

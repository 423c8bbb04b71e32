"""What a worker's process does: answer its parent's calls, and not outlive it."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing import current_process
from multiprocessing.connection import Connection

import psutil

_IDLE_SECONDS = 300
"""Then it gives its memory back."""


def serve(connection: Connection, parent: int) -> None:
    """Each answer is a result and an error. The first of a call only says that it has begun."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    current_process().daemon = False  # or a model could start no process of its own
    sys.stdout = sys.stderr  # what a model prints must not land among the tables
    gc.freeze()  # what a fork inherits never dies, and need not be searched for cycles
    with suppress(EOFError, OSError):
        while connection.poll(_IDLE_SECONDS):
            folder, sys.path[:], call = connection.recv()
            try:
                os.chdir(folder)
                _answer(connection, call)
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                connection.send((None, error))


def _answer(connection: Connection, call: bytes) -> None:
    function, arguments = pickle.loads(call)
    results = function(*arguments)
    connection.send((None, None))
    for result in results:
        connection.send((result, None))


def _follow(parent: int) -> None:
    try:
        while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        os._exit(1)

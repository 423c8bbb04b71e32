import multiprocessing
import os
import signal
import subprocess
from contextlib import suppress
from multiprocessing import forkserver
from unittest import mock

import pytest
from processes import ENVIRONMENT, ForkedProgram, restore_signals
from support import TESTS


@pytest.fixture(scope="session")
def _warm_server():
    """Starts the server that `ForkedProgram` forks."""
    multiprocessing.set_forkserver_preload(["warm", "processes", "distributed", "pytest"])
    with mock.patch.dict(os.environ, PYTHONPATH=str(TESTS)):
        forkserver.ensure_running()


@pytest.fixture
def start(_warm_server):
    """Starts a program in its own process group, and kills whatever is left at the end.

    It is a fork that has done its imports. A test of the start itself, or of the environment, gives
    a `command`, and gets a new interpreter.
    """
    started = []

    def start_program(*words, module="dsnn_bench", command=None, cwd="."):
        words = list(map(str, words))
        if command is None:
            process = ForkedProgram(module, words, cwd)
        else:
            process = subprocess.Popen(
                [*command, *words],
                cwd=cwd,
                env=ENVIRONMENT,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
                preexec_fn=restore_signals,
            )
        started.append(process)
        return process

    yield start_program
    for process in started:
        process.kill()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    for process in started:
        process.communicate()

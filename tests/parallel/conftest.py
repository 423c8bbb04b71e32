import os
import signal
import subprocess
from contextlib import suppress

import pytest
from processes import ENVIRONMENT
from support import COMMAND


def restore_signals():
    """A command would ignore these signals if pytest was started in the background or by nohup."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def start():
    """Starts a command in its own process group, and kills whatever is left at the end."""
    started = []

    def start_command(*words, command=COMMAND, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        process = subprocess.Popen(
            [*command, *map(str, words)],
            env=ENVIRONMENT,
            text=True,
            start_new_session=True,
            preexec_fn=restore_signals,
            **streams,
        )
        started.append(process)
        return process

    yield start_command
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

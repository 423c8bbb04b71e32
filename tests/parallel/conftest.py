import os
import signal
import subprocess
from contextlib import suppress

import pytest
from processes import ENVIRONMENT
from support import COMMAND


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
            # A test runner started in the background hands down an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **streams,
        )
        started.append(process)
        return process

    yield start_command
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

"""Leave no process behind, however the run ends.

A run that is killed cannot clean up, and a worker that is stuck in native code cannot notice that
its parent has gone. So a small process, the guardian, reads the workers' IDs from a pipe. The pipe
closes when the run ends in any way, and the guardian then kills those that are still there.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil


def kill_with_descendants(pid: int) -> None:
    """Kill a worker and all that it started. The worker may have just died, or be the caller."""
    family = []
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(pid)
        family = worker.children(recursive=True)
        if pid != os.getpid():
            family.append(worker)
    for member in reversed(family):
        with suppress(psutil.NoSuchProcess):
            member.kill()
    # A process whose own parent has died is no descendant, but it is still in the worker's group.
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def guard() -> None:
    """Read workers' process IDs until standard input closes, then kill those that still run."""
    workers = []
    for line in sys.stdin:
        with suppress(psutil.NoSuchProcess):
            workers.append(psutil.Process(int(line)))
    for worker in workers:
        if worker.is_running():  # It is false if another process has the worker's ID by now.
            kill_with_descendants(worker.pid)


if __name__ == "__main__":
    guard()

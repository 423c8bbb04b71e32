"""The cores and memory that this process may use. In a container, they are not the machine's."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import joblib
import psutil

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
"""The folder and file of a control group's memory limit, by controller. The controller is "" in
version 2 of Linux's control groups, and "memory" in version 1."""


def core_count() -> int:
    return int(joblib.cpu_count())


def memory_limit() -> int:
    """Return the bytes of memory that this process and its workers may use together."""
    return int(min([psutil.virtual_memory().total, *_group_limits()]))


def process_memory_limit() -> int:
    """Return the bytes of memory that any one process may use, which `ulimit -v` may lower."""
    limits = [memory_limit()]
    if sys.platform == "linux":
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def free_memory() -> int:
    """Return the bytes of memory that are left for workers."""
    unused = memory_limit() - psutil.Process().memory_info().rss
    return int(min(psutil.virtual_memory().available, unused))


def _group_limits() -> Iterator[int]:
    """Yield the memory limits of this process's control group and of the groups above it.

    Docker, Slurm and systemd set such limits.
    """
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in _LIMIT_FILES:
                folder, file = _LIMIT_FILES[controller]
                innermost = Path(path.lstrip("/"))
                for group in (innermost, *innermost.parents):
                    # The group may not be visible from here, or its file may say "max".
                    with suppress(OSError, ValueError):
                        yield int((_GROUPS / folder / group / file).read_text())

"""The cores and memory that this process may use. In a container, they are not the machine's."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import joblib
import psutil

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
"""By controller, in versions 2 and 1 of Linux's control groups: its folder and file."""


def core_count() -> int:
    return int(joblib.cpu_count())


def memory_limit() -> int:
    """For this process and its workers together."""
    return int(min([psutil.virtual_memory().total, *_group_limits()]))


def process_memory_limit() -> int:
    """For any one of them, which `ulimit -v` may lower."""
    limits = [memory_limit()]
    if sys.platform == "linux":
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def free_memory() -> int:
    """What is left for workers."""
    unused = memory_limit() - psutil.Process().memory_info().rss
    return int(min(psutil.virtual_memory().available, unused))


def _group_limits() -> Iterator[int]:
    """Of this process's control group and those above it, as Docker, Slurm and systemd set them."""
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in _LIMIT_FILES:
                (folder, file), own = _LIMIT_FILES[controller], Path(path.lstrip("/"))
                for group in (own, *own.parents):
                    with suppress(OSError, ValueError):  # not seen from here, or "max"
                        yield int((_GROUPS / folder / group / file).read_text())

"""Compute a stage once for all the fits that need it.

A stage is a pure function marked `@shared`. Inside `sharing()` its result is remembered under a
hash of its arguments; outside, it is a plain call. Callers must not change what it returns.
"""

import functools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from dsnn_bench.core.fingerprint import fingerprint

P = ParamSpec("P")
T = TypeVar("T")


class _Memory(threading.local):
    """One thread's remembered results, each with the seconds that it took to compute."""

    def __init__(self) -> None:
        self.active = False
        self.current: dict[str, tuple[Any, float]] = {}
        self.previous: dict[str, tuple[Any, float]] = {}
        self.seconds_saved = 0.0


_memory = _Memory()


@contextmanager
def sharing() -> Iterator[None]:
    """Share the results of stages within this block, and reuse those of the block before.

    Older results are forgotten, which bounds the memory that is held.
    """
    _memory.previous, _memory.current = _memory.current, {}
    _memory.active = True
    try:
        yield
    finally:
        _memory.active = False
        _memory.previous = {}


def standalone_clock() -> float:
    """Read a clock, in seconds, that counts each shared result as if it had been computed again."""
    return time.perf_counter() + _memory.seconds_saved


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Leave a block's time out of `standalone_clock`.

    This is for work that a process does once, which would count against whichever fit came first.
    """
    started = time.perf_counter()
    try:
        yield
    finally:
        _memory.seconds_saved -= time.perf_counter() - started


def recall(key: object, compute: Callable[[], T]) -> T:
    """Return the result remembered under `key`, or else call `compute` and remember its result."""
    if not _memory.active:
        return compute()
    name = fingerprint(key)
    entry = _memory.current.get(name) or _memory.previous.get(name)
    if entry is None:
        started = standalone_clock()
        entry = (compute(), standalone_clock() - started)
    else:
        _memory.seconds_saved += entry[1]
    _memory.current[name] = entry
    return entry[0]


def shared(stage: Callable[P, T]) -> Callable[P, T]:
    """Mark a pure function as a stage, whose results are reused inside `sharing()`."""

    @functools.wraps(stage)
    def recalled(*args: P.args, **kwargs: P.kwargs) -> T:
        key = (stage.__module__, stage.__qualname__, args, kwargs)
        return recall(key, lambda: stage(*args, **kwargs))

    return recalled

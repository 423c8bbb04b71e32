"""Show progress on stderr: as a bar on a terminal, and otherwise as a line now and then."""

import time
from datetime import timedelta
from typing import Self

from rich import progress
from rich.console import Console

_SECONDS_BETWEEN_LINES = 30


class Progress:
    """A context manager that counts finished steps and shows the time left."""

    def __init__(self, title: str, total: int, unit: str, *, quiet: bool) -> None:
        self._unit = unit
        self._until = 0.0
        self._started = self._last_line = time.monotonic()
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False
        )
        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("elapsed,"),
            progress.TextColumn("{task.fields[left]} left"),
            console=self._console,
            transient=True,
        )
        self._bar.add_task(title, total=total, left="?")
        (self._task,) = self._bar.tasks

    def __enter__(self) -> Self:
        if self._console.is_terminal and not self._console.quiet:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def say(self, line: str) -> None:
        self._console.print(line)

    def skip(self, steps: int) -> None:
        """Lower the total: steps that take no time would spoil the estimate of what is left."""
        self._bar.update(self._task.id, total=(self._task.total or 0) - steps)

    def expect(self, steps: int, until: float) -> None:
        """Raise the total. More steps may follow up to `until`, which is a value of `time.time`."""
        self._until = until
        self.skip(-steps)

    def advance(self, steps: int) -> None:
        task = self._task
        self._bar.advance(task.id, steps)
        left = self._time_left()
        self._bar.update(task.id, left=left)
        if self._console.is_terminal or time.monotonic() < self._last_line + _SECONDS_BETWEEN_LINES:
            return
        self._last_line = time.monotonic()
        self.say(f"{task.description}: {task.completed}/{task.total} {self._unit}, {left} left")

    def _time_left(self) -> str:
        """Estimate the time left from the mean pace so far.

        The recent pace would jump about, as some fits take far longer than others.
        """
        if not (done := self._task.completed):
            return "?"
        seconds_per_step = (time.monotonic() - self._started) / done
        by_pace = seconds_per_step * max(self._task.remaining or 0, 0)
        return str(timedelta(seconds=round(max(by_pace, self._until - time.time()))))

"""Show how far a run has got, on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress
from rich.console import Console

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_bar(
    title: str, fits: int, reused: int, quiet: bool
) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False)
    console.print(f"{title}: {fits} fits to run, {reused} reused")
    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("elapsed,"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console,
        transient=True,
        speed_estimate_period=600,
        disable=not console.is_terminal,
    )
    task = bar.add_task(title, total=fits)
    last_line = time.monotonic()

    def advance(finished: int) -> None:
        nonlocal last_line
        bar.advance(task, finished)
        if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line, state = time.monotonic(), bar.tasks[0]
            left = "?" if state.time_remaining is None else timedelta(seconds=state.time_remaining)
            console.print(f"{title}: {state.completed:.0f}/{fits} fits, {left} left")

    if not console.is_terminal:
        yield advance
        return
    with bar:
        yield advance

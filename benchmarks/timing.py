"""Clocks for calls and for commands."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
BENCH = [str(Path(sys.executable).with_name("dsnn-bench"))]
ROUNDS = int(os.environ.get("ROUNDS", "3"))

Figures = dict[str, float]


def best_seconds(
    sides: Mapping[str, Callable[[], object]], rounds: int = ROUNDS, turns: int = 1
) -> Figures:
    """Each side's mean time in its best round.

    The sides take turns, so that a change in the machine's load falls on all of them. Short calls
    need many turns a round for that.
    """
    best = dict.fromkeys(sides, float("inf"))
    for _ in range(rounds):
        spent = dict.fromkeys(sides, 0.0)
        for name, side in [*sides.items()] * turns:
            started = time.perf_counter()
            side()
            spent[name] += time.perf_counter() - started
        best = {name: min(best[name], spent[name] / turns) for name in sides}
    return best | {"rounds": rounds}


def run(*words: object) -> str:
    return subprocess.check_output(list(map(str, words)), cwd=ROOT, text=True)


def peak_megabytes(*words: object) -> float:
    """The most memory that any one process of the command held, sampled 50 times a second."""
    peak = 0
    with psutil.Popen(list(map(str, words)), cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children()]
                peak = max(peak, *(member.memory_info().rss for member in family))
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return peak / 2**20

"""Time and memory of the weighted SNN on many texts. Each fit has a process to itself."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.random_columns import random_texts
from benchmarks.timing import ROUNDS, Figures, peak_megabytes
from dsnn_bench import WeightedSNNClassifier
from dsnn_bench.core.sharing import standalone_clock

ROWS = (5_000, 50_000)
_WORDS, _VOCABULARY = 50, 30_000


def texts() -> Figures:
    """The best time and the worst memory of the rounds."""
    figures: Figures = {"rounds": ROUNDS}
    for rows in ROWS:
        seconds, megabytes = zip(*(_in_new_process(rows) for _ in range(ROUNDS)), strict=True)
        figures |= {f"{rows}_seconds": min(seconds), f"{rows}_megabytes": max(megabytes)}
    return figures


def _in_new_process(rows: int) -> tuple[float, float]:
    with tempfile.NamedTemporaryFile() as file:
        megabytes = peak_megabytes(sys.executable, "-m", "benchmarks.long_texts", rows, file.name)
        return float(Path(file.name).read_text()), megabytes


def seconds_to_fit(rows: int) -> float:
    """The class is a word in the text, which is wrong in one row of ten."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, rows)
    verdicts = np.where(y ^ (rng.random(rows) < 0.1), " good", " bad")
    frame = pd.DataFrame({"note": random_texts(rng, rows, _WORDS - 1, _VOCABULARY)})
    frame["note"] += verdicts
    with threadpool_limits(1):
        started = standalone_clock()
        WeightedSNNClassifier({"note": "text"}, random_state=0).fit(frame, y)
        return standalone_clock() - started


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(str(seconds_to_fit(int(sys.argv[1]))))

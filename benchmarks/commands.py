"""Benchmarks of whole commands, each in new processes."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.timing import BENCH, Figures, best_seconds, run

THESIS = ["pima", "car", "cmc", "house_votes", "australian"]


def thesis() -> Figures:
    specs = [f"experiments/{name}.yaml" for name in THESIS]
    printed = []
    with tempfile.TemporaryDirectory() as out:
        seconds = best_seconds(
            {
                "ours": partial(
                    run, *BENCH, "run", *specs, "--fresh", "--jobs", 2, "--out", out, "--quiet"
                ),
                "script": lambda: printed.append(
                    run(sys.executable, "benchmarks/plain_script.py", *specs)
                ),
            }
        )
        ours = pd.concat(pd.read_csv(Path(out, name, "summary.csv")) for name in THESIS)
    theirs = pd.Series(float(line.rpartition(",")[2]) for line in printed[0].splitlines())
    return seconds | {"our_accuracy": ours["accuracy"].mean(), "script_accuracy": theirs.mean()}


def jobs() -> Figures:
    with tempfile.TemporaryDirectory() as out:
        command = partial(run, *BENCH, "run", "cmc", "--out", out, "--quiet")
        seconds = best_seconds({str(n): partial(command, "--fresh", "--jobs", n) for n in (1, 2)})
        rerun = best_seconds({"rerun": command})["rerun"]
        timings = json.loads(Path(out, "cmc", "run.json").read_text())["timings"]
    return seconds | {"rerun": rerun, "fits_repeated": timings["computed"]}


def start() -> Figures:
    return best_seconds({"help": partial(run, *BENCH, "--help")}, rounds=3)

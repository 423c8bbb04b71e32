"""Tune and ensemble models on labels that nothing predicts. An honest estimate is 50% there."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.runner.execution import RunOptions, open_executor
from dsnn_bench.runner.run import compute
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import load_experiment
from scripts.stored import ROOT

FILE = ROOT / "results/noise_search.csv"
ROWS, FOLDS, DRAWS, CHANCE = 200, 5, 50, 50.0


class Case(NamedTuple):
    settings: dict[str, Any]
    columns: int
    datasets: int


CASES = {
    "LightGBM's stock space": Case({"model": "lightgbm"}, columns=10, datasets=30),
    "KNN's stock space": Case({"model": "knn"}, columns=10, datasets=50),
    "Linear, on one of 50 columns": Case(
        {"model": "linear", "columns": [[f"x{index}"] for index in range(50)]}, 50, 50
    ),
}


def trial(case: Case, seed: int) -> pd.DataFrame:
    """The summary of one generated dataset, whose two classes are equally common."""
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.normal(size=(ROWS, case.columns))).add_prefix("x")
    spec = {
        "dataset": {"target": "y", "features": dict.fromkeys(features, "numeric")},
        "cv": {"folds": FOLDS, "repeats": 1, "seed": seed},
        "models": {
            "Search": case.settings | {"search": DRAWS},
            "Greedy": {"members": ["Search"], "weights": "greedy"},
        },
    }
    frame = features.assign(y=rng.permutation(ROWS) % 2)
    experiment = load_experiment(Request("noise", data=frame, content=spec))
    with open_executor(RunOptions(quiet=True), "noise", experiment.fit_count) as executor:
        return compute(experiment, executor, Path()).summary.set_index("model")


def rates(case: Case) -> pd.DataFrame:
    trials = pd.concat(trial(case, seed) for seed in range(case.datasets))
    trials["covers"] = 100 * trials.eval("accuracy_low <= @CHANCE <= accuracy_high")
    return trials.groupby("model", sort=False).agg(
        datasets=("covers", "size"),
        mean=("accuracy_corrected", "mean"),
        standard_error=("accuracy_corrected", "sem"),
        median=("accuracy_corrected", "median"),
        covers=("covers", "mean"),
        at_best=("accuracy", "mean"),
    )


if __name__ == "__main__":
    measured = pd.concat({name: rates(case) for name, case in CASES.items()}, names=["case"])
    measured.round(2).to_csv(FILE, lineterminator="\n")

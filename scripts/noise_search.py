"""Tune and ensemble models on labels that nothing predicts. An honest estimate is 50% there."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.results.run_results import Results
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


UNDER_A_BUDGET = "Three stock spaces, under a budget"
_TABLES_UNDER_A_BUDGET, _SECONDS = 100, 10


def on_noise(columns: int, seed: int, keys: dict[str, Any]) -> Results:
    """Run a spec with these keys on a generated dataset, whose two classes are equally common."""
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.normal(size=(ROWS, columns))).add_prefix("x")
    spec = keys | {
        "dataset": {"target": "y", "features": dict.fromkeys(features, "numeric")},
        "cv": {"folds": FOLDS, "repeats": 1, "seed": seed},
    }
    frame = features.assign(y=rng.permutation(ROWS) % 2)
    experiment = load_experiment(Request("noise", data=frame, content=spec))
    with open_executor(RunOptions(quiet=True), "noise", experiment.fit_count) as executor:
        return compute(experiment.for_scores_only(), executor, Path())


def trial(case: Case, seed: int) -> pd.DataFrame:
    models = {
        "Search": case.settings | {"search": DRAWS},
        "Greedy": {"members": ["Search"], "weights": "greedy"},
    }
    return on_noise(case.columns, seed, {"models": models}).summary


def trial_under_a_budget(seed: int) -> pd.DataFrame:
    """Return the ensemble's estimate, and the one that the report opens with."""
    searches = {name: {"search": 100} for name in ("LightGBM", "KNN", "Linear")}
    models = searches | {"Stacked": {"members": list(searches), "weights": "stacked"}}
    results = on_noise(10, seed, {"budget": _SECONDS, "models": models})
    estimate, low, high = results.assessment.best_of_labels or ()
    headline = {
        "model": "The headline",
        "accuracy_corrected": estimate,
        "accuracy_low": low,
        "accuracy_high": high,
        "accuracy": results.summary["accuracy"].max(),
    }
    return pd.concat([pd.DataFrame([headline]), results.summary.tail(1)])


def rates(summaries: Iterable[pd.DataFrame]) -> pd.DataFrame:
    trials = pd.concat(summaries, ignore_index=True)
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
    measured = {
        name: rates(trial(case, seed) for seed in range(case.datasets))
        for name, case in CASES.items()
    }
    measured[UNDER_A_BUDGET] = rates(map(trial_under_a_budget, range(_TABLES_UNDER_A_BUDGET)))
    pd.concat(measured, names=["case"]).round(2).to_csv(FILE, lineterminator="\n")

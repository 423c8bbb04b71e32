"""Measure thresholds and calibration intervals on generated data, against 50,000 new rows."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

from dsnn_bench.parallel.progress import Progress
from dsnn_bench.results.run_results import Results
from dsnn_bench.runner.execution import Executor, RunOptions
from dsnn_bench.runner.run import compute
from dsnn_bench.scoring.intervals import with_interval
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.spec.experiment import Experiment, Request
from dsnn_bench.spec.loading import load_experiment
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions
from scripts.stored import ROOT

FILE = ROOT / "results/decision_rates.csv"
GOAL, NEW_ROWS, DATASETS = 90, 50_000, 300
CALIBRATION = ["calibration_slope", "calibration_intercept", "observed_expected"]
_FIRST_SEED = 2000
"""Lower seeds served to choose the method of the intervals, so they cannot test it."""
_EFFECTS = np.array([1.0, 0.7, 0.5, 0.3, 0, 0])
_INTERCEPT = -2.8
"""With those effects, about one row in ten is positive."""


class Case(NamedTuple):
    settings: dict[str, Any]
    rows: int
    folds: int = 5
    repeats: int = 1


CASES = {
    "Logistic, 400 rows": Case({"model": "linear"}, 400),
    "Logistic, 1,500 rows": Case({"model": "linear"}, 1500),
    "Logistic, 400 rows, 2 × 8 folds": Case({"model": "linear"}, 400, folds=8, repeats=2),
    "Logistic with a grid, 400 rows": Case({"model": "linear", "C": [0.1, 1, 10]}, 400),
    "Random forest, 400 rows": Case({"model": "rf", "trees": 50, "min_leaf": 10}, 400),
}


class ThisProcess:
    """The trials run side by side, so the fits of one trial need no workers."""

    workers = 1

    def map(self, function: Any, batches: Any, *common: Any, **limits: Any) -> Any:
        return ((batch, list(function(*common, batch))) for batch in batches)


def sample(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    features = pd.DataFrame(rng.normal(size=(rows, len(_EFFECTS)))).add_prefix("x")
    y = rng.random(rows) < special.expit(_INTERCEPT + features.to_numpy() @ _EFFECTS)
    return features.assign(half=rng.choice(["a", "b"], rows), y=y.astype(int))


def trial(case: Case, seed: int) -> dict[str, float]:
    """The truth is what the model that `fit` would save gets on new rows."""
    rng = np.random.default_rng(seed)
    training, new = sample(case.rows, rng), sample(NEW_ROWS, rng)
    spec = {
        "dataset": {"target": {"column": "y", "positive": 1}, "ignore": ["half"]},
        "cv": {"folds": case.folds, "repeats": case.repeats, "seed": seed},
        "metrics": ["roc_auc", "sensitivity", "specificity", *CALIBRATION],
        "threshold": {"sensitivity": GOAL},
        "subgroups": ["half"],
        "models": {"Model": case.settings},
    }
    experiment = load_experiment(Request("decisions", data=training, content=spec))
    executor = Executor(RunOptions(), ThisProcess(), Progress("", 0, "fits", quiet=True))
    results = compute(experiment.for_scores_only(), executor, Path())
    row = results.summary.iloc[0]
    on_new, other_threshold = _final_model(experiment, results, new)
    truth = {
        name: METRICS[name].of(on_new.at_threshold(row["threshold"])) for name in spec["metrics"]
    }

    measured = {
        "sensitivity": truth["sensitivity"],
        "specificity": METRICS["specificity"].of(on_new.at_threshold(other_threshold)),
    }
    for name in ("sensitivity", "specificity", *CALIBRATION):
        measured[f"{name}_covers"] = 100 * (
            row[f"{name}_low"] <= truth[name] <= row[f"{name}_high"]
        )
    slope = METRICS["calibration_slope"]
    _, low, high = with_interval(on_new.take(np.arange(case.rows)), slope, seed)
    measured["test_slope_covers"] = 100 * (low <= truth[slope.name] <= high)
    # The two halves are alike, so the truth for either is that for all rows.
    if not (half := results.subgroups.iloc[0])["too_small"]:
        covers = half["roc_auc_low"] <= truth["roc_auc"] <= half["roc_auc_high"]
        measured["subgroup_auc_covers"] = 100 * covers
    return measured


def _final_model(
    experiment: Experiment, results: Results, new: pd.DataFrame
) -> tuple[Predictions, float]:
    """Its predictions of the new rows, and the threshold that it would get for a specificity."""
    (grid,), dataset, run = experiment.grids, experiment.dataset, results.out_of_fold()
    best = results.assessment.models[0].chosen[0]
    model = experiment.estimator(grid, grid.points[best], random_state=0)
    model.fit(dataset.frame, dataset.y)
    folds = run.labels[0].points[best].outer
    threshold = Threshold("specificity", GOAL).choose_on_all(folds, run.repeats)
    return dataset.task.predict(model, new, Outcomes(new["y"].to_numpy())), threshold


def rates(case: Case) -> dict[str, float]:
    seeds = range(_FIRST_SEED, _FIRST_SEED + DATASETS)
    trials = pd.DataFrame(Parallel(n_jobs=-1)(delayed(trial)(case, seed) for seed in seeds))
    measured = {"datasets": DATASETS} | trials.mean().to_dict()
    for goal in ("sensitivity", "specificity"):
        measured[f"{goal}_standard_error"] = trials[goal].sem()
        for name, share in {"5th": 0.05, "median": 0.5, "95th": 0.95}.items():
            measured[f"{goal}_{name}"] = trials[goal].quantile(share)
    return measured


if __name__ == "__main__":
    table = pd.DataFrame([{"case": name} | rates(case) for name, case in CASES.items()])
    table.round(2).to_csv(FILE, index=False, lineterminator="\n")

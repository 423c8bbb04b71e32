"""Measure weighted estimates and risks by a horizon on generated data, against their population."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

from dsnn_bench.core.arrays import Floats
from dsnn_bench.parallel.progress import Progress
from dsnn_bench.runner.evaluation import train
from dsnn_bench.runner.execution import Executor, RunOptions
from dsnn_bench.runner.plan import plan_final_fit
from dsnn_bench.runner.run import compute
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import load_experiment
from dsnn_bench.tasks.outcomes import Outcomes
from scripts.decision_rates import ThisProcess
from scripts.stored import ROOT

FILE = ROOT / "results/weighted_rates.csv"
DATASETS, ROWS, POPULATION = 300, 600, 50_000
HORIZON = 5
_EFFECTS = np.array([1.0, 0.7, 0.5, 0])
_OF_CLASSES = ["roc_auc", "log_loss", "brier", "accuracy", "sensitivity", "precision"]


class Draw(NamedTuple):
    """A population with its true targets, and the sample that a study would have of it."""

    population: pd.DataFrame
    y: np.ndarray
    sample: pd.DataFrame
    dataset: dict[str, Any]
    ignoring: tuple[pd.DataFrame, dict[str, Any]]
    """The sample and the `dataset` of a study that ignores the weights or the censoring."""


def _features(rng: np.random.Generator) -> tuple[pd.DataFrame, Floats]:
    features = pd.DataFrame(rng.normal(size=(POPULATION, len(_EFFECTS)))).add_prefix("x")
    return features, features.to_numpy() @ _EFFECTS


def _unequally(features: pd.DataFrame, y: Any, chances: Floats, rng: Any, target: Any) -> Draw:
    chances = chances * ROWS / chances.sum()
    sample = features.assign(y=y, w=1 / chances)[rng.random(POPULATION) < chances]
    plain = {"target": target}
    return Draw(features, y, sample, plain | {"weights": "w"}, (sample.drop(columns="w"), plain))


def case_control(rng: np.random.Generator) -> Draw:
    features, signal = _features(rng)
    y = (rng.random(POPULATION) < special.expit(signal - 2.2)).astype(int)
    return _unequally(features, y, np.where(y, 6.0, 1.0), rng, {"column": "y", "positive": 1})


def survey(rng: np.random.Generator) -> Draw:
    features, signal = _features(rng)
    y = (rng.random(POPULATION) < special.expit(signal - 1)).astype(int)
    chances = np.exp(0.6 * features["x0"].to_numpy() + 0.5 * y)
    return _unequally(features, y, chances, rng, {"column": "y", "positive": 1})


def survey_of_a_number(rng: np.random.Generator) -> Draw:
    features, signal = _features(rng)
    is_noisy = rng.random(POPULATION) < 0.2
    y = signal + rng.normal(size=POPULATION) * np.where(is_noisy, 2.5, 1)
    target = {"column": "y", "task": "regression"}
    return _unequally(features, y, np.where(is_noisy, 5.0, 1.0), rng, target)


def censored(rng: np.random.Generator) -> Draw:
    """About 40% of the rows are censored before the horizon."""
    features, signal = _features(rng)
    events, losses = rng.exponential(14 / np.exp(signal)), rng.exponential(7, POPULATION)
    y = (events <= HORIZON).astype(int)
    sample = features.assign(years=np.minimum(events, losses), y=(events < losses) * 1)[:ROWS]
    is_known = (losses >= np.minimum(events, HORIZON))[:ROWS]
    complete = features.assign(y=y)[:ROWS][is_known], {"target": {"column": "y", "positive": 1}}
    target = {"time": "years", "event": "y", "horizon": HORIZON}
    return Draw(features, y, sample, {"target": target}, complete)


CASES: dict[str, Callable[[np.random.Generator], Draw]] = {
    "Cases sampled six times as often": case_control,
    "A survey, sampled by a feature and the class": survey,
    "A number, its noisy rows sampled five times as often": survey_of_a_number,
    "A risk by a horizon, 40% censored": censored,
}


def trial(case: str, seed: int) -> list[dict[str, Any]]:
    """The truth is what the model that `fit` would save gets on the whole population."""
    draw, found = CASES[case](np.random.default_rng(seed)), []
    metrics = _OF_CLASSES if draw.y.dtype.kind == "i" else ["rmse", "mae", "r2"]
    studies = {"weighted": (draw.sample, draw.dataset), "ignoring": draw.ignoring}
    for study, (sample, dataset) in studies.items():
        spec = {
            "dataset": dataset,
            "cv": {"seed": seed},
            "metrics": metrics,
            "models": {"Linear": {}},
        }
        experiment = load_experiment(Request("weighted", data=sample, content=spec))
        executor = Executor(RunOptions(), ThisProcess(), Progress("", 0, "fits", quiet=True))
        row = compute(experiment.for_scores_only(), executor, Path()).summary.iloc[0]
        (fit,) = plan_final_fit(experiment, "none", "Linear", 0).all_fits
        model = train(experiment.dataset, experiment.dataset.frame, fit)
        on_all = experiment.task.predict(model, draw.population, Outcomes(draw.y))
        for name in metrics:
            truth = experiment.task.metric(name).of(on_all)
            covers = row[f"{name}_low"] <= truth <= row[f"{name}_high"]
            figures = {
                "estimate": row[f"{name}_corrected"],
                "truth": truth,
                "coverage": 100 * covers,
            }
            found.append({"case": case, "metric": name, "study": study} | figures)
        if experiment.task.classes:
            figures = {
                "estimate": 100 * on_all.positive_scores.mean(),
                "truth": 100 * draw.y.mean(),
            }
            found.append({"case": case, "metric": "mean risk", "study": study} | figures)
    return found


if __name__ == "__main__":
    trials = Parallel(-1)(delayed(trial)(case, seed) for case in CASES for seed in range(DATASETS))
    table = pd.DataFrame([row for rows in trials for row in rows])
    table["error"] = table["estimate"] - table["truth"]
    by_cell = table.groupby(["case", "metric", "study"], sort=False)
    means = (
        by_cell[["truth", "estimate", "coverage"]].mean().assign(error_sd=by_cell["error"].std())
    )
    means.round(4).to_csv(FILE, lineterminator="\n")

"""How often our intervals miss, and our tests cry wolf, on generated data with a known truth.

The splits, selection, bootstrap and tests are the product's. The models are linear discriminants,
whose true scores on Gaussian classes have a closed form. Models A and B each see five columns of
their own that tell equally much, so neither is the better one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import special

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.scoring.bootstrap import with_interval
from dsnn_bench.scoring.out_of_fold import PointPredictions, Rows, RunPredictions
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.significance import LEVEL, corrected_t_test, uncounted_repeats
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import load_experiment
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.predictions import Predictions
from scripts.stored import ROOT

FILE = ROOT / "results/error_rates.csv"
SEEDS = range(1000, 2000)
ROWS, PREVALENCE = 400, 0.3
SHIFT = np.tile([0.9, 0.5, 0.3, 0.0, 0.0], 2)
GRIDS = [[slice(first, first + count) for count in (1, 3, 5)] for first in (0, 5)]
DESIGNS: dict[str, tuple[int, dict[str, Any]]] = {
    "Independent rows": (1, {}),
    "Groups, with cv.group": (5, {"group": "patient"}),
    "Groups, with cv.group and 5 repeats": (5, {"group": "patient", "repeats": 5}),
    "cv.order": (1, {"order": "patient"}),
    "Control: groups, without cv.group": (5, {}),
}
"""The rows that one patient has, and the spec's `cv`."""


class Sample(NamedTuple):
    X: Floats
    y: Array
    patients: Ints

    @classmethod
    def draw(cls, visits: int, rng: np.random.Generator) -> Self:
        """A patient has one class, and half of each column's variance."""
        patients = np.arange(ROWS) // visits
        y = (rng.random(ROWS) < PREVALENCE)[patients].astype(int)
        of_patient, of_visit = rng.normal(0, 0.5**0.5, (2, ROWS, len(SHIFT)))
        return cls(np.outer(y, SHIFT) + of_patient[patients] + of_visit, y, patients)


class Discriminant(NamedTuple):
    weights: Floats
    threshold: float

    @classmethod
    def fit(cls, X: Floats, y: Ints, columns: slice) -> Self:
        well, ill, weights = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0), np.zeros(X.shape[1])
        weights[columns] = (ill - well)[columns]
        return cls(weights, weights @ (ill + well) / 2 - special.logit(y.mean()))

    def predict(self, X: Floats, truth: Ints) -> Predictions:
        margin = X @ self.weights - self.threshold
        return Predictions(truth, (margin > 0).astype(int), np.c_[-margin, margin], positive=1)

    def true_scores(self) -> dict[str, float]:
        shift, cut = np.array([self.weights @ SHIFT, self.threshold]) / np.linalg.norm(self.weights)
        sensitivity, specificity, auc = 100 * special.ndtr([shift - cut, cut, shift / 2**0.5])
        accuracy = PREVALENCE * sensitivity + (1 - PREVALENCE) * specificity
        return {"accuracy": accuracy, "roc_auc": auc, "sensitivity": sensitivity}


class Problem(NamedTuple):
    target: dict[str, Any]
    """As in a spec."""
    metrics: tuple[str, ...]
    draw: Callable[[int, np.random.Generator], Sample]
    fit: Callable[[Floats, Array, slice], Any]


CLASSES = Problem(
    {"positive": 1}, ("accuracy", "roc_auc", "sensitivity"), Sample.draw, Discriminant.fit
)


def trial(problem: Problem, design: str, seed: int) -> list[dict[str, Any]]:
    """The truth is the score of A's chosen grid point, trained on all rows."""
    (visits, cv), rng = DESIGNS[design], np.random.default_rng(seed)
    (X, y, patients), later = problem.draw(visits, rng), problem.draw(visits, rng)
    run = _without_fits(problem, y, patients, cv | {"seed": seed})
    first, second = ([_cross_validate(problem, run, X, own) for own in grid] for grid in GRIDS)
    share = sum(len(s.test) for s in run.splits) / sum(len(s.train) for s in run.splits)
    repeats, found = run.splits[-1].repeat + 1, []
    groups = None if run.rows.groups is None else len(np.unique(run.rows.groups))
    for name in problem.metrics:
        scorer, metric = Scorer(run, [name], seed), METRICS[name]
        best, rival = scorer.select(first).best, scorer.select(second).best
        final = problem.fit(X, y, GRIDS[0][best])
        truth, corrected = final.true_scores()[name], scorer.corrected(first, metric)[-1]
        tested = with_interval(final.predict(later.X, later.y), metric, run.rows.groups, seed)
        a, b = (scorer.fold_scores(p.outer, metric) for p in (first[best], second[rival]))
        uncounted = uncounted_repeats(metric, len(a) // repeats, repeats, groups)
        _, p = corrected_t_test((a - b)[~np.isnan(a)], share, uncounted)
        found.append(
            {
                "design": design,
                "metric": name,
                "covers": corrected.low <= truth <= corrected.high,
                "covers_on_test_file": tested.low <= truth <= tested.high,
                "called_different": p < LEVEL and not scorer.pools(metric),
            }
        )
    return found


def _without_fits(problem: Problem, y: Array, patients: Ints, cv: dict[str, Any]) -> RunPredictions:
    dataset = {"target": {"column": "y"} | problem.target, "features": {"x": "numeric"}}
    spec = {"dataset": dataset | {"ignore": ["patient"]}, "cv": cv, "models": {"linear": {}}}
    frame = pd.DataFrame({"x": 0.0, "y": y, "patient": patients})
    experiment = load_experiment(Request("generated", data=frame, content=spec))
    rows = Rows(y, experiment.dataset.groups, np.arange(ROWS), np.arange(ROWS))
    return RunPredictions(experiment.task, rows, None, experiment.splits, [], [])


def _cross_validate(
    problem: Problem, run: RunPredictions, X: Floats, columns: slice
) -> PointPredictions:
    y, point = run.rows.y, PointPredictions("", [])
    for split in run.splits:
        model = problem.fit(X[split.train], y[split.train], columns)
        point.outer.append(model.predict(X[split.test], y[split.test]))
    return point


def error_rates(designs: list[str], seeds: range, problem: Problem = CLASSES) -> pd.DataFrame:
    """In percent of the datasets."""
    trials = [row for design in designs for seed in seeds for row in trial(problem, design, seed)]
    return 100 * pd.DataFrame(trials).groupby(["design", "metric"], sort=False).mean()


if __name__ == "__main__":
    error_rates(list(DESIGNS), SEEDS).round(1).to_csv(FILE, lineterminator="\n")

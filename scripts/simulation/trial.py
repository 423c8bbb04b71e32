"""Compare three models on one generated dataset, and hold the outcome against the truth.

The splits, the selection, the intervals and the tests are the product's own.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, Self

import joblib
import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.scoring.bootstrap import Resampled, with_interval
from dsnn_bench.scoring.out_of_fold import PointPredictions, RunPredictions, ScoredRows
from dsnn_bench.scoring.scorer import Scorer, predictions_at
from dsnn_bench.scoring.significance import LEVEL, compare_pairs, uncounted_repeats
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import load_experiment
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions, pooled

ROWS = 400
UNIT = "unit"
"""The column that a scenario's `cv` may name."""


class Sample(NamedTuple):
    X: Floats
    y: Array
    units: Ints
    """Each row's patient, site or time."""
    shares: Floats
    """For each row, the true share of the positive class among new rows like it."""


class Model(Protocol):
    def predict(self, X: Floats, truth: Array) -> Predictions: ...
    def true_scores(self, share: float) -> dict[str, float]: ...


Grid = Sequence[Callable[[Floats, Array], Model]]
"""For each grid point, the function that fits it."""


class Contenders(NamedTuple):
    judged: Grid
    """The model whose estimate is held against the truth."""
    equal: Grid
    worse: Grid


class Scenario(NamedTuple):
    draw: Callable[[np.random.Generator], Sample]
    cv: dict[str, Any]
    contenders: Callable[[np.random.Generator], Contenders]
    metrics: Sequence[str]
    target: dict[str, Any]
    """As in a spec."""


def run_trials(scenario: Scenario, seeds: range, jobs: int = 1) -> pd.DataFrame:
    """A row for each seed and metric."""
    trials = joblib.Parallel(jobs)(joblib.delayed(trial)(scenario, seed) for seed in seeds)
    return pd.DataFrame([row for rows in trials for row in rows])


class _Outcome(NamedTuple):
    """What the product makes of one contender, by one metric."""

    points: int
    best: int
    corrected: list[Predictions]
    at_best: list[Predictions]
    resampled: Resampled

    @classmethod
    def of(cls, scorer: Scorer, points: list[PointPredictions]) -> Self:
        selection = scorer.select(points)
        return cls(
            len(points),
            selection.best,
            predictions_at(points, selection.for_estimate),
            predictions_at(points, selection.for_mean),
            scorer.resample(points, selection, [scorer.primary])[scorer.primary],
        )


def trial(scenario: Scenario, seed: int) -> list[dict[str, Any]]:
    """A row for each metric as the primary one."""
    rng = np.random.default_rng(seed)
    sample, later, grids = scenario.draw(rng), scenario.draw(rng), scenario.contenders(rng)
    run = _design(scenario, sample, seed)
    models = [[_fit_folds(fit, sample, run) for fit in grid] for grid in grids]
    points = [[_predict_folds(folds, sample, run) for folds in grid] for grid in models]
    shares = [sample.shares[split.test].mean() for split in run.splits]
    rows = []
    for name in scenario.metrics:
        scorer = Scorer(run, [name], seed)
        metric = scorer.primary
        judged, equal, worse = outcomes = [_Outcome.of(scorer, own) for own in points]
        estimate = scorer.estimate(judged.corrected, metric, judged.resampled)
        of_folds = zip(models[0][judged.best], shares, strict=True)
        truth = np.mean([model.true_scores(share)[name] for model, share in of_folds])
        saved = grids.judged[judged.best](sample.X, sample.y)
        truth_of_saved = saved.true_scores(np.mean(shares))[name]
        tested = Outcomes(later.y, run.rows.outcomes.groups)
        predicted = replace(saved.predict(later.X, later.y), outcomes=tested)
        on_test = with_interval(predicted, metric, seed)
        truth_on_test = saved.true_scores(later.shares.mean())[name]
        row = {
            "metric": name,
            "error": estimate.value - truth,
            "error_for_saved_model": estimate.value - truth_of_saved,
            "error_at_best_point": scorer.mean(judged.at_best, metric) - truth,
            "width": estimate.high - estimate.low,
            "covers": estimate.low <= truth <= estimate.high,
            "covers_saved_model": estimate.low <= truth_of_saved <= estimate.high,
            "covers_on_test_file": on_test.low <= truth_on_test <= on_test.high,
            "called_different": _are_told_apart(scorer, judged, equal),
            "called_different_at_best_point": _are_told_apart(scorer, judged, equal, at_best=True),
            "power": _are_told_apart(scorer, judged, worse),
            "power_at_best_point": _are_told_apart(scorer, judged, worse, at_best=True),
            "error_kurtosis": run.task.diagnostics(pooled(judged.corrected)).get("error_kurtosis"),
        }
        for label, outcome in zip(Contenders._fields, outcomes, strict=True):
            row[label] = scorer.mean(outcome.corrected, metric)
            row[f"{label}_at_best_point"] = scorer.mean(outcome.at_best, metric)
        rows.append(row)
    return rows


def rates(trials: pd.DataFrame) -> pd.DataFrame:
    """For each metric: the mean errors, width and gap in its unit, and the rest in percent."""
    trials = trials.assign(gap=(trials["judged"] - trials["worse"]))
    in_percent = trials.select_dtypes(bool).columns.tolist()
    in_units = ["error", "error_for_saved_model", "error_at_best_point", "width", "gap"]
    by_metric = trials.groupby("metric", sort=False)
    table = (100 * by_metric[in_percent].mean()).join(by_metric[in_units].mean())
    return table.assign(error_se=by_metric["error"].sem()).round(3)


def _design(scenario: Scenario, sample: Sample, seed: int) -> RunPredictions:
    """A run with its splits, and no fits."""
    dataset = {"target": {"column": "y"} | scenario.target, "features": {"x": "numeric"}}
    cv = scenario.cv | {"seed": seed}
    spec = {"dataset": dataset | {"ignore": [UNIT]}, "cv": cv, "models": {"linear": {}}}
    frame = pd.DataFrame({"x": 0.0, "y": sample.y, UNIT: sample.units})
    experiment = load_experiment(Request("generated", data=frame, content=spec))
    rows = ScoredRows(
        Outcomes(sample.y, experiment.dataset.outcomes.groups), np.arange(ROWS), np.arange(ROWS)
    )
    return RunPredictions(experiment.task, rows, None, experiment.splits, [], [])


def _fit_folds(
    fit: Callable[[Floats, Array], Model], sample: Sample, run: RunPredictions
) -> list[Model]:
    return [fit(sample.X[split.train], sample.y[split.train]) for split in run.splits]


def _predict_folds(models: list[Model], sample: Sample, run: RunPredictions) -> PointPredictions:
    folds = zip(models, run.splits, strict=True)
    return PointPredictions("", [m.predict(sample.X[s.test], sample.y[s.test]) for m, s in folds])


def _are_told_apart(
    scorer: Scorer, first: _Outcome, second: _Outcome, at_best: bool = False
) -> bool:
    """With `at_best`, as a control, the test takes the best points' folds as they are."""
    run, metric = scorer.run, scorer.primary
    if scorer.pools(metric):
        return False
    scores, selection_sds = {}, {}
    for label, outcome in {"first": first, "second": second}.items():
        folds = outcome.at_best if at_best else outcome.corrected
        scores[label] = scorer.fold_scores(folds, metric)
        selection_sds[label] = 0 if at_best else outcome.resampled.selection_variance**0.5
    groups = run.rows.outcomes.group_count
    has_grid = not at_best and max(first.points, second.points) > 1
    uncounted = uncounted_repeats(
        metric, run.fold_count, run.repeat_count, groups, has_grid=has_grid
    )
    return bool(
        (compare_pairs(scores, selection_sds, run.test_share, uncounted)["p"] < LEVEL).any()
    )

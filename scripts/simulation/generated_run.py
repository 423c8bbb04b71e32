"""A run on one generated dataset, with the true scores of its models."""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.scoring.out_of_fold import (
    LabelPredictions,
    PointPredictions,
    RunPredictions,
    ScoredRows,
)
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import load_experiment
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions
from scripts.simulation.learners import Model
from scripts.simulation.scenarios import UNIT, Scenario
from scripts.simulation.sources import Classes, Numbers, Sample

_NEW_ROWS_PER_ROW = 50
"""The true scores come from this many times a dataset's rows, so their own error is small."""
_LEAST_NEW_NUMBERS = 100_000


class GeneratedRun:
    """The splits are the product's own. The labels are the scenario's best, and then its worse."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._source = scenario.source
        self._rows = scenario.rows
        self._sample = sample = self._source.draw(scenario.rows, rng)
        self._test_file = self._source.draw(scenario.rows, rng)
        self.contenders = scenario.contenders(rng)
        self._grids = [*self.contenders.best, *self.contenders.worse]
        self._design = design = _design(scenario, sample, seed)
        self._models = [
            [[fit(sample.X[s.train], sample.y[s.train]) for s in design.splits] for fit in grid]
            for grid in self._grids
        ]
        labels = [
            LabelPredictions("none", str(label), "", [], False, list(map(self._point, points)))
            for label, points in enumerate(self._models)
        ]
        self.predictions = replace(design, labels=labels)
        self._saved: dict[tuple[int, int], Model] = {}
        self._on_new_rows: dict[Model, Predictions] = {}
        self._shares = [sample.shares[split.test].mean() for split in design.splits]

    def _point(self, models: list[Model]) -> PointPredictions:
        X, outcomes = self._sample.X, self._design.rows.outcomes
        folds = zip(models, self._design.splits, strict=True)
        return PointPredictions(
            "", [self._predicted(model(X[s.test]), outcomes.take(s.test)) for model, s in folds]
        )

    def _predicted(self, answers: Floats, outcomes: Outcomes) -> Predictions:
        if isinstance(self._source, Numbers):
            return Predictions(outcomes, answers)
        scores = np.column_stack([1 - answers, answers])
        return Predictions(outcomes, scores.argmax(axis=1), scores, True, positive=1)

    def _saved_model(self, label: int, point: int) -> Model:
        if (label, point) not in self._saved:
            self._saved[label, point] = self._grids[label][point](self._sample.X, self._sample.y)
        return self._saved[label, point]

    def truth_of_saved_model(self, label: int, point: int, metric: Metric) -> float:
        """Return the true score of a grid point that is trained on all rows, as by `fit`."""
        return self._truth(self._saved_model(label, point), metric, np.mean(self._shares))

    def truth_of_fold_models(self, label: int, points: list[int], metric: Metric) -> float:
        """Return the mean true score of the folds' models, each on new rows like its fold's."""
        models = [self._models[label][point][fold] for fold, point in enumerate(points)]
        folds = zip(models, self._shares, strict=True)
        return np.mean([self._truth(model, metric, share) for model, share in folds])

    def on_test_file(self, label: int, point: int, metric: Metric) -> tuple[Predictions, float]:
        """Return the saved model's predictions of a second dataset, and its true score there."""
        model, test = self._saved_model(label, point), self._test_file
        roles = dict.fromkeys(self._design.rows.outcomes.roles, test.units) | {"y": test.y}
        predictions = self._predicted(model(test.X), Outcomes(**roles))
        return predictions, self._truth(model, metric, test.shares.mean())

    def _truth(self, model: Model, metric: Metric, share: float) -> float:
        X, y, *_ = _population(self._source, _NEW_ROWS_PER_ROW * self._rows)
        if model not in self._on_new_rows:
            self._on_new_rows[model] = self._predicted(model(X), Outcomes(y))
        weights = np.ones(len(y))
        if isinstance(self._source, Classes):
            weights = np.where(y, share / y.mean(), (1 - share) / (1 - y.mean()))
        return metric.weighted(self._on_new_rows[model], weights[None]).item()


@functools.lru_cache(maxsize=1)
def _population(source: Classes | Numbers, rows: int) -> Sample:
    if isinstance(source, Numbers):
        rows = max(rows, _LEAST_NEW_NUMBERS)
    sample = source.population(rows)
    return sample._replace(X=np.asfortranarray(sample.X))  # The models take whole columns.


def _design(scenario: Scenario, sample: Sample, seed: int) -> RunPredictions:
    """Return a run with its splits, and no fits."""
    is_number = isinstance(scenario.source, Numbers)
    target = {"column": "y"} | ({"task": "regression"} if is_number else {"positive": 1})
    spec = {
        "dataset": {"target": target, "features": {"x": "numeric"}, "ignore": [UNIT]},
        "cv": scenario.cv | {"seed": seed},
        "models": {"linear": {}},
    }
    frame = pd.DataFrame({"x": 0.0, "y": sample.y, UNIT: sample.units})
    experiment = load_experiment(Request("generated", data=frame, content=spec))
    places = np.arange(scenario.rows)
    rows = ScoredRows(replace(experiment.dataset.outcomes, y=sample.y), places, places)
    return RunPredictions(experiment.task, rows, None, experiment.splits, [], [])

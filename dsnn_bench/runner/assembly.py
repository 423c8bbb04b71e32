"""Gather the results of a run's fits into its predictions."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.results.run_results import parameters_json
from dsnn_bench.runner.evaluation import Fit, FitResult
from dsnn_bench.runner.execution import Execution
from dsnn_bench.runner.plan import LabelFits
from dsnn_bench.scoring.out_of_fold import (
    LabelPredictions,
    PointPredictions,
    RunPredictions,
    ScoredRows,
)
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.labels import Ensemble
from dsnn_bench.table.dataset import Dataset


def assemble(execution: Execution) -> Scorer:
    """Gather the results of cross-validation into the run's predictions, ready to be scored.

    An ensemble gets no predictions yet, because they depend on the weights that are chosen for it.
    """
    experiment = execution.plan.experiment
    spec = experiment.spec
    unordered = [_label_predictions(execution, label) for label in execution.plan.labels]
    unordered += [
        _ensemble_placeholder(experiment, imputation, ensemble)
        for imputation in spec.imputation
        for ensemble in experiment.ensembles
    ]
    by_name = {(label.imputation, label.name): label for label in unordered}
    labels = [by_name[name] for name in product(spec.imputation, experiment.labels)]
    inner_tests: list[list[Ints]] = []
    for split in experiment.splits:
        if split.inner is None:
            inner_tests.append([])
        else:
            inner_tests[-1].append(split.test)
    run = RunPredictions(
        experiment.task,
        _rows(experiment.dataset),
        _rows(experiment.test_set) if experiment.test_set else None,
        [split for split in experiment.splits if split.inner is None],
        inner_tests,
        labels,
    )
    return Scorer(run.decided(spec.threshold), spec.metrics, spec.cv.seed)


def _label_predictions(execution: Execution, label: LabelFits) -> LabelPredictions:
    grid = label.grid
    points = [
        _point_predictions(execution, parameters_json(point), fits)
        for point, fits in zip(label.points, label.fits, strict=True)
    ]
    return LabelPredictions(
        label.imputation, grid.label, grid.kind.name, grid.varied, label.leaky, points
    )


def _ensemble_placeholder(
    experiment: Experiment, imputation: str, ensemble: Ensemble
) -> LabelPredictions:
    outer = [None for split in experiment.splits if split.inner is None]
    point = PointPredictions(parameters_json(ensemble.settings), list(outer))
    leaky = imputation in LEAKY_IMPUTATIONS
    return LabelPredictions(imputation, ensemble.label, ENSEMBLE.name, [], leaky, [point])


def _rows(dataset: Dataset) -> ScoredRows:
    return ScoredRows(dataset.outcomes, dataset.lines, dataset.positions, dataset.subgroups)


def _point_predictions(execution: Execution, parameters: str, fits: list[Fit]) -> PointPredictions:
    """Collect one grid point's predictions. Each outer fold's inner folds come in order."""
    point = PointPredictions(parameters, [])
    artifacts = []
    for fit in fits:
        predictions = execution.predictions_of(fit)
        if fit.split.inner is not None:
            if fit.split.inner == 0:
                point.inner.append([])
            point.inner[-1].append(predictions)
            continue
        point.outer.append(predictions)
        if isinstance(result := execution.results[fit.key], FitResult):
            artifacts.append(result.artifacts)
            if result.importance:
                point.importance.append(result.importance)
    point.artifacts = _merged_artifacts(artifacts)
    return point


def _merged_artifacts(artifacts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Keep every fold's feature weights, and the first fold's other artifacts."""
    merged = dict(artifacts[0]) if artifacts else {}
    if weights := [fold["feature_weights"] for fold in artifacts if "feature_weights" in fold]:
        merged["feature_weights"] = pd.DataFrame(weights).fillna(0).round(4).to_dict("list")
    return merged

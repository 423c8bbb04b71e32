"""Gather the results of cross-validation into a run's predictions."""

from itertools import product

import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.results.run_results import parameters_json
from dsnn_bench.runner.evaluation import Fit, FitResult
from dsnn_bench.runner.execution import Execution
from dsnn_bench.scoring.out_of_fold import (
    LabelPredictions,
    PointPredictions,
    RunPredictions,
    ScoredRows,
)
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.table.dataset import Dataset


def assemble(execution: Execution) -> Scorer:
    """Gather the results of cross-validation into the run's predictions, ready to be scored.

    An ensemble gets no predictions yet, because they depend on the weights that are chosen for it.
    """
    experiment = execution.plan.experiment
    spec = experiment.spec
    splits = [split for split in experiment.splits if split.inner is None]
    labels = {}
    for label in execution.plan.labels:
        imputation, grid = label.imputation, label.grid
        points = [
            _point_predictions(execution, parameters_json(point), fits)
            for point, fits in zip(label.points, label.fits, strict=True)
        ]
        labels[imputation, grid.label] = LabelPredictions(
            imputation, grid.label, grid.kind.name, grid.varied, label.leaky, points
        )
    for imputation, ensemble in product(spec.imputation, experiment.ensembles):
        points = [PointPredictions(parameters_json(ensemble.settings), [None] * len(splits))]
        labels[imputation, ensemble.label] = LabelPredictions(
            imputation, ensemble.label, ENSEMBLE.name, [], imputation in LEAKY_IMPUTATIONS, points
        )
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
        splits,
        inner_tests,
        [labels[key] for key in product(spec.imputation, experiment.labels)],
    )
    return Scorer(run.decided(spec.threshold), spec.metric_names, spec.cv.seed)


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
    # Every fold's feature weights are kept, and the first fold's other artifacts.
    point.artifacts = dict(artifacts[0]) if artifacts else {}
    if weights := [fold["feature_weights"] for fold in artifacts if "feature_weights" in fold]:
        by_feature = pd.DataFrame(weights).fillna(0).round(4)
        point.artifacts["feature_weights"] = by_feature.to_dict("list")
    return point

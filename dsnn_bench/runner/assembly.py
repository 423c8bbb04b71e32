"""Gather the outcomes of a run's fits into its predictions."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.runner.evaluation import Fit, FitResult
from dsnn_bench.runner.execution import Execution
from dsnn_bench.runner.plan import GridSearch
from dsnn_bench.scoring.decisions import with_threshold
from dsnn_bench.scoring.out_of_fold import PointPredictions, Rows, RunPredictions, SearchPredictions
from dsnn_bench.scoring.stored.results import parameters_json
from dsnn_bench.spec.ensemble import Ensemble
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.table.dataset import Dataset


def assemble(execution: Execution) -> RunPredictions:
    """Gather the outcomes of an execution into the run's predictions.

    An ensemble gets no predictions yet, because they depend on the metric that it is judged by.
    """
    experiment = execution.plan.experiment
    unordered = [_search_predictions(execution, search) for search in execution.plan.searches]
    unordered += [
        _ensemble_placeholder(experiment, imputation, ensemble)
        for imputation in experiment.spec.imputation
        for ensemble in experiment.ensembles
    ]
    by_name = {(search.imputation, search.model): search for search in unordered}
    searches = [by_name[name] for name in product(experiment.spec.imputation, experiment.labels)]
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
        searches,
    )
    return with_threshold(run, experiment.spec.threshold)


def _search_predictions(execution: Execution, search: GridSearch) -> SearchPredictions:
    grid = search.grid
    points = [
        _point_predictions(execution, parameters_json(point), fits)
        for point, fits in zip(search.points, search.fits, strict=True)
    ]
    return SearchPredictions(
        search.imputation, grid.label, grid.kind.name, grid.varied, search.leaky, points
    )


def _ensemble_placeholder(
    experiment: Experiment, imputation: str, ensemble: Ensemble
) -> SearchPredictions:
    outer = [None for split in experiment.splits if split.inner is None]
    point = PointPredictions(parameters_json(ensemble.settings), list(outer))
    leaky = imputation in LEAKY_IMPUTATIONS
    return SearchPredictions(imputation, ensemble.label, ENSEMBLE.name, [], leaky, [point])


def _rows(dataset: Dataset) -> Rows:
    return Rows(dataset.outcomes, dataset.lines, dataset.positions, dataset.subgroups)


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
        if isinstance(outcome := execution.outcomes[fit.key], FitResult):
            artifacts.append(outcome.artifacts)
            if outcome.importance:
                point.importance.append(outcome.importance)
    point.artifacts = _merged_artifacts(artifacts)
    return point


def _merged_artifacts(artifacts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Keep every fold's feature weights, and the first fold's other artifacts."""
    merged = dict(artifacts[0]) if artifacts else {}
    if weights := [fold["feature_weights"] for fold in artifacts if "feature_weights" in fold]:
        merged["feature_weights"] = pd.DataFrame(weights).fillna(0).round(4).to_dict("list")
    return merged

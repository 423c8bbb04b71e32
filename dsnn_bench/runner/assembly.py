"""Gather a run's predictions: those of the folds, and then those of the fits on all rows."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.kinds.catalogue import ENSEMBLE, LINEAR
from dsnn_bench.parallel.progress import Progress
from dsnn_bench.results.run_results import parameters_json
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.evaluation import Failure, Fit, FitResult
from dsnn_bench.runner.execution import Execution, Executor
from dsnn_bench.runner.plan import LabelFits, Plan, plan_final_fit
from dsnn_bench.scoring.choices import Choices, GridPoint, NoResult
from dsnn_bench.scoring.out_of_fold import (
    LabelPredictions,
    PointPredictions,
    RunPredictions,
    ScoredRows,
)
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.table.dataset import Dataset

log = logging.getLogger(__name__)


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
    return Scorer(run.decided(spec.threshold), spec.metrics, spec.cv.seed)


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
    # Every fold's feature weights are kept, and the first fold's other artifacts.
    point.artifacts = dict(artifacts[0]) if artifacts else {}
    if weights := [fold["feature_weights"] for fold in artifacts if "feature_weights" in fold]:
        by_feature = pd.DataFrame(weights).fillna(0).round(4)
        point.artifacts["feature_weights"] = by_feature.to_dict("list")
    return point


def run_final_fits(
    experiment: Experiment,
    choices: Sequence[Choices | NoResult],
    executor: Executor,
    cache: Cache | None,
) -> Execution | None:
    """Train the chosen grid points on all rows, and give each its test predictions and equation.

    No model sees the test file until every choice has been made, and a leaking model never does.
    Without a test file, only the linear labels are trained. Those quick fits score nothing, so they
    are left out of the run's record, and the result is None.
    """
    honest = [one for one in choices if isinstance(one, Choices) and not one.label.leaky]
    if experiment.test_set is None:
        honest = [one for one in honest if one.label.kind == LINEAR.name]
    points = list(dict.fromkeys(point for one in honest for point in one.final))
    if experiment.test_set:
        # The bar expected one fit for each label. A greedy ensemble adds some, a failure saves one.
        executor.progress.skip(experiment.test_fit_count - len(points))
    else:
        unseen = Progress(experiment.name, len(points), "fits", quiet=True)
        executor = replace(executor, progress=unseen)

    labels = [final_fit_of(experiment, point) for point in points]
    execution = executor.execute(Plan(experiment, labels, experiment.test_set), cache)
    for point, label in zip(points, labels, strict=True):
        (fit,) = label.all_fits
        result = execution.results[fit.key]
        if isinstance(result, FitResult):
            point.predictions.equation = result.equation
        if experiment.test_set:
            point.predictions.test = execution.predictions_of(fit)
        elif isinstance(result, Failure):
            message = "%s: %s has no coefficients, as its fit on all rows failed: %s"
            log.warning(message, experiment.name, label.grid.label, result.cause)
    return execution if experiment.test_set else None


def final_fit_of(experiment: Experiment, point: GridPoint) -> LabelFits:
    return plan_final_fit(experiment, point.label.imputation, point.label.name, point.number)

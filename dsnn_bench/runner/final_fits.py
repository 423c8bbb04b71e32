"""The fits on all rows that follow cross-validation: for the test file, coefficients and `fit`."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from dsnn_bench.kinds.catalogue import LINEAR
from dsnn_bench.parallel.progress import Progress
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.evaluation import Failure, FitResult
from dsnn_bench.runner.execution import Execution, Executor
from dsnn_bench.runner.plan import LabelFits, Plan, plan_final_fit
from dsnn_bench.scoring.choices import Choices, GridPoint, NoResult
from dsnn_bench.spec.experiment import Experiment

log = logging.getLogger(__name__)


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

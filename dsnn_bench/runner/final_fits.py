"""The fits on all rows that follow cross-validation: for the test file, and for coefficients."""

import logging
from dataclasses import replace

from dsnn_bench.kinds.catalogue import LINEAR
from dsnn_bench.parallel.progress import Progress
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.evaluation import Failure
from dsnn_bench.runner.execution import Execution, Executor
from dsnn_bench.runner.plan import choice_of, plan_final_fits
from dsnn_bench.scoring.ensembles import Mixer, Part
from dsnn_bench.scoring.out_of_fold import RunPredictions
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.spec.experiment import Experiment

log = logging.getLogger(__name__)


def predict_test_set(
    experiment: Experiment, predictions: RunPredictions, executor: Executor, cache: Cache | None
) -> Execution:
    """Train the chosen grid points on all rows, and store their predictions of the test file.

    No model sees the test file until every choice has been made, and a leaking model never does.
    """
    parts = _chosen_parts(experiment, predictions)
    # The bar expected one fit for each label. A greedy ensemble adds some, and a failure saves one.
    executor.progress.skip(experiment.test_fit_count - len(parts))
    execution = _train(experiment, parts, executor, cache)
    for part, search in zip(parts, execution.plan.searches, strict=True):
        part.point.test = execution.predictions_of(search.fits[0][0])
    return execution


def add_equations(
    experiment: Experiment, predictions: RunPredictions, executor: Executor, cache: Cache | None
) -> None:
    """Train the linear labels on all rows for their coefficients, in a run with no test file.

    These quick fits score nothing, so they are left out of the run's count of fits.
    """
    linear = [search for search in predictions.searches if search.kind == LINEAR.name]
    if not (parts := _chosen_parts(experiment, replace(predictions, searches=linear))):
        return
    quiet_executor = replace(
        executor, progress=Progress(experiment.name, len(parts), "fits", quiet=True)
    )
    execution = _train(experiment, parts, quiet_executor, cache)
    for search in execution.plan.searches:
        if isinstance(outcome := execution.outcomes[search.fits[0][0].key], Failure):
            message = "%s: %s has no coefficients, as its fit on all rows failed: %s"
            log.warning(message, experiment.name, search.grid.label, outcome.cause)


def _chosen_parts(experiment: Experiment, predictions: RunPredictions) -> list[Part]:
    """Return the distinct grid points chosen by the labels that have a result and do not leak."""
    mixer = Mixer(Scorer(predictions, experiment.spec.metrics, experiment.spec.cv.seed))
    searches = [
        search for search in predictions.searches if mixer.has_result(search) and not search.leaky
    ]
    return list(dict.fromkeys(part for search in searches for part in mixer.mixture(search, None)))


def _train(
    experiment: Experiment, parts: list[Part], executor: Executor, cache: Cache | None
) -> Execution:
    """Train these grid points on all rows, and store the equation of each linear one."""
    plan = plan_final_fits(experiment, [choice_of(experiment, part) for part in parts])
    execution = executor.execute(plan, cache)
    for part, search in zip(parts, plan.searches, strict=True):
        if not isinstance(outcome := execution.outcomes[search.fits[0][0].key], Failure):
            part.point.equation = outcome.equation
    return execution

"""One run, from top to bottom: a checked experiment becomes fits, scores and a report."""

import logging
from pathlib import Path

from dsnn_bench.report.folder import publish
from dsnn_bench.report.ownership import CACHE
from dsnn_bench.runner.assembly import assemble
from dsnn_bench.runner.cache import Cache, claim_folder
from dsnn_bench.runner.execution import Execution, Executor
from dsnn_bench.runner.figures import draw_figures
from dsnn_bench.runner.plan import choice_of, plan_fits, plan_test_fits
from dsnn_bench.runner.record import describe_request, describe_run
from dsnn_bench.scoring.ensembles import Mixer
from dsnn_bench.scoring.out_of_fold import RunPredictions
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.stored.replacement import warn_of_replacing
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.scoring.summary import summarise
from dsnn_bench.spec.experiment import Experiment

log = logging.getLogger(__name__)


def run_into(folder: Path, experiment: Experiment, executor: Executor) -> Results:
    with claim_folder(folder / CACHE) as cache:
        warn_of_replacing(folder, describe_request(experiment, folder))
        results = compute(experiment, executor, folder, cache)
        for warning in results.run["warnings"]:
            log.warning("%s, %s", experiment.name, warning)
        publish(results, draw_figures(results, executor, cache.figures), results.files())
    return results


def compute(
    experiment: Experiment, executor: Executor, folder: Path, cache: Cache | None = None
) -> Results:
    """Nothing is written but the cache."""
    executions = [executor.execute(plan_fits(experiment), cache)]
    predictions = assemble(executions[0])
    if experiment.test_set:
        executions.append(_predict_test_set(executions[0], predictions, executor, cache))
    return summarise(predictions, describe_run(executions, folder), folder)


def _predict_test_set(
    folds: Execution, predictions: RunPredictions, executor: Executor, cache: Cache | None
) -> Execution:
    """Only now, with every choice made, does a model meet the test file. Leaking ones never do."""
    experiment = folds.plan.experiment
    mixer = Mixer(Scorer(predictions, experiment.spec.metrics, experiment.spec.cv.seed))
    searches = [one for one in predictions.searches if mixer.has_result(one) and not one.leaky]
    parts = list(dict.fromkeys(part for one in searches for part in mixer.mixture(one, None)))
    # The bar expected one fit for each label. A greedy ensemble adds some, and a failure saves one.
    executor.progress.skip(experiment.test_fit_count - len(parts))
    plan = plan_test_fits(experiment, [choice_of(experiment, part) for part in parts])
    execution = executor.execute(plan, cache)
    for part, search in zip(parts, plan.searches, strict=True):
        part.point.test = execution.predictions_of(search.fits[0][0])
    return execution

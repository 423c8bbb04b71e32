"""One run, from top to bottom: a checked experiment becomes fits, scores and a report."""

import logging
from pathlib import Path

from dsnn_bench.report.ownership import CACHE
from dsnn_bench.report.publishing import publish_run
from dsnn_bench.runner.assembly import assemble
from dsnn_bench.runner.cache import Cache, claim_folder
from dsnn_bench.runner.execution import Executor
from dsnn_bench.runner.final_fits import run_final_fits
from dsnn_bench.runner.plan import plan_fits
from dsnn_bench.runner.record import describe_request, describe_run
from dsnn_bench.scoring.choices import choose
from dsnn_bench.scoring.stored.replacement import warn_of_replacing
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.scoring.summary import summarise
from dsnn_bench.spec.experiment import Experiment

log = logging.getLogger(__name__)


def run_into(folder: Path, experiment: Experiment, executor: Executor) -> Results:
    """Run an experiment, and write its results and report into a folder."""
    with claim_folder(folder / CACHE) as cache:
        warn_of_replacing(folder, describe_request(experiment, folder))
        results = compute(experiment, executor, folder, cache)
        for warning in results.record.warnings:
            log.warning("%s, %s", experiment.name, warning)
        return publish_run(results, executor.options.workers)


def compute(
    experiment: Experiment, executor: Executor, folder: Path, cache: Cache | None = None
) -> Results:
    """Run an experiment and score it. Nothing is written except to the cache."""
    folds = executor.execute(plan_fits(experiment), cache)
    scorer = assemble(folds)
    choices = choose(scorer)
    on_test_file = run_final_fits(experiment, choices, executor, cache)
    return summarise(scorer, choices, describe_run(folds, on_test_file, folder), folder)

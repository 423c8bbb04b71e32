"""One run, from top to bottom: a checked experiment becomes fits, scores and a report."""

import logging
from pathlib import Path

from dsnn_bench.report.folder import publish
from dsnn_bench.runner.assembly import Assembly
from dsnn_bench.runner.cache import claim_folder
from dsnn_bench.runner.execution import Executor
from dsnn_bench.runner.figures import draw_figures
from dsnn_bench.runner.plan import plan_fits
from dsnn_bench.scoring.results import Results
from dsnn_bench.spec.experiment import Experiment

log = logging.getLogger(__name__)


def run_into(folder: Path, experiment: Experiment, executor: Executor) -> Results:
    with claim_folder(folder) as cache:
        plan = plan_fits(experiment)
        execution = executor.execute(plan, cache)
        assembly = Assembly(execution)
        results = assembly.results(folder)
        for warning in results.run["warnings"]:
            log.warning("%s, %s", experiment.name, warning)
        pictures = draw_figures(results, executor, cache.figures)
        publish(
            results, pictures, {"predictions.npz": assembly.predictions_file()} | results.files()
        )
    return results

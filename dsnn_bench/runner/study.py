"""Run a study: each dataset's experiment in turn, then the comparison."""

import logging
from pathlib import Path

from dsnn_bench.core.errors import InputError
from dsnn_bench.report.comparison import publish_study
from dsnn_bench.runner.execution import Executor
from dsnn_bench.runner.run import run_into
from dsnn_bench.scoring.study_results import StudyResults
from dsnn_bench.spec.study import Study

log = logging.getLogger(__name__)


def run_study_into(folder: Path, study: Study, executor: Executor) -> StudyResults:
    runs, errors = {}, dict(study.errors)
    for experiment in study.experiments:
        try:
            runs[experiment.name] = run_into(folder / experiment.name, experiment, executor)
        except Exception as error:  # even a fault of ours must not cost the other datasets
            errors[experiment.name] = str(error)
            is_ours = not isinstance(error, InputError)
            log.error("left out %s: %s", experiment.name, error, exc_info=is_ours)
    if not runs:
        raise InputError(f"{study.request.spec}: no dataset could be run")
    results = StudyResults(study.name, runs, errors, folder)
    publish_study(results)
    return results

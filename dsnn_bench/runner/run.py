"""Run an experiment from top to bottom, into fits, scores and a report. A study runs several."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dsnn_bench.core.errors import FitError, InputError
from dsnn_bench.report.ownership import CACHE, check_run_folder
from dsnn_bench.report.publishing import list_runs, publish_run, publish_study
from dsnn_bench.results.records import RunRecord
from dsnn_bench.results.replacing import loss_by_replacing
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.study_results import StudyResults
from dsnn_bench.results.summary import summarise
from dsnn_bench.runner.assembly import assemble
from dsnn_bench.runner.cache import Cache, claim_folder
from dsnn_bench.runner.draws import cross_validate, earlier_run
from dsnn_bench.runner.execution import Execution, Executor
from dsnn_bench.runner.final_fits import run_final_fits
from dsnn_bench.runner.interpreting import Interpreter
from dsnn_bench.runner.kept_models import keeping_models
from dsnn_bench.runner.learning_curve import learning_curve
from dsnn_bench.runner.record import describe_code, describe_run, identity_of
from dsnn_bench.scoring.choices import Choices, NoResult, best_label, choose
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.spec.experiment import Experiment, Study
from dsnn_bench.table.description import describe

log = logging.getLogger(__name__)


def run_into(folder: Path, experiment: Experiment, executor: Executor) -> Results:
    """Run an experiment, and write its results and report into a folder."""
    with claim_folder(folder / CACHE) as cache:
        if loss := loss_by_replacing(folder, *identity_of(experiment, folder)):
            log.warning("%s", loss)
        earlier = earlier_run(experiment, folder) if experiment.spec.budget else None
        results = compute(experiment, executor, folder, cache, earlier)
        for warning in results.record.warnings:
            log.warning("%s, %s", experiment.name, warning)
        return publish_run(results, executor.options.workers)


def compute(
    experiment: Experiment,
    executor: Executor,
    folder: Path,
    cache: Cache | None = None,
    earlier: RunRecord | None = None,
) -> Results:
    """Run an experiment and score it. Nothing is written except to the cache."""
    with keeping_models() as kept:
        executor = replace(executor, kept=kept)
        folds = cross_validate(experiment, executor, cache, earlier)
        scorer = assemble(folds)
        choices = choose(scorer)
        notes = list(_look_inside(folds, scorer, choices, executor, cache))
    on_test_file = run_final_fits(folds.plan.experiment, choices, executor, cache)
    record = describe_run(folds, on_test_file, folder)
    record.warnings += notes
    data = describe(experiment.dataset, experiment.spec.dataset.target.column, experiment.test_set)
    return summarise(scorer, choices, record, folder, data)


def _look_inside(
    folds: Execution,
    scorer: Scorer,
    choices: Sequence[Choices | NoResult],
    executor: Executor,
    cache: Cache | None,
) -> Iterator[str]:
    """Add importances, effects and any learning curve to the run. Yield a note for each failure."""
    spec, run = folds.plan.experiment.spec, scorer.run
    honest = [one for one in choices if isinstance(one, Choices) and not one.label.leaky]
    if not honest:
        return
    best = best_label(scorer, honest)
    for one in {True: honest, "best": [best], False: []}[spec.importance]:
        try:
            found = Interpreter(folds, one, executor).interpret(cache, with_effects=one is best)
            run.interpretations[one.label.key] = found
        except FitError as error:
            yield f"{one.label.name}: no importances, as it failed on changed rows: {error}"
        except TimeoutError:
            yield (
                f"{one.label.name}: no importances, as the budget was spent. To add them, run the "
                "spec again, which reuses its fits"
            )
    if spec.learning_curve:
        try:
            curve = learning_curve(folds.plan.experiment, best, executor, cache)
            run.learning_curves[best.label.key] = curve
        except FitError as error:
            yield f"{best.label.name}: no learning curve, as it failed on half the rows: {error}"


def run_study_into(folder: Path, study: Study, executor: Executor) -> StudyResults:
    """Run each experiment of a study into its own subfolder, and publish the comparison.

    The stored list of runs is updated before each experiment, as the command may be stopped at any
    time.
    """
    runs = _runs_to_keep(folder, study)
    errors = dict(study.errors)
    inputs = [file for experiment in study.experiments for file in experiment.files]

    def so_far() -> StudyResults:
        in_order = {name: runs[name] for name in study.designs if name in runs}
        return StudyResults(study.name, study.designs, in_order, errors, folder)

    for experiment in study.experiments:
        list_runs(so_far())
        try:
            check_run_folder(folder / experiment.name, inputs)
            runs[experiment.name] = run_into(folder / experiment.name, experiment, executor)
        except Exception as error:  # Even a bug of ours must not stop the other datasets.
            errors[experiment.name] = str(error)
            is_bug = not isinstance(error, InputError)
            log.error("left out %s: %s", experiment.name, error, exc_info=is_bug)
    if not runs:
        raise InputError(f"{study.request.spec}: no dataset could be run")
    results = so_far()
    publish_study(results)
    return results


def _runs_to_keep(folder: Path, study: Study) -> dict[str, Results]:
    """Return the earlier runs of datasets that were not asked for, unless they are out of date."""
    asked_for = {*(experiment.name for experiment in study.experiments), *study.errors}
    try:
        earlier = StudyResults.load(folder)
    except InputError:  # The folder has no earlier study, or one that cannot be trusted.
        return {}
    others = {name: run for name, run in earlier.runs.items() if name not in asked_for}
    current_code = [describe_code(experiment) for experiment in study.experiments]
    outdated = [
        name
        for name, run in others.items()
        if earlier.designs.get(name) != study.designs.get(name)
        or not all(run.record.is_same_code(code) for code in current_code)
    ]
    if outdated:
        log.warning(
            "%s: the outdated runs of %s are left out of the ranks, as their entry, their data "
            "or the code has changed since. Run the study without --datasets to bring them up "
            "to date",
            folder,
            ", ".join(outdated),
        )
    return {name: run for name, run in others.items() if name not in outdated}

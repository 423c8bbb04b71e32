"""Choose the best label and grid point, and train it on all rows."""

import logging
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from dsnn_bench.core.errors import FitError, InputError
from dsnn_bench.core.files import refuse_overwriting, write_whole, writing_to
from dsnn_bench.deploy.training import Winner, train_then_store
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.parallel.worker import Lost, borrowed_worker
from dsnn_bench.report.ownership import CACHE
from dsnn_bench.runner.api import DEFAULT_OUT
from dsnn_bench.runner.assembly import assemble
from dsnn_bench.runner.cache import borrowed_cache
from dsnn_bench.runner.execution import Execution, RunOptions, cause_of, open_executor
from dsnn_bench.runner.final_fits import final_fit_of
from dsnn_bench.runner.plan import plan_final_fit, plan_fits
from dsnn_bench.scoring.choices import Choices, NoResult, best_label, choose
from dsnn_bench.spec.experiment import Experiment

log = logging.getLogger(__name__)


def fit_model(
    experiment: Experiment, destination: Path, options: RunOptions
) -> tuple[Winner, list[str]]:
    """Train a model on all rows, and save it at `destination`.

    If there are several labels, imputations or grid points, cross-validation chooses the best.
    Return what was trained, and the types that the user must name as trusted to load the file.
    """
    leak_free = [grid for grid in experiment.grids if not grid.leaky]
    imputations = experiment.spec.imputation
    if not leak_free or set(imputations) & set(LEAKY_IMPUTATIONS):
        raise InputError(
            f"{experiment.request.spec}: a leaking protocol is a diagnostic, and cannot be saved "
            "as a model"
        )
    refuse_overwriting([destination], experiment.files, "choose another -o")
    with writing_to(destination):
        if destination.is_dir():
            raise IsADirectoryError("it is a folder")
        destination.parent.mkdir(parents=True, exist_ok=True)
    experiment = replace(experiment, grids=leak_free)
    threshold = experiment.spec.threshold
    has_one_model = len(experiment.labels) == len(imputations) == leak_free[0].size == 1
    if has_one_model and not (threshold and threshold.is_chosen):
        member = plan_final_fit(experiment, imputations[0], leak_free[0].label, point=0)
        winner = Winner(member.grid.label, [member], None, threshold.value if threshold else None)
    else:
        winner = _winner(_cross_validate(experiment, options))
    *notes, (content, types_to_trust) = _train(experiment, winner)
    for note in dict.fromkeys(chain.from_iterable(notes)):
        log.warning("%s: %s", winner.label, note)
    write_whole(destination, content)
    return winner, types_to_trust


def _cross_validate(experiment: Experiment, options: RunOptions) -> Execution:
    """Run the folds, reusing any fits that are cached in the spec's default results folder."""
    # Inner folds only serve the estimate, which a lone label and imputation do not need.
    needs_estimate = len(experiment.spec.imputation) * len(experiment.labels) > 1
    folds = replace(
        experiment,
        spec=experiment.spec.model_copy(update={"importance": False}),
        splits=[split for split in experiment.splits if split.inner is None or needs_estimate],
        test_set=None,
    )
    parent = DEFAULT_OUT / folds.study_name if folds.study_name else DEFAULT_OUT
    with open_executor(options, folds.name, folds.fit_count) as executor:
        return executor.execute(plan_fits(folds), borrowed_cache(parent / folds.name / CACHE))


def _winner(execution: Execution) -> Winner:
    """Return the label that a run would rank highest, with its choices made on all folds."""
    experiment = execution.plan.experiment
    scorer = assemble(execution)
    asked_for = [one for one in choose(scorer) if one.label.name in experiment.asked_for]
    finished = [one for one in asked_for if isinstance(one, Choices)]
    failures = [_failure(one, execution) for one in asked_for if isinstance(one, NoResult)]
    if not finished:
        raise FitError(failures[0])
    for failure in dict.fromkeys(failures):
        log.warning("%s. It is left out", failure)
    best = best_label(scorer, finished)
    scorer.warn_of_fallback(best.label.name, best.selection.metric)
    members = [final_fit_of(experiment, point) for point in best.final]
    weights = list(best.final.values()) if best.label.is_ensemble else None
    return Winner(best.label.name, members, weights, best.final_point.threshold)


def _failure(failure: NoResult, execution: Execution) -> str:
    """Say why a label has no result, with the cause of the first failed fit behind it."""
    to_blame = [label.identity for label in failure.failed_labels]
    planned = [label for label in execution.plan.labels if label.identity in to_blame]
    failed = execution.failed(fit for label in planned for fit in label.all_fits)
    causes = [failure.reason] if failure.reason else []
    causes += [cause for _, cause in failed[:1]]
    return f"{failure.label.name} failed in cross-validation: {': '.join(causes)}"


def _train(experiment: Experiment, winner: Winner) -> list[Any]:
    """Train the winner in a worker, as a run does: on one thread, each fit within the time limit.

    The result has each fit's warnings, and then the file's content with the types to trust.
    """
    limit = experiment.spec.time_limit
    with borrowed_worker() as worker:
        limits = [*(limit for _ in winner.members), None]
        steps = worker.steps(train_then_store, (experiment, winner), limits)
    if isinstance(steps[-1], Lost):
        raise FitError(f"{winner.label} failed: {cause_of(steps[-1], limit)}")
    return steps

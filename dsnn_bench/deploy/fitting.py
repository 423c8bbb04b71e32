"""Choose the best label and grid point, and train it on all rows."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dsnn_bench.core.errors import FitError, InputError
from dsnn_bench.core.files import refuse_overwriting, write_whole, writing_to
from dsnn_bench.deploy.training import train_then_store
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.parallel.worker import Lost, borrowed_worker
from dsnn_bench.report.ownership import CACHE
from dsnn_bench.runner.api import DEFAULT_OUT
from dsnn_bench.runner.assembly import assemble
from dsnn_bench.runner.cache import borrowed_cache
from dsnn_bench.runner.evaluation import Failure
from dsnn_bench.runner.execution import Execution, RunOptions, cause_of, open_executor
from dsnn_bench.runner.plan import Choice, GridSearch, plan_fits
from dsnn_bench.scoring.scorer import Scorer, predictions_at
from dsnn_bench.scoring.selection import best_point
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.tasks.metrics import Metric

log = logging.getLogger(__name__)


class Fitted(NamedTuple):
    choice: Choice
    types_to_trust: list[str]
    """What the user must name to load the file."""


class _Contender(NamedTuple):
    choice: Choice
    metric: Metric
    estimate: float


def fit_model(experiment: Experiment, destination: Path, options: RunOptions) -> Fitted:
    """Of several labels or imputations, it saves the one with the best estimate."""
    honest = [grid for grid in experiment.grids if not grid.leaky]
    imputations = experiment.spec.imputation
    if not honest or set(imputations) & set(LEAKY_IMPUTATIONS):
        raise InputError(
            f"{experiment.request.spec}: a leaking protocol is a diagnostic, and cannot be saved "
            "as a model"
        )
    refuse_overwriting([destination], experiment.files, "choose another -o")
    with writing_to(destination):
        if destination.is_dir():
            raise IsADirectoryError("it is a folder")
        destination.parent.mkdir(parents=True, exist_ok=True)
    experiment = replace(experiment, grids=honest)
    if len(honest) == len(imputations) == honest[0].size == 1:
        choice = Choice(imputations[0], honest[0], honest[0].points[0])
    else:
        choice = _winner(_cross_validate(experiment, options))
    notes, (content, types_to_trust) = _train(experiment, choice)
    for note in notes:
        log.warning("%s: %s", choice.grid.label, note)
    write_whole(destination, content)
    return Fitted(choice, types_to_trust)


def _cross_validate(experiment: Experiment, options: RunOptions) -> Execution:
    """It takes what fits it can from the spec's default results folder."""
    # Inner folds only serve the estimate, which a lone label and imputation do not need.
    needs_estimate = len(experiment.spec.imputation) * len(experiment.grids) > 1
    folds = replace(
        experiment,
        spec=experiment.spec.model_copy(update={"importance": False}),
        splits=[split for split in experiment.splits if split.inner is None or needs_estimate],
        test_set=None,
    )
    parent = DEFAULT_OUT / folds.study_name if folds.study_name else DEFAULT_OUT
    with open_executor(options, folds.name, folds.fit_count) as executor:
        return executor.execute(plan_fits(folds), borrowed_cache(parent / folds.name / CACHE))


def _winner(execution: Execution) -> Choice:
    """The row that a run would rank highest, at its best grid point over all folds."""
    spec, run = execution.plan.experiment.spec, assemble(execution)
    scorer, contenders, failures = Scorer(run, spec.metrics, spec.cv.seed), [], []
    for search, found in zip(execution.plan.searches, run.searches, strict=True):
        if found.failed:
            failures.append(_failure(search, execution))
            continue
        selection = scorer.select(found.points)
        folds = predictions_at(found.points, selection.for_estimate)
        choice = Choice(search.imputation, search.grid, search.points[selection.best])
        contenders.append(
            _Contender(choice, selection.metric, scorer.mean(folds, selection.metric))
        )
    if not contenders:
        raise FitError(failures[0])
    for failure in dict.fromkeys(failures):
        log.warning("%s. It is left out", failure)
    # A label that cannot give the primary metric has no rank, and wins only if none has one.
    ranked = [one for one in contenders if one.metric == scorer.primary] or contenders
    estimates = np.array([one.estimate for one in ranked])
    winner = ranked[int(best_point(estimates, ranked[0].metric))]
    scorer.warn_of_fallback(winner.choice.grid.label, winner.metric)
    return winner.choice


def _failure(search: GridSearch, execution: Execution) -> str:
    outcomes = (execution.outcomes[fit.key] for fits in search.fits for fit in fits)
    cause = next(outcome.cause for outcome in outcomes if isinstance(outcome, Failure))
    return f"{search.grid.label} failed in cross-validation: {cause}"


def _train(experiment: Experiment, choice: Choice) -> list[Any]:
    """In a worker, as in a run: on one thread, and within the time limit."""
    limit = experiment.spec.time_limit
    with borrowed_worker() as worker:
        steps = worker.steps(train_then_store, (experiment, choice), [limit, None])
    if isinstance(steps[-1], Lost):
        raise FitError(f"{choice.grid.label} failed: {cause_of(steps[-1], limit)}")
    return steps

"""Choose a label's best grid point, and train it on all rows."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import FitError, InputError
from dsnn_bench.core.files import refuse_overwriting, write_whole, writing_to
from dsnn_bench.core.seeds import generator, sample_rows
from dsnn_bench.deploy.training import Candidate, stored, train_then_store
from dsnn_bench.diagnostics.leaks import LEAKY_IMPUTATIONS
from dsnn_bench.parallel.worker import Lost, borrowed_worker
from dsnn_bench.runner.assembly import assemble
from dsnn_bench.runner.evaluation import Failure
from dsnn_bench.runner.execution import RunOptions, cause_of, open_executor
from dsnn_bench.runner.plan import plan_fits
from dsnn_bench.scoring.scorer import Scorer, predictions_at
from dsnn_bench.scoring.selection import best_point
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.grid import EXTERNAL

log = logging.getLogger(__name__)

_TRIAL_ROWS_A_CLASS = 20


def fit_model(experiment: Experiment, destination: Path, options: RunOptions) -> Candidate:
    """The experiment has one label. Returns what was chosen."""
    (grid,) = experiment.grids
    if grid.leaky or set(experiment.spec.imputation) & set(LEAKY_IMPUTATIONS):
        raise InputError(
            f"{experiment.request.spec}: a leaking protocol is a diagnostic, and cannot be saved "
            "as a model"
        )
    refuse_overwriting([destination], experiment.files, "choose another -o")
    with writing_to(destination):
        if destination.is_dir():
            raise IsADirectoryError("it is a folder")
        destination.parent.mkdir(parents=True, exist_ok=True)
    candidates = [(name, point) for name in experiment.spec.imputation for point in grid.points()]
    if grid.kind == EXTERNAL:
        for point in grid.points():
            _refuse_unloadable(experiment, (candidates[0][0], point))

    best = candidates[0] if len(candidates) == 1 else _select(experiment, options)
    notes, content = _train(experiment, best, np.arange(len(experiment.dataset.y)))
    for note in notes:
        log.warning("%s: %s", grid.label, note)
    write_whole(destination, content)
    return best


def _select(experiment: Experiment, options: RunOptions) -> Candidate:
    """The imputation that a run would rank highest, and its best grid point over all folds."""
    (grid,), spec = experiment.grids, experiment.spec
    # Inner folds only serve the estimate, which a lone imputation does not need.
    needs_estimate = len(spec.imputation) > 1
    folds = replace(
        experiment,
        spec=spec.model_copy(update={"importance": False}),
        splits=[split for split in experiment.splits if split.inner is None or needs_estimate],
        test_set=None,
    )
    with open_executor(options, folds.name, folds.fit_count) as executor:
        execution = executor.execute(plan_fits(folds))
    for outcome in execution.outcomes.values():
        if isinstance(outcome, Failure):
            raise FitError(f"{grid.label} failed in cross-validation: {outcome.cause}")
    run = assemble(execution)
    scorer = Scorer(run, spec.metrics, spec.cv.seed)
    selections = [scorer.select(search.points) for search in run.searches]
    metric = selections[0].metric
    scorer.warn_of_fallback(grid.label, metric)
    estimates = [
        scorer.mean(predictions_at(search.points, selection.for_estimate), metric)
        for search, selection in zip(run.searches, selections, strict=True)
    ]
    winner = int(best_point(np.array(estimates), metric))
    return run.searches[winner].imputation, grid.points()[selections[winner].best]


def _train(experiment: Experiment, candidate: Candidate, rows: Ints) -> list[Any]:
    """In a worker, as in a run: on one thread, and within the time limit."""
    limit = experiment.spec.time_limit
    with borrowed_worker() as worker:
        steps = worker.steps(train_then_store, (experiment, candidate, rows), [limit, None])
    if isinstance(steps[-1], Lost):
        raise FitError(f"{experiment.grids[0].label} failed: {cause_of(steps[-1], limit)}")
    return steps


def _refuse_unloadable(experiment: Experiment, candidate: Candidate) -> None:
    """A class is judged as it is; what it holds once fitted, by a trial on a few rows."""
    (grid,), strata, rng = experiment.grids, experiment.dataset.strata, generator("trial")
    bare: Any = experiment.estimator(grid, candidate[1])
    bare.inner_ = bare.instantiate()
    stored(experiment, candidate, bare)
    by_class = [np.flatnonzero(strata == label) for label in np.unique(strata)]
    rows = [members[sample_rows(len(members), _TRIAL_ROWS_A_CLASS, rng)] for members in by_class]
    with suppress(FitError):  # too few rows for it; the real model is judged before it is written
        _train(experiment, candidate, np.concatenate(rows))

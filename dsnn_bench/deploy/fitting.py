"""Choose the best label and grid point, and train it on all rows."""

import logging
import shlex
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from dsnn_bench.core.errors import FitError, InputError
from dsnn_bench.core.files import refuse_overwriting, write_whole, writing_to
from dsnn_bench.deploy.training import ModelFile, Winner, rows_held_after_trial, train_then_store
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.kinds.catalogue import EXTERNAL
from dsnn_bench.parallel.worker import Lost, borrowed_worker
from dsnn_bench.report.ownership import CACHE
from dsnn_bench.report.wording import in_a_sentence, rounded
from dsnn_bench.runner.api import DEFAULT_OUT
from dsnn_bench.runner.assembly import assemble
from dsnn_bench.runner.cache import borrowed_cache
from dsnn_bench.runner.draws import cross_validate, earlier_run, with_budget_of
from dsnn_bench.runner.execution import Execution, RunOptions, cause_of, open_executor
from dsnn_bench.runner.final_fits import final_fit_of
from dsnn_bench.runner.plan import plan_final_fit, plan_fits
from dsnn_bench.scoring.choices import (
    Choices,
    NoResult,
    best_label,
    choose,
    estimate_of_best,
    safer_ensemble,
)
from dsnn_bench.scoring.prediction_intervals import PredictionIntervals
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.labels import read_labels, with_members

log = logging.getLogger(__name__)


def fit_model(
    experiment: Experiment, destination: Path, options: RunOptions, include_rows: bool = False
) -> tuple[Winner, ModelFile]:
    """Train a model on all rows, save it at `destination`, and return what was trained and saved.

    If there are several labels, imputations or grid points, cross-validation chooses the best.
    A stacked ensemble may be saved in place of that label, as `safer_ensemble` explains.
    A model that holds training rows is refused, unless `include_rows` is set.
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
    if _needs_folds(experiment):
        ranking = _ranking(experiment, options, include_rows)
    else:
        member = plan_final_fit(experiment, imputations[0], leak_free[0].label, point=0)
        fixed = experiment.spec.threshold
        ranking = [Winner(member.grid.label, [member], threshold=fixed.value if fixed else None)]
    winner = ranking[0]
    if not include_rows and _holds_rows(experiment, winner):
        raise _refusal_of_rows(experiment, ranking, options)
    notes, file = _train(experiment, winner)
    if not include_rows and file.rows_held:  # A foreign estimator's trial may not have shown them.
        raise _refusal_of_rows(experiment, ranking, options)
    for note in notes:
        log.warning("%s: %s", winner.label, note)
    write_whole(destination, file.content)
    return winner, file


def _needs_folds(experiment: Experiment) -> bool:
    """Return whether to cross-validate.

    A choice needs the folds, and so do prediction intervals. If a run has already stored the fits,
    they give the file its score at little cost.
    """
    spec, grid = experiment.spec, experiment.grids[0]
    has_one_model = len(experiment.labels) == len(spec.imputation) == grid.size == 1
    if not has_one_model or (spec.threshold and spec.threshold.is_chosen):
        return True
    estimator = experiment.estimator(grid, grid.points[0])
    if not (experiment.task.classes or hasattr(estimator, "predict_interval")):
        return True
    fits = plan_fits(experiment).fits
    return len(borrowed_cache(_run_folder(experiment) / CACHE).get_all(fits)) == len(fits)


def _run_folder(experiment: Experiment) -> Path:
    return DEFAULT_OUT / (experiment.study_name or "") / experiment.name


def _holds_rows(experiment: Experiment, winner: Winner) -> bool:
    """Return whether a model would hold training rows. A foreign one is tried on a few rows."""
    if winner.imputation == "closest" or any(one.grid.kind.keeps_rows for one in winner.members):
        return True
    for member, fit in zip(winner.members, winner.fits, strict=True):
        if member.grid.kind is EXTERNAL:
            with borrowed_worker() as worker:
                limits = [experiment.spec.time_limit]
                (count,) = worker.steps(rows_held_after_trial, (experiment.dataset, fit), limits)
            if not isinstance(count, Lost) and count:
                return True
    return False


def _refusal_of_rows(
    experiment: Experiment, ranking: list[Winner], options: RunOptions
) -> InputError:
    """Refuse the first model of a ranking, and name the spec's best one that holds no rows."""
    winner, *others = ranking
    if experiment.request.models:
        with suppress(InputError, FitError):  # The labels that were not asked for may be unusable.
            others = _ranking(
                _with_labels_that_keep_no_rows(experiment), options, include_rows=False
            )
    refused = winner.label, winner.imputation
    others = [other for other in others if (other.label, other.imputation) != refused]
    advice = "The spec has no working label without rows. `Linear` and `Boosting` hold none"
    if best := next((other for other in others if not _holds_rows(experiment, other)), None):
        option = shlex.join(["--model", best.label])
        advice = f"The best label that holds none is {best.label}, with {best.score}: {option}"
        if "closest" in experiment.spec.imputation:
            advice += ", once `closest` is out of `imputation`"
    cause = " with closest imputation" if winner.imputation == "closest" else ""
    score = f" has {winner.score}, but" if winner.score else ""
    return InputError(
        f"{winner.label}{cause}{score} needs training rows, which anyone with its file could read. "
        f"To save it all the same, add --include-rows. {advice}"
    )


def _with_labels_that_keep_no_rows(experiment: Experiment) -> Experiment:
    spec, folder = experiment.spec, experiment.files[0].parent
    _, grids, ensembles = read_labels(spec, None, None, folder)
    unfit = {grid.label for grid in grids if grid.kind.keeps_rows or grid.leaky}
    labels = [label for label in spec.models if not with_members([label], ensembles) & unfit]
    asked_for, grids, ensembles = read_labels(spec, labels, None, folder)
    return replace(experiment, asked_for=asked_for, grids=grids, ensembles=ensembles)


def _cross_validate(experiment: Experiment, options: RunOptions) -> Execution:
    """Run the folds, reusing any fits that are cached in the spec's default results folder."""
    folds = replace(experiment.for_scores_only(), test_set=None)
    earlier = earlier_run(experiment, _run_folder(experiment))
    cache = borrowed_cache(_run_folder(experiment) / CACHE)
    with open_executor(options, folds.name, folds.fit_count) as executor:
        execution = cross_validate(with_budget_of(earlier, folds), executor, cache, earlier)
    for note in execution.notes:
        log.warning("%s", note)
    return execution


def _ranking(experiment: Experiment, options: RunOptions, include_rows: bool) -> list[Winner]:
    """Return the label to save, and then the others as a run would rank them."""
    execution = _cross_validate(experiment, options)
    scorer = assemble(execution)
    ranked = _ranked_labels(scorer, execution)
    scorer.warn_of_fallback(ranked[0].label.name, ranked[0].selection.metric)
    winners = {one: _as_winner(execution.plan.experiment, scorer, one) for one in ranked}
    saved, candidates = ranked[0], ranked
    safer = safer_ensemble(scorer, ranked)
    if safer and (include_rows or not _holds_rows(experiment, winners[safer])):
        name = saved.label.name
        log.info(
            "%s",
            f"{name} comes first, but its lead over {safer.label.name} may be luck, and an "
            f"ensemble is the safer choice for new rows. To save {name} instead, add "
            f"{shlex.join(['--model', name])}",
        )
        saved, candidates = safer, [safer]
    first = winners.pop(saved)._replace(
        intervals=None if experiment.task.classes else PredictionIntervals.of(saved.for_estimate),
        full_score=_full_score(scorer, candidates),
    )
    return [first, *winners.values()]


def _ranked_labels(scorer: Scorer, execution: Execution) -> list[Choices]:
    """Return the labels that were asked for, best first. Warn of every label that failed."""
    asked_for, choices = execution.plan.experiment.asked_for, choose(scorer)
    finished = [one for one in choices if isinstance(one, Choices) and one.label.name in asked_for]
    failures = [one for one in choices if isinstance(one, NoResult)]
    if not finished:
        first = next(one for one in failures if one.label.name in asked_for)
        raise FitError(_failure(first, execution))
    for failure in dict.fromkeys(_failure(one, execution) for one in failures):
        log.warning("%s. It is left out", failure)
    ranked: list[Choices] = []
    while others := [one for one in finished if one not in ranked]:
        ranked.append(best_label(scorer, others))
    return ranked


def _full_score(scorer: Scorer, ranked: list[Choices]) -> str:
    """Describe the best label's score as a run's report would, beside the baseline's."""
    best, metric = ranked[0], ranked[0].selection.metric
    rivals = [one for one in ranked if one.selection.metric == scorer.primary]
    if len(rivals) > 1:
        estimate = estimate_of_best(scorer, rivals)
    else:
        measured = best.measured(scorer)
        estimate = scorer.estimate(measured, best.for_estimate, metric, best.had_alternatives)
    name, scores = list(scorer.baselines().items())[-1]
    baseline = (
        f"{scorer.run.task.baseline_phrase(name)} gets {rounded(metric, scores[metric.name])}"
    )
    return f"{metric.noun} {in_a_sentence(metric, *estimate)} in cross-validation, while {baseline}"


def _as_winner(experiment: Experiment, scorer: Scorer, choices: Choices) -> Winner:
    members = [final_fit_of(experiment, point) for point in choices.final]
    weights = list(choices.final.values()) if choices.label.is_ensemble else None
    metric = choices.selection.metric
    score = f"{metric.noun} {rounded(metric, scorer.mean(choices.for_estimate, metric))}"
    threshold = choices.final_point.threshold
    return Winner(choices.label.name, members, weights, threshold, score, choices.is_geometric)


def _failure(failure: NoResult, execution: Execution) -> str:
    """Say why a label has no result, with the cause of the first failed fit behind it."""
    to_blame = [label.identity for label in failure.failed_labels]
    planned = [label for label in execution.plan.labels if label.identity in to_blame]
    failed = execution.failed(fit for label in planned for fit in label.all_fits)
    causes = [failure.reason] if failure.reason else []
    causes += [cause for _, cause in failed[:1]]
    return f"{failure.label.name} failed in cross-validation: {': '.join(causes)}"


def _train(experiment: Experiment, winner: Winner) -> tuple[list[str], ModelFile]:
    """Train the winner in a worker, as a run does: on one thread, each fit within the time limit.

    Return the fits' distinct warnings, and the file.
    """
    limit = experiment.spec.time_limit
    with borrowed_worker() as worker:
        limits = [None, *(limit for _ in winner.members), None]
        steps: list[Any] = worker.steps(train_then_store, (experiment, winner), limits)
    if isinstance(steps[-1], Lost):
        raise FitError(f"{winner.label} failed: {cause_of(steps[-1], limit)}")
    _, *notes, file = steps
    return list(dict.fromkeys(chain.from_iterable(notes))), file

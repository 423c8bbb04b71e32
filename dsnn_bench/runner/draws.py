"""Cross-validate an experiment, and settle which draws of its searches count."""

from dataclasses import replace
from pathlib import Path

from dsnn_bench.core.errors import InputError
from dsnn_bench.results.records import RunRecord
from dsnn_bench.results.run_results import Results, parameters_json
from dsnn_bench.runner.budget import Budget
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.execution import Execution, Executor
from dsnn_bench.runner.plan import plan_fits
from dsnn_bench.runner.record import describe_request
from dsnn_bench.spec.experiment import Experiment


def cross_validate(
    experiment: Experiment, executor: Executor, cache: Cache | None, earlier: RunRecord | None
) -> Execution:
    """Run the folds. `earlier` is a run of this experiment under a budget, if there was one.

    The draws that a budget allows depend on the clock. So the same budget takes the earlier run's
    draws again, and a larger one adds to them.
    """
    budget = experiment.spec.budget
    if budget is None:
        execution = executor.execute(plan_fits(experiment), cache)
    elif earlier and earlier.spec.budget == budget:
        repeated = experiment.with_draws(earlier.draws)
        executor.progress.skip(experiment.fit_count - repeated.fit_count)
        execution = executor.execute(plan_fits(repeated), cache)
    else:
        draws = earlier.draws if earlier and (earlier.spec.budget or 0) < budget else {}
        execution = Budget(experiment, executor, cache).spend(draws)
    return _without_failed_draws(execution)


def earlier_run(experiment: Experiment, folder: Path) -> RunRecord | None:
    """Return a folder's run, if it had a budget and the same labels, folds and data."""
    try:
        earlier = Results.load(folder).record
    except InputError:
        return None
    old, new = earlier.spec, describe_request(experiment, folder).spec
    is_alike = (
        earlier.data.content == experiment.dataset.fingerprint
        and (old.cv, old.imputation) == (new.cv, new.imputation)
        and new.models.items() <= old.models.items()
    )
    return earlier if old.budget and is_alike else None


def with_budget_of(earlier: RunRecord | None, experiment: Experiment) -> Experiment:
    """Give an experiment the budget that its earlier run had, so that it takes the same draws."""
    if earlier is None or earlier.spec.budget is None:
        return experiment
    spec = experiment.spec.model_copy(update={"budget": earlier.spec.budget})
    return replace(experiment, spec=spec)


def _without_failed_draws(execution: Execution) -> Execution:
    """Leave out each draw that has a failed fit, unless its search would have no draw left."""
    experiment, kept, lost, notes = execution.plan.experiment, {}, {}, []
    for grid in experiment.grids:
        if not grid.search:
            continue
        causes = {
            index: cause
            for label in execution.plan.labels
            if label.grid is grid
            for index, fits in enumerate(label.fits)
            for _, cause in execution.failed(fits)
        }
        if len(causes) == grid.size:
            causes = {}
        lost[grid.label] = [grid.search.numbers[index] for index in causes]
        kept[grid.label] = set(grid.search.numbers) - set(lost[grid.label])
        for cause in dict.fromkeys(causes.values()):
            failed = [grid.points[index] for index in causes if causes[index] == cause]
            notes.append(
                f"{grid.label}: {len(failed)} of {grid.size} draws failed and were left out, "
                f"such as {parameters_json(failed[0])}: {cause}"
            )
    if not notes:
        return execution
    plan = plan_fits(experiment.with_draws(kept))
    return replace(execution, plan=plan, notes=notes, failed_draws=lost)

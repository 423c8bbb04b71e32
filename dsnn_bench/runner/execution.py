"""Get every fit's result: from the cache, or from workers that may hang or die."""

import logging
import math
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dsnn_bench.core.errors import InputError, counted
from dsnn_bench.parallel.progress import Progress
from dsnn_bench.parallel.resources import core_count, free_memory
from dsnn_bench.parallel.worker import LocalPool, Lost, Pool
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.evaluation import Failure, Fit, FitResult, FitResults, Job, evaluate_job
from dsnn_bench.runner.kept_models import KeptModels
from dsnn_bench.runner.plan import Plan, make_jobs
from dsnn_bench.spec.memory import gigabytes, needs_on
from dsnn_bench.tasks.predictions import Predictions

log = logging.getLogger(__name__)

_LIBRARY_BYTES = 200 * 2**20
"""The memory allowed for the libraries that each worker imports."""
_BYTES_PER_CELL = 40
"""A worker holds the table whole, then its fold as given, typed, imputed and scaled."""


@dataclass(frozen=True)
class RunOptions:
    """Options for how the work is done. None of them changes a result."""

    jobs: int | None = None
    scheduler: str | None = None
    fresh: bool = False
    quiet: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be at least 1, got {self.jobs}")

    @property
    def workers(self) -> int:
        return self.jobs or core_count()


class Patience(NamedTuple):
    """How long to wait for fits. One that takes longer is stopped, and gets no result."""

    seconds_for_a_fit: float = math.inf
    deadline: float = math.inf
    """For all the fits together, as a value of `time.time`."""


ENDLESS = Patience()


@dataclass(frozen=True, eq=False)
class Execution:
    """A plan that has been carried out."""

    plan: Plan
    results: FitResults
    reused: Collection[str]
    """The keys of the results that came from the cache."""
    seconds: float
    interpretation_deadline: float = math.inf
    """Under a budget, importances and effects are stopped at this value of `time.time`."""
    notes: Sequence[str] = ()
    """The warnings about draws that failed, and so are no longer in the plan."""
    failed_draws: dict[str, list[int]] = field(default_factory=dict)
    """The numbers of those draws, by label."""

    def predictions_of(self, fit: Fit) -> Predictions | None:
        if isinstance(result := self.results[fit.key], Failure):
            return None
        dataset, test_set = self.plan.experiment.dataset, self.plan.test_set
        outcomes = test_set.outcomes if test_set else dataset.outcomes.take(fit.split.test)
        positive = dataset.task.positive
        return Predictions(
            outcomes, result.predicted, result.scores, result.are_probabilities, positive
        )

    def finished(self, fits: Iterable[Fit]) -> list[tuple[Fit, FitResult]]:
        """Return those of the fits that succeeded, with their results."""
        pairs = [(fit, self.results[fit.key]) for fit in fits]
        return [(fit, result) for fit, result in pairs if isinstance(result, FitResult)]

    def failed(self, fits: Iterable[Fit]) -> list[tuple[Fit, str]]:
        """Return those of the fits that failed, with their causes."""
        pairs = [(fit, self.results[fit.key]) for fit in fits]
        return [(fit, result.cause) for fit, result in pairs if isinstance(result, Failure)]


@dataclass(frozen=True)
class Executor:
    """Runs the fits of plans, and shows their progress."""

    options: RunOptions
    pool: Pool | None
    """A cluster's pool, or None to run here with as many workers as memory allows each plan."""
    progress: Progress
    kept: KeptModels | None = None

    def execute(self, plan: Plan, cache: Cache | None = None) -> Execution:
        """Get the result of each fit in a plan, from the cache or else by running it."""
        started = time.perf_counter()
        fits = plan.fits
        stored = self.stored(fits, cache)
        to_run = [fit for fit in fits if fit.key not in stored]
        self.progress.say(
            f"{plan.experiment.name}: {counted(len(to_run), 'fit')} to run, {len(stored):,} reused"
        )
        self.progress.skip(sum(len(label.all_fits) for label in plan.labels) - len(to_run))
        results = stored | self.run(plan, to_run, cache)
        return Execution(plan, results, stored.keys(), time.perf_counter() - started)

    def stored(self, fits: list[Fit], cache: Cache | None) -> FitResults:
        return {} if cache is None or self.options.fresh else cache.get_all(fits)

    def run(
        self, plan: Plan, fits: list[Fit], cache: Cache | None, patience: Patience = ENDLESS
    ) -> FitResults:
        """Run fits, and store each result."""
        results: FitResults = {}

        def keep(finished: FitResults) -> None:
            for key, result in finished.items():
                if isinstance(result, FitResult) and result.model:
                    finished[key] = replace(result, model=None)
                    if self.kept:
                        self.kept.put_all({key: result.model})
            if cache:
                cache.put_all(finished)
            results.update(finished)
            self.progress.advance(len(finished))

        if fits:
            _run_all(self.pool_for(plan, fits), plan, make_jobs(fits), keep, patience, retries=True)
            self.progress.skip(len(fits) - len(results))
        return results

    def pool_for(self, plan: Plan, fits: list[Fit]) -> Pool:
        return self.pool or LocalPool(affordable_workers(plan, fits, self.options.workers))


@contextmanager
def open_executor(options: RunOptions, title: str, fit_count: int) -> Iterator[Executor]:
    """Open one progress bar, and one connection to any cluster, to serve any number of plans."""
    with (
        nullcontext() if options.scheduler is None else _connect(options.scheduler) as pool,
        Progress(title, fit_count, "fits", quiet=options.quiet) as progress,
    ):
        yield Executor(options, pool, progress)


def _connect(scheduler: str) -> AbstractContextManager[Pool]:
    try:
        from dsnn_bench.parallel.cluster import connect
    except ImportError:
        raise InputError("--scheduler needs Dask; install dsnn-bench's `cluster` extra") from None
    return connect(scheduler)


def _run_all(
    pool: Pool,
    plan: Plan,
    jobs: list[Job],
    keep: Callable[[FitResults], None],
    patience: Patience,
    *,
    retries: bool,
) -> None:
    """Run the jobs, and pass each one's results to `keep`."""
    limit = plan.experiment.spec.time_limit
    common = (plan.experiment.dataset, plan.test_set, bool(limit))
    is_impatient = patience.seconds_for_a_fit < (limit or math.inf)
    seconds = patience.seconds_for_a_fit if is_impatient else limit
    calls = pool.map(evaluate_job, jobs, *common, time_limit=seconds, deadline=patience.deadline)
    to_retry = []
    with closing(calls):
        for job, results in calls:
            finished: FitResults = {}
            for fit, result in zip(job, results, strict=True):
                if result is Lost.PAST_DEADLINE or (result is Lost.TIMED_OUT and is_impatient):
                    continue
                if result is Lost.DIED and retries:
                    to_retry.append(fit)
                elif isinstance(result, Lost):
                    waited = limit if limit and result is Lost.TIMED_OUT else 0.0
                    finished[fit.key] = Failure(cause_of(result, limit), waited)
                else:
                    finished[fit.key] = result
            keep(finished)
    # The system may have killed a worker because others took the memory, so retry each fit alone.
    for fit in to_retry:
        _run_all(pool, plan, [[fit]], keep, patience, retries=False)


def cause_of(loss: Lost, time_limit: float | None) -> str:
    """Explain to the user why a worker gave no result for a fit."""
    if loss is Lost.TIMED_OUT:
        return f"stopped at the time limit of {time_limit:g} s; raise `time_limit`"
    return "its worker died, though it ran alone (a crash, or out of memory)"


def affordable_workers(plan: Plan, fits: list[Fit], wanted: int) -> int:
    """Return how many of the wanted workers fit in memory if each ran the largest of these fits."""
    experiment = plan.experiment
    need_of = needs_on(experiment, max(len(fit.split.train) for fit in fits))
    largest = max(fits, key=lambda fit: need_of(fit.model, fit.columns))
    need, setting = need_of(largest.model, largest.columns)
    need += _LIBRARY_BYTES + _BYTES_PER_CELL * experiment.dataset.frame.size
    free = free_memory()
    workers = max(1, min(wanted, int(free // need)))
    if workers < min(wanted, len(fits)):
        label = next(label.grid.label for label in plan.labels if largest in label.all_fits)
        log.warning(
            "%s: using %d of %d workers, as each may need %s for %s, and %s is free. To use more, "
            "lower or change its `%s`",
            experiment.name,
            workers,
            wanted,
            gigabytes(need),
            label,
            gigabytes(free),
            setting,
        )
    return workers

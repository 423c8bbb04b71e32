"""Get every fit's outcome: from the cache, or from workers that may die."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.sharing import forget_shared
from dsnn_bench.parallel.pools import LocalPool, Pool, WorkerLostError
from dsnn_bench.parallel.progress import Progress
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.evaluation import Failure, Fit, Job, Outcomes, evaluate_job
from dsnn_bench.runner.plan import Plan, make_jobs
from dsnn_bench.runner.provenance import code_fingerprint
from dsnn_bench.scoring.predictions import Predictions
from dsnn_bench.table.dataset import Dataset

_WORKER_DIED = Failure("its worker died, also when it ran alone (a crash, or out of memory)")


@dataclass(frozen=True)
class RunOptions:
    """How the work is done. None of it changes a number."""

    jobs: int | None = None
    scheduler: str | None = None
    fresh: bool = False
    quiet: bool = False


@dataclass(frozen=True, eq=False)
class Execution:
    """A plan that has been carried out."""

    plan: Plan
    outcomes: Outcomes
    reused: int
    seconds: float

    def predictions_of(self, fit: Fit) -> Predictions | None:
        if isinstance(outcome := self.outcomes[fit.key], Failure):
            return None
        truth = self.plan.experiment.dataset.y[fit.split.test]
        return fit.task.predictions(
            truth, outcome.predicted, outcome.scores, outcome.are_probabilities
        )


@dataclass(frozen=True)
class Executor:
    options: RunOptions
    fit_pool: Pool
    figure_pool: LocalPool
    progress: Progress

    def execute(self, plan: Plan, cache: Cache | None = None) -> Execution:
        started, experiment, fits = time.perf_counter(), plan.experiment, plan.fits
        outcomes = {} if cache is None or self.options.fresh else cache.get_all(fits)
        reused, to_run = len(outcomes), [fit for fit in fits if fit.key not in outcomes]
        self.progress.say(f"{experiment.name}: {len(to_run)} fits to run, {reused} reused")
        self.progress.skip(plan.fit_count - len(to_run))

        def keep(finished: Outcomes) -> None:
            if cache:
                cache.put_all(finished)
            outcomes.update(finished)
            self.progress.advance(len(finished))

        try:
            self._run_all(experiment.dataset, make_jobs(to_run), keep)
        finally:
            forget_shared()
        return Execution(plan, outcomes, reused, time.perf_counter() - started)

    def _run_all(self, dataset: Dataset, jobs: list[Job], keep: Callable[[Outcomes], None]) -> None:
        waiting = deque(jobs)
        while waiting:
            # Any fit under way may have killed the worker. Alone, only the guilty one does.
            for suspect in self._run_until_loss(dataset, waiting, keep):
                if self._run_until_loss(dataset, deque([[suspect]]), keep):
                    keep({suspect.key: _WORKER_DIED})

    def _run_until_loss(
        self, dataset: Dataset, waiting: deque[Job], keep: Callable[[Outcomes], None]
    ) -> list[Fit]:
        """Take jobs from `waiting` until none is left or a worker dies. Returns the fits lost."""
        under_way: dict[str, Fit] = {}

        def jobs() -> Iterator[Job]:
            while waiting:
                job = waiting.popleft()
                under_way.update({fit.key: fit for fit in job})
                yield job

        try:
            with closing(self.fit_pool.map(evaluate_job, jobs(), dataset)) as results:
                for finished in results:
                    keep(finished)
                    for key in finished:
                        del under_way[key]
        except WorkerLostError:
            pass
        return list(under_way.values())


@contextmanager
def open_executor(options: RunOptions, title: str, fit_count: int) -> Iterator[Executor]:
    """One pool of workers and one progress bar, for any number of plans."""
    local = LocalPool(options.jobs)
    with (
        _connect(options.scheduler)
        if options.scheduler is not None
        else nullcontext(local) as pool,
        Progress(title, fit_count, "fits", quiet=options.quiet) as progress,
    ):
        yield Executor(options, pool, local, progress)


def _connect(scheduler: str) -> AbstractContextManager[Pool]:
    try:
        from dsnn_bench.parallel.cluster import connect
    except ImportError:
        raise InputError("--scheduler needs Dask; install dsnn-bench's `cluster` extra") from None
    return connect(scheduler, code_fingerprint)

"""Get every fit's outcome: from the cache, or from workers that may die."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass

from joblib import delayed

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.sharing import forget_shared
from dsnn_bench.parallel.pools import Call, LocalPool, Pool, WorkerLostError
from dsnn_bench.parallel.progress import progress_bar
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.evaluation import Failure, Outcome, Outcomes, evaluate_job
from dsnn_bench.runner.plan import Fit, Job, make_jobs
from dsnn_bench.table.dataset import Dataset

_WORKER_DIED = Failure("its worker died, also when it ran alone (a crash, or out of memory)")


def open_pool(jobs: int | None, scheduler: str | None) -> AbstractContextManager[Pool]:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, got {jobs}")
    if scheduler is None:
        return nullcontext(LocalPool(jobs))
    try:
        from dsnn_bench.parallel.cluster import connect
    except ImportError:
        raise InputError("--scheduler needs Dask; install dsnn-bench's `cluster` extra") from None
    return connect(scheduler)


@dataclass(frozen=True)
class Execution:
    pool: Pool
    quiet: bool = False
    fresh: bool = False

    def outcomes(
        self, title: str, dataset: Dataset, fits: list[Fit], cache: Cache | None = None
    ) -> tuple[Outcomes, int]:
        """All the outcomes, and how many of them came from the cache."""
        outcomes: Outcomes = {}
        if cache and not self.fresh:
            outcomes = {fit.key: found for fit in fits if (found := cache.get(fit.key))}
        reused = len(outcomes)
        jobs = make_jobs(fit for fit in fits if fit.key not in outcomes)

        with progress_bar(title, sum(map(len, jobs)), reused, self.quiet) as advance:

            def keep(finished: Outcomes) -> None:
                for key, outcome in finished.items():
                    if cache and isinstance(outcome, Outcome):
                        cache.put(key, outcome)
                outcomes.update(finished)
                advance(len(finished))

            try:
                self._run_all(dataset, jobs, keep)
            finally:
                forget_shared()
        return outcomes, reused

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

        def calls() -> Iterator[Call]:
            while waiting:
                job = waiting.popleft()
                under_way.update({fit.key: fit for fit in job})
                yield delayed(evaluate_job)(dataset, job)

        try:
            with closing(self.pool.run(calls(), common=dataset)) as results:
                for finished in results:
                    keep(finished)
                    for key in finished:
                        del under_way[key]
        except WorkerLostError:
            pass
        return list(under_way.values())

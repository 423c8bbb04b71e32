"""Run batches of calls side by side, in this machine's processes."""

import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from queue import LifoQueue
from typing import Any, Protocol, TypeVar

from joblib import Parallel, delayed

from dsnn_bench.parallel.worker import Lost, T, Worker, borrowed_worker

Batch = TypeVar("Batch", bound=Sequence[Any])


class Pool(Protocol):
    """Runs batches of calls in parallel, on this machine or on a cluster."""

    def map(
        self,
        function: Callable[..., Iterable[T]],
        batches: Iterable[Batch],
        *common: Any,
        time_limit: float | None = None,
    ) -> Generator[tuple[Batch, list[T | Lost]]]:
        """Yield each batch with its results, as the batches finish. See `Worker.run_batch`."""


@dataclass(frozen=True)
class LocalPool:
    """A `Pool` of processes on this machine.

    joblib deals out the batches, and each of its threads feeds one worker process. joblib's own
    processes will not do: one timeout or crash among them aborts every other call.
    """

    workers: int

    def map(
        self,
        function: Callable[..., Iterable[T]],
        batches: Iterable[Batch],
        *common: Any,
        time_limit: float | None = None,
    ) -> Generator[tuple[Batch, list[T | Lost]]]:
        free: LifoQueue[Worker] = LifoQueue()

        def run(batch: Batch) -> tuple[Batch, list[T | Lost]]:
            worker = free.get()
            try:
                return batch, worker.run_batch(function, common, batch, time_limit)
            finally:
                free.put(worker)

        parallel = Parallel(
            self.workers, backend="threading", return_as="generator_unordered", batch_size=1
        )
        # Leaving this block early kills the workers, which frees the threads that wait for them.
        with ExitStack() as stack:
            for worker in [stack.enter_context(borrowed_worker()) for _ in range(self.workers)]:
                free.put(worker)
            finished = parallel(delayed(run)(batch) for batch in batches)
            stack.callback(_close_quietly, finished)
            # `yield from` would close joblib's generator itself, and not quietly.
            for result in finished:  # noqa: UP028
                yield result


def _close_quietly(finished: Generator[Any]) -> None:
    """Close joblib's generator without its warning about dropped calls.

    A run that was stopped has already said why.
    """
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        finished.close()

"""Run batches of calls side by side, in this machine's processes."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from queue import LifoQueue
from typing import Any, Protocol, TypeVar

from dsnn_bench.parallel.worker import Lost, T, Worker, borrowed_worker

Batch = TypeVar("Batch", bound=Sequence[Any])

BATCHES_A_WORKER = 2
"""One runs, and the next is already there."""


class Pool(Protocol):
    def map(
        self,
        function: Callable[..., Iterable[T]],
        batches: Iterable[Batch],
        *common: Any,
        time_limit: float | None = None,
    ) -> Generator[tuple[Batch, list[T | Lost]]]:
        """Each batch with its results, as they finish. See `Worker.run_batch`."""


@dataclass(frozen=True)
class LocalPool:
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

        # Left early, this kills the workers first, and so frees the threads that wait for them.
        with ThreadPoolExecutor(self.workers) as threads, ExitStack() as borrowed:
            for worker in [borrowed.enter_context(borrowed_worker()) for _ in range(self.workers)]:
                free.put(worker)
            waiting, slots = iter(batches), BATCHES_A_WORKER * self.workers
            under_way: set[Future[tuple[Batch, list[T | Lost]]]] = set()
            while True:
                under_way |= {
                    threads.submit(run, b) for b in islice(waiting, slots - len(under_way))
                }
                if not under_way:
                    return
                finished, under_way = wait(under_way, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in finished)

"""Passes on the number of workers, until the runner calls `publish_run`."""

from dsnn_bench.runner.execution import Executor


def draw_figures(results: object, executor: Executor, archive: object) -> int:
    return executor.options.workers


drawings_of = None

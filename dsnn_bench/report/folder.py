"""Forwards to `publish_run`, until the runner calls that."""

from dsnn_bench.report.publishing import publish_run
from dsnn_bench.scoring.stored.results import Results


def publish(results: Results, workers: int, stored: object) -> None:
    publish_run(results, workers)

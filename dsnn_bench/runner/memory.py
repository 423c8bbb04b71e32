"""Start no more workers than the free memory holds."""

import logging

from dsnn_bench.parallel.resources import free_memory
from dsnn_bench.runner.evaluation import Fit
from dsnn_bench.runner.plan import Plan
from dsnn_bench.spec.memory import gigabytes, needs_on

log = logging.getLogger(__name__)

_LIBRARY_BYTES = 200 * 2**20
"""The memory allowed for the libraries that each worker imports."""
_BYTES_PER_CELL = 40
"""A worker holds the table whole, then its fold as given, typed, imputed and scaled."""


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
        label = next(
            search.grid.label
            for search in plan.searches
            if any(largest in point_fits for point_fits in search.fits)
        )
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

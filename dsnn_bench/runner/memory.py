"""Start no more workers than the free memory holds."""

import logging

from dsnn_bench.parallel.resources import free_memory
from dsnn_bench.runner.evaluation import Fit
from dsnn_bench.runner.plan import Plan
from dsnn_bench.spec.memory import gigabytes, sizes_of

log = logging.getLogger(__name__)

_LIBRARY_BYTES = 200 * 2**20
_BYTES_A_CELL = 40
"""A worker holds the table whole, then its fold as given, typed, imputed and scaled."""


def affordable_workers(plan: Plan, fits: list[Fit], wanted: int) -> int:
    """As if each ran the largest of these fits."""
    experiment = plan.experiment
    size_with = sizes_of(experiment, max(len(fit.split.train) for fit in fits))
    largest = max(fits, key=lambda fit: fit.model.footprint(size_with(fit.columns)))
    need, setting = largest.model.footprint(size_with(largest.columns))
    need += _LIBRARY_BYTES + _BYTES_A_CELL * experiment.dataset.frame.size
    free = free_memory()
    workers = max(1, min(wanted, int(free // need)))
    if workers < min(wanted, len(fits)):
        label = next(s.grid.label for s in plan.searches if any(largest in f for f in s.fits))
        log.warning(
            "%s: using %d of %d workers, as each may need %s for %s, and %s is free. To use more, "
            "lower or change its `%s`",
            *(experiment.name, workers, wanted, gigabytes(need), label, gigabytes(free), setting),
        )
    return workers

"""Estimate a fit's memory before it runs, and refuse one that this machine cannot hold."""

from collections.abc import Callable
from functools import cache

from dsnn_bench.core.errors import SettingError, under
from dsnn_bench.models.footprint import Size
from dsnn_bench.parallel.resources import process_memory_limit
from dsnn_bench.scoring.designs import INNER_FOLDS, CrossValidation
from dsnn_bench.spec.experiment import Experiment

_BYTES_A_ROW_OF_A_SPLIT = 6
"""Four for its index, and two for its place in the stored predictions and their copy."""


def sizes_of(experiment: Experiment, rows: int) -> Callable[[tuple[str, ...]], Size]:
    """Gives the size of a training table with these columns."""
    schema = experiment.dataset.schema()
    features = dict(zip(schema.names, schema.features, strict=True))
    return cache(lambda columns: Size.of([features[name] for name in columns], rows))


def gigabytes(count: float) -> str:
    return f"{count / 2**30:,.1f} GB"


def refuse_excess_splits(cv: CrossValidation, rows: int) -> None:
    """Every split lists nearly all the rows, so very many folds can fill the memory."""
    count = min(cv.folds, rows) * cv.repeats * (1 + INNER_FOLDS if cv.selection == "nested" else 1)
    if (need := _BYTES_A_ROW_OF_A_SPLIT * count * rows) > (limit := process_memory_limit()):
        raise SettingError(
            f"{count:,} splits of {rows:,} rows would need about {gigabytes(need)} of memory, and "
            f"there is {gigabytes(limit)} here; use fewer folds or repeats"
        )


def refuse_excess_memory(experiment: Experiment, rows: int) -> None:
    size_with, limit = sizes_of(experiment, rows), process_memory_limit()
    for grid in experiment.grids:
        need, setting = max(
            experiment.estimator(grid, point).footprint(size_with(experiment.columns_of(point)))
            for point in grid.points
        )
        if need > limit:
            with under("models", grid.label):
                raise SettingError(
                    f"a fit would need about {gigabytes(need)}, and there is {gigabytes(limit)} "
                    f"here; lower or change `{setting}`",
                    (setting,),
                )

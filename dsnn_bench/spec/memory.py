"""Estimate a fit's memory before it runs, and refuse one that this machine cannot hold."""

from collections.abc import Callable
from functools import cache

from dsnn_bench.core.errors import SettingError, under
from dsnn_bench.models.footprint import Size
from dsnn_bench.parallel.resources import process_memory_limit
from dsnn_bench.scoring.designs import INNER_FOLDS, CrossValidation
from dsnn_bench.spec.experiment import Experiment

_BYTES_PER_SPLIT_ROW = 6
"""A row takes four bytes for its index, and two in the stored predictions and their copy."""


def sizes_of(experiment: Experiment, rows: int) -> Callable[[tuple[str, ...]], Size]:
    """Return a function that gives the size of a training table of `rows` rows from its columns."""
    schema = experiment.dataset.schema()
    features = dict(zip(schema.names, schema.features, strict=True))
    return cache(lambda columns: Size.of([features[name] for name in columns], rows))


def gigabytes(count: float) -> str:
    return f"{count / 2**30:,.1f} GB"


def refuse_excess_splits(cv: CrossValidation, rows: int) -> None:
    """Refuse a design whose splits alone would fill the memory. Each lists nearly every row."""
    count = min(cv.folds, rows) * cv.repeats * (1 + INNER_FOLDS if cv.selection == "nested" else 1)
    need = _BYTES_PER_SPLIT_ROW * count * rows
    limit = process_memory_limit()
    if need > limit:
        raise SettingError(
            f"{count:,} splits of {rows:,} rows would need about {gigabytes(need)} of memory, and "
            f"there is {gigabytes(limit)} here; use fewer folds or repeats"
        )


def refuse_excess_memory(experiment: Experiment, rows: int) -> None:
    """Refuse a label whose largest fit on `rows` rows would not fit in this machine's memory."""
    size_with = sizes_of(experiment, rows)
    limit = process_memory_limit()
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

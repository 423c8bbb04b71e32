"""Estimate a fit's memory before it runs, and refuse one that this machine cannot hold."""

from dsnn_bench.core.errors import SettingError, under
from dsnn_bench.models.footprint import Size
from dsnn_bench.parallel.resources import process_memory_limit
from dsnn_bench.spec.experiment import Experiment


def size_of(experiment: Experiment, rows: int) -> Size:
    return Size.of(experiment.dataset.schema().features, rows)


def gigabytes(count: float) -> str:
    return f"{count / 2**30:,.1f} GB"


def refuse_excess_memory(experiment: Experiment, rows: int) -> None:
    size, limit = size_of(experiment, rows), process_memory_limit()
    for grid in experiment.grids:
        need, setting = max(experiment.estimator(grid, p).footprint(size) for p in grid.points())
        if need > limit:
            with under("models", grid.label):
                raise SettingError(
                    f"a fit would need about {gigabytes(need)}, and there is {gigabytes(limit)} "
                    f"here; lower or change `{setting}`",
                    (setting,),
                )

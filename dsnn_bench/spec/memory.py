"""Estimate a fit's memory before it runs, and refuse one that this machine cannot hold."""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.settings import resolve_amount
from dsnn_bench.learning.encoding import Encoding, encoded_width
from dsnn_bench.learning.snn.readout import MOST_VALIDATION_ROWS
from dsnn_bench.learning.wsnn.training import MOST_EXACT_ROWS
from dsnn_bench.models.base import ROWS_PREDICTED_AT_ONCE, Learner
from dsnn_bench.models.mlp import layer_sizes
from dsnn_bench.parallel.resources import process_memory_limit
from dsnn_bench.scoring.designs import INNER_FOLDS, CrossValidation
from dsnn_bench.spec.experiment import Experiment

_BYTES_PER_SPLIT_ROW = 6
"""A row takes four bytes for its index, and two in the stored predictions and their copy."""

# The bytes for each cell of a matrix, with the copies that a fit makes of it.
_ENCODED_CELL, _NETWORK_WEIGHT = 32.0, 28.0
_KERNEL_CELL, _SOLVED_KERNEL_CELL = 8.0, 20.0
_VALIDATED_ACTIVATION, _PAIR_OF_PROTOTYPES = 24.0, 40.0


class Need(NamedTuple):
    """Roughly the memory that a fit needs, and the setting that lowers it."""

    bytes: float
    setting: str


def largest_matrix(estimator: Learner, rows: int, width: Callable[[Encoding], int]) -> Need:
    """Return the need of the largest matrix that an estimator's settings call for.

    A setting has one meaning in all models, so its name is enough. `width` gives the table's number
    of columns under an encoding.
    """
    idle = estimator.idle_settings()
    settings = {
        name: value for name, value in estimator.get_params(deep=False).items() if name not in idle
    }
    columns = width(settings.get("encode", "native"))
    needs = [Need(_ENCODED_CELL * rows * columns, "encode")]
    if settings.get("kernel") == "gower":
        needs.append(Need(_KERNEL_CELL * rows * (rows + ROWS_PREDICTED_AT_ONCE), "kernel"))
    if settings.get("prototypes"):
        count = min(rows, resolve_amount(settings["prototypes"], rows))
        per_prototype = (
            estimator.bytes_per_activation * rows
            + _VALIDATED_ACTIVATION * min(rows, MOST_VALIDATION_ROWS)
            + _PAIR_OF_PROTOTYPES * count
        )
        needs.append(Need(count * per_prototype, "prototypes"))
    elif "prototypes" in settings:
        # Every row is then a prototype, but a large table is solved one region at a time.
        needs.append(Need(_SOLVED_KERNEL_CELL * min(rows, MOST_EXACT_ROWS) ** 2, "prototypes"))
    if "hidden" in settings:
        layers = pairwise((columns, *layer_sizes(settings["hidden"])))
        weights = sum(float(below) * above for below, above in layers)
        needs.append(Need(_NETWORK_WEIGHT * weights, "hidden"))
    return max(needs)


def needs_on(experiment: Experiment, rows: int) -> Callable[[Learner, tuple[str, ...]], Need]:
    """Return a function that gives an estimator's need on `rows` rows of the named columns."""
    schema = experiment.dataset.schema()
    features = dict(zip(schema.names, schema.features, strict=True))

    @cache
    def width(columns: tuple[str, ...], encode: Encoding) -> int:
        return encoded_width([features[name] for name in columns], encode)

    return lambda estimator, columns: largest_matrix(estimator, rows, partial(width, columns))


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
    need_of = needs_on(experiment, rows)
    limit = process_memory_limit()
    for grid in experiment.grids:
        need, setting = max(
            need_of(experiment.estimator(grid, point), experiment.columns_of(point))
            for point in grid.points
        )
        if need > limit:
            raise SettingError(
                f"a fit would need about {gigabytes(need)}, and there is {gigabytes(limit)} here; "
                f"lower or change `{setting}`",
                ("models", grid.label, setting),
            )

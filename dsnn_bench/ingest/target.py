"""Read the target column, as classes or as numbers."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Bools, Floats
from dsnn_bench.core.errors import InputError, SettingError, listing, under
from dsnn_bench.ingest.amounts import (
    without_symbol,
)
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.numbers import (
    is_number,
    is_placeholder,
    is_whole,
)
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.ingest.source import Target
from dsnn_bench.table.table import known
from dsnn_bench.tasks.classification import Classification
from dsnn_bench.tasks.regression import Regression
from dsnn_bench.tasks.task import Task

_MOST_NUMERIC_CLASSES = 30
_MOST_FRACTIONAL_CLASSES = 10
_LEAST_ROWS_PER_CLASS = 20
"""Many different whole numbers are still classes if each has this many rows, on average."""
_WIDEST_SPAN = 1e100
"""A numeric target is squared, so its range must be far from the limits of a float."""


class TargetValues(NamedTuple):
    task: Task
    y: Array
    """The class index or the number of each row that has a target."""
    is_known: Bools
    """For every row of the file, whether it has a target."""
    cuts: tuple[float, ...] = ()


def read_target(reader: CellReader, column: RawColumn, target: Target) -> TargetValues:
    if target.task == Regression.name:
        numbers = _varying_numbers(reader, column)
        y = known(numbers)
        return TargetValues(Regression.of(y), y, ~np.isnan(numbers))
    classes = read_classes(reader, column, target.bins)
    if len(classes.categories) < 2:
        raise InputError(
            f"{reader.table.source}, column {column.name!r}: only one class or none "
            f"({listing(classes.categories)}); a comparison needs at least two. Is it the target?"
        )
    cuts = quantile_cuts(reader, column, target.bins) if target.bins else ()
    y = classes.dropna().codes.astype(int)
    with under("positive"):
        task = Classification.of(tuple(classes.categories), y, target.positive)
    return TargetValues(task, y, classes.notna(), cuts)


def _varying_numbers(reader: CellReader, column: RawColumn) -> Floats:
    numbers = target_numbers(reader, column)
    seen = known(numbers)
    if len(np.unique(seen)) < 2:
        raise _constant_target(column)
    if not (1 / _WIDEST_SPAN < np.ptp(seen / 2) < _WIDEST_SPAN):
        raise SettingError(f"{column.name!r} is too large or small to square; change its unit")
    return numbers


def _constant_target(column: RawColumn) -> SettingError:
    return SettingError(f"{column.name!r} has fewer than two different values; is it the target?")


def read_classes(reader: CellReader, column: RawColumn, bins: int | None) -> pd.Categorical:
    """Return each row's class, which is missing where the row has no target."""
    if bins:
        return classes_by_cuts(target_numbers(reader, column), quantile_cuts(reader, column, bins))
    if looks_continuous(reader, column):
        raise SettingError(
            f"{column.name!r} holds measurements, not classes; predict them with "
            f"`target: {{column: {column.name}, task: regression}}`, or cut them into classes with "
            f"`target: {{column: {column.name}, bins: 2}}`"
        )
    classes = class_levels(reader, column)
    if len(classes.categories) > max(_MOST_NUMERIC_CLASSES, classes.notna().sum() / 2):
        raise SettingError(
            f"{column.name!r} has {len(classes.categories)} different values in {len(classes)} "
            "rows, too many to be classes; is it the right column?"
        )
    return classes


def looks_continuous(reader: CellReader, column: RawColumn) -> bool:
    """Return whether a column has too many different numbers for them to be classes."""
    levels = without_symbol(class_levels(reader, column).categories.tolist())
    if isinstance(column.declared, tuple) or not all(map(is_number, levels)):
        return False
    if not all(map(is_whole, levels)):
        return len(levels) > _MOST_FRACTIONAL_CLASSES
    return len(levels) > max(_MOST_NUMERIC_CLASSES, len(column.indices) / _LEAST_ROWS_PER_CLASS)


def class_levels(reader: CellReader, column: RawColumn) -> pd.Categorical:
    """Read the target as levels. Among numbers, a cell such as `NA` or `.` means no target."""
    levels = reader.levels(column)
    placeholders = [level for level in levels.categories if is_placeholder(level)]
    others = [level for level in levels.categories if level not in placeholders]
    if len(others) > 1 and all(map(is_number, without_symbol(others))):
        return levels.remove_categories(placeholders)
    return levels


def target_numbers(reader: CellReader, column: RawColumn) -> Floats:
    return reader.numbers(column, [cell for cell in column.cells if is_placeholder(cell)])


def quantile_cuts(reader: CellReader, column: RawColumn, bins: int) -> tuple[float, ...]:
    """Return the values that cut a numeric target into `bins` classes of about equal size."""
    values = target_numbers(reader, column)
    known = values[~np.isnan(values)]
    below_top = known[known < known.max(initial=-np.inf)]
    if not below_top.size:
        raise _constant_target(column)
    quantiles = np.quantile(known, np.arange(1, bins) / bins, method="lower")
    # A cut at the largest value would leave the top class empty.
    cuts = np.unique(np.minimum(quantiles, below_top.max()))
    if len(cuts) < bins - 1:
        problem = f"{column.name!r} has too many equal values to make {bins} classes"
        raise SettingError(f"{problem}; lower `bins`, or drop it", ("bins",))
    return tuple(cuts.tolist())


def classes_by_cuts(values: Floats, cuts: tuple[float, ...]) -> pd.Categorical:
    """Put each value in its class. A value that equals a cut goes in the lower class."""
    edges = [f"{cut:.15g}" for cut in cuts]
    between = [f"{low} to {high}" for low, high in pairwise(edges)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    return pd.Categorical.from_codes(codes, [f"up to {edges[0]}", *between, f"over {edges[-1]}"])

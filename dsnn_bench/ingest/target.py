"""Read the target column, as classes or as numbers, and refuse one that cannot be a target."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Bools, Floats, Ints, known
from dsnn_bench.core.errors import InputError, SettingError, listing, under
from dsnn_bench.core.levels import match_all, match_levels
from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.ingest.inference import is_measured
from dsnn_bench.ingest.numbers import (
    bare_numbers,
    is_number,
    is_placeholder,
    is_whole,
    read_each,
    usual_unit,
    without_symbol,
)
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.ingest.source import Target
from dsnn_bench.table.dataset import Dataset, EventCodes
from dsnn_bench.table.features import Discrete
from dsnn_bench.tasks.classification import Classification
from dsnn_bench.tasks.regression import Regression
from dsnn_bench.tasks.task import Task

_MOST_NUMERIC_CLASSES = 30
_MOST_FRACTIONAL_CLASSES = 10
_LEAST_ROWS_PER_CLASS = 20
"""Many different whole numbers are still classes if each has this many rows, on average."""
_LEAST_MEAN_ROWS_OF_A_CLASS = 4
_WIDEST_STEP_OF_CODES = 2
_WIDEST_SPAN = 1e100
"""A numeric target is squared, so its range must be far from the limits of a float."""
_MOST_HEADER_ROWS = 3
"""Up to this many of the first rows may belong to the header. Those below are taken as data."""
_LEAST_ROWS_TO_JUDGE = 5


class TargetValues(NamedTuple):
    task: Task
    y: Array
    """The class index or the number of each row that has a target."""
    is_known: Bools
    """For every row of the file, whether it has a target."""
    cuts: tuple[float, ...] = ()
    event_codes: EventCodes | None = None
    follow_up: Floats | None = None
    is_censored: Bools | None = None


def read_target(reader: CellReader, column: RawColumn, target: Target) -> TargetValues:
    """Read the target of a training file, which settles the task."""
    _refuse_second_header(reader, column)
    if target.task == Regression.name:
        numbers = _varying_numbers(reader, column)
        y = known(numbers)
        if not (1 / _WIDEST_SPAN < np.ptp(y / 2) < _WIDEST_SPAN):
            raise SettingError(f"{column.name!r} is too large or small to square; change its unit")
        return TargetValues(Regression.of(y), y, ~np.isnan(numbers))
    cuts = _quantile_cuts(reader, column, target.bins) if target.bins else ()
    classes = _classes_by_cuts(reader, column, cuts) if cuts else _read_classes(reader, column)
    if len(classes.categories) < 2:
        raise InputError(
            f"{reader.table.source}, column {column.name!r}: only one class or none "
            f"({listing(classes.categories)}); a comparison needs at least two. Is it the target?"
        )
    y = classes.dropna().codes.astype(int)
    with under("positive"):
        task = Classification.of(tuple(classes.categories), y, target.positive)
    return TargetValues(task, y, classes.notna(), cuts)


def read_target_as_in(training: Dataset, reader: CellReader, column: RawColumn) -> TargetValues:
    """Read the target of a test file, with the task that the training file settled."""
    if isinstance(training.task, Regression):
        numbers = target_numbers(reader, column)
        return TargetValues(training.task, known(numbers), ~np.isnan(numbers))
    if training.cuts:
        codes = _classes_by_cuts(reader, column, training.cuts).codes.astype(int)
    else:
        codes = indices_among(reader, column, training.task.classes)
    return TargetValues(training.task, codes[codes >= 0], codes >= 0, training.cuts)


def indices_among(reader: CellReader, column: RawColumn, classes: tuple[str, ...]) -> Ints:
    """Return each row's index among the training file's classes, or -1 if it has no target."""
    levels = class_levels(reader, column)
    indices = match_levels(levels.categories.tolist(), classes)
    if None in indices:
        unknown_class = levels.categories[indices.index(None)]
        (undotted,) = match_all([unknown_class.rstrip(".")], classes)
        remedy = (
            "spell it as that file does, or add it to `missing` to leave its rows out"
            if undotted is None
            else "remove the full stop from the classes in this file"
        )
        problem = f"{unknown_class!r} is not a class of the training file ({listing(classes)})"
        raise reader.row_error(column, levels == unknown_class, f"{problem}; {remedy}")
    return np.array([*indices, -1])[levels.codes]


def _varying_numbers(reader: CellReader, column: RawColumn) -> Floats:
    numbers = target_numbers(reader, column)
    seen = known(numbers)
    if not len(seen) or seen.min() == seen.max():
        problem = f"{column.name!r} has fewer than two different values"
        raise SettingError(f"{problem}; is it the target?")
    return numbers


def _read_classes(reader: CellReader, column: RawColumn) -> pd.Categorical:
    """Return each row's class, which is missing where the row has no target."""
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
    if isinstance(column.declared, Discrete) or not all(map(is_number, levels)):
        return False
    if not all(map(is_whole, levels)):
        return len(levels) > _MOST_FRACTIONAL_CLASSES
    return len(levels) > max(_MOST_NUMERIC_CLASSES, len(column.indices) / _LEAST_ROWS_PER_CLASS)


def is_a_quantity(reader: CellReader, column: RawColumn) -> bool:
    """Return whether a target holds numbers, and not just two, or a few recurring whole codes."""
    if is_measured(column):
        return column.values.dtype.kind != "M"
    levels = class_levels(reader, column)
    cells = levels.categories.tolist()
    numbers = bare_numbers(cells, usual_unit(cells)) if len(cells) > FEW else without_symbol(cells)
    if isinstance(column.declared, Discrete) or len(cells) <= 2 or not all(map(is_number, numbers)):
        return False
    recur = len(levels) >= _LEAST_MEAN_ROWS_OF_A_CLASS * len(cells)
    if not (len(cells) <= FEW and recur and all(map(is_whole, numbers))):
        return True
    # Codes of classes lie next to each other, and a few prices or doses do not.
    return bool(np.diff(np.sort(read_each(numbers, "."))).min() > _WIDEST_STEP_OF_CODES)


def class_levels(reader: CellReader, column: RawColumn) -> pd.Categorical:
    """Read the target as levels. Among numbers, a cell such as `NA` or `.` means no target."""
    levels = reader.levels(column)
    placeholders = [level for level in levels.categories if is_placeholder(level)]
    others = [level for level in levels.categories if level not in placeholders]
    if len(others) > 1 and all(map(is_number, without_symbol(others))):
        return levels.remove_categories(placeholders)
    return levels


def target_numbers(reader: CellReader, column: RawColumn) -> Floats:
    placeholders = [] if column.is_typed else list(filter(is_placeholder, column.cells))
    return reader.numbers(column, placeholders)


def amounts(reader: CellReader, column: RawColumn, noun: str) -> Floats:
    """Read numbers that cannot be negative. A missing one is NaN."""
    numbers = target_numbers(reader, column)
    if (numbers < 0).any():
        raise reader.row_error(column, numbers < 0, f"a {noun} cannot be negative; correct it")
    return numbers


def _quantile_cuts(reader: CellReader, column: RawColumn, bins: int) -> tuple[float, ...]:
    """Return the values that cut a numeric target into `bins` classes of about equal size."""
    values = known(_varying_numbers(reader, column))
    below_top = values[values < values.max()]
    quantiles = np.quantile(values, np.arange(1, bins) / bins, method="lower")
    # A cut at the largest value would leave the top class empty.
    cuts = np.unique(np.minimum(quantiles, below_top.max()))
    if len(cuts) < bins - 1:
        problem = f"{column.name!r} has too many equal values to make {bins} classes"
        raise SettingError(f"{problem}; lower `bins`, or drop it", ("bins",))
    return tuple(cuts.tolist())


def _classes_by_cuts(
    reader: CellReader, column: RawColumn, cuts: tuple[float, ...]
) -> pd.Categorical:
    """Put each value in its class. A value that equals a cut goes in the lower class."""
    values = target_numbers(reader, column)
    edges = [f"{cut:.15g}" for cut in cuts]
    between = [f"{low} to {high}" for low, high in pairwise(edges)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    return pd.Categorical.from_codes(codes, [f"up to {edges[0]}", *between, f"over {edges[-1]}"])


def _refuse_second_header(reader: CellReader, target: RawColumn) -> None:
    """Raise an error if the first row's cells are mostly unlike the cells below them.

    Survey tools write such a row: they put each question's text under its name. A first row with no
    target, as a row of units often is, is accepted. It does no harm, because it is left out later.
    """
    table = reader.table
    recurs = target.indices[0] in target.indices[_MOST_HEADER_ROWS:]
    if recurs or target.is_typed or len(table.lines) < _LEAST_ROWS_TO_JUDGE:
        return
    if _first_cell(target) not in known_counts(target, reader.missing):
        return
    filled = [column for column in table.columns if _first_cell(column)]
    mismatches = [kind for kind in map(_kind_below, filled) if kind is not None]
    # A row of data may happen to hold several rare levels, but levels are seldom phrases.
    has_phrase = any(re.search(r"[ ?]", _first_cell(column)) for column in filled)
    if ("numbers" in mismatches or has_phrase) and len(mismatches) > max(1, len(filled) / 2):
        raise InputError(
            f"{table.source}, line {table.lines[0]}: this looks like a second row of the header, "
            "as its cells are unlike those below them. Delete the line, so that one row names the "
            "columns; if it is data, move it further down"
        )


def _first_cell(column: RawColumn) -> str:
    return column.cells[column.indices[0]]


def _kind_below(column: RawColumn) -> Literal["numbers", "levels"] | None:
    """Return what the lower rows hold, if the first cell is text of another kind, or else None."""
    below = np.bincount(column.indices[_MOST_HEADER_ROWS:], minlength=len(column.cells))
    known = {
        cell: count
        for cell, count in zip(column.sample, below, strict=False)
        if count and cell and not is_placeholder(cell)
    }
    first = without_symbol([_first_cell(column)])[0]
    if not known or below[column.indices[0]] or is_placeholder(first) or is_number(first):
        return None
    if all(map(is_number, without_symbol(list(known)))):
        return "numbers"
    return "levels" if min(known.values()) > 1 else None

"""Give a raw column its type, naming the line of any cell that does not fit."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import TypeVar

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Bools, Floats
from dsnn_bench.core.errors import AS_MISSING, CellError, InputError, SettingError, unknown
from dsnn_bench.core.levels import (
    TRUTH_VALUES,
    in_order,
    indices_matching,
    loosely,
    match_all,
    trimmed,
)
from dsnn_bench.ingest.numbers import (
    NOT_A_NUMBER,
    decimal_mark_of,
    is_placeholder,
    read_number,
    read_numbers,
    usual_unit,
    without_symbol,
)
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.table.dataset import Conventions
from dsnn_bench.table.dates import DTYPE, hours_of, without_zone
from dsnn_bench.table.features import Circular, Date, Discrete, Feature, FreeText

T = TypeVar("T")

NOT_A_DATE = NOT_A_NUMBER | {"nat"}
"""These cells always mean missing in a column of dates."""

_VALUE_OF_WORD = dict.fromkeys(NOT_A_NUMBER, np.nan) | TRUTH_VALUES
_YEAR = re.compile("[0-9]{4}-")
_CELLS_EXAMINED_FOR_MARK = 50


def known_counts(
    column: RawColumn, missing: Sequence[str], column_missing: Sequence[str] = ()
) -> dict[str, int]:
    """Count the rows of each distinct cell, leaving out the cells that mean missing.

    `missing` holds the markers of the whole dataset, and `column_missing` those of this column.
    """
    counts = column.counts()
    for index in _missing_indices(column, missing, column_missing):
        del counts[column.cells[index]]
    return counts


def has_clock_times(column: RawColumn) -> bool:
    """Return whether most of a column's commonest cells are times of day."""
    cells = [cell for cell in column.sample if cell and not is_placeholder(cell)]
    return 2 * sum(hours_of(cell) is not None for cell in cells) > len(cells)


def _missing_indices(
    column: RawColumn, missing: Sequence[str], column_missing: Sequence[str]
) -> list[int]:
    """Return the indices of the column's distinct cells that mean missing.

    A cell that the file declares to be a level is missing only if `column_missing` lists it.
    """
    missing = [marker for marker in missing if marker not in column.literal]
    return indices_matching(column.cells, ("", *missing, *column_missing))


@dataclass(frozen=True)
class CellReader:
    """Finds the columns of a raw table, and reads their cells as levels, dates or numbers."""

    table: RawTable
    missing: Sequence[str]
    decimal: str | None
    training: Conventions = field(default_factory=Conventions)
    """How the training file was written. It is given for a test file or for rows to predict."""
    has_spec: bool = True
    """Whether a remedy may name a spec's key. `predict` takes no spec."""

    def find(self, name: str) -> RawColumn:
        return self.find_all([name])[0]

    def find_all(self, names: Sequence[str]) -> list[RawColumn]:
        table, indices = self.table, match_all(names, self.table.names)
        if None not in indices:
            return [table.columns[index] for index in indices if index is not None]
        name = names[indices.index(None)]
        for column in table.columns:
            first = column.indices[0]
            is_alone = first not in column.indices[1:] and not column.is_typed
            if is_alone and loosely(column.cells[first]) == loosely(name):
                raise SettingError(
                    f"{table.source} has {name!r} at line {table.lines[0]}, in a second row of the "
                    "header; delete the row above it, so that one row names the columns"
                )
        # A column that was found under its own name is not the one that was meant.
        others = [other for index, other in enumerate(table.names) if index not in indices]
        problem = unknown("column", name, others, likeness=0.7) if others else repr(name)
        if not self.has_spec:
            problem = problem.replace("Choose from:", "The file's other columns are:")
            problem += f". The model needs {name!r}, so add it, with any unknown cells empty"
        if table.may_lack_columns:
            problem += ". OpenML withholds some; use a full copy"
        raise SettingError(f"{table.source} has no such column: {problem}")

    def read(
        self, column: RawColumn, feature: Feature, *, learning: bool
    ) -> Array | pd.Categorical:
        """Read a column as the type of its feature.

        In training (`learning`), every level must suit the feature. In prediction, a nominal level
        may be new.
        """
        if isinstance(feature, Date):
            return self.dates(column, feature)[0]
        if isinstance(feature, FreeText):
            return self.levels(column, feature.missing)
        if isinstance(feature, Circular) and has_clock_times(column):
            return self._clock_times(column, feature)
        if not isinstance(feature, Discrete):
            return self.numbers(column, feature.missing)
        if literal := self.training.levels_like_missing.get(loosely(column.name)):
            column = replace(column, literal=tuple(literal))
        levels = self.levels(column, feature.missing)
        with self.locating(column):
            # These calls only check the levels. Each raises a CellError for one that is wrong.
            if learning and not feature.levels:
                counts = levels.value_counts().sort_values(ascending=False, kind="stable")
                feature.learn(counts.index.tolist())
            else:
                check = feature.learn if learning else feature.codes
                check(levels.dropna().unique().tolist())
        return levels

    def _clock_times(self, column: RawColumn, feature: Circular) -> Floats:
        """Read times of day, such as 14:30. A whole day is one period of the feature."""
        levels = self.levels(column, (*feature.missing, *NOT_A_DATE))
        hours = np.array([*map(hours_of, levels.categories), np.nan], dtype=float)[levels.codes]
        if len(wrong := levels[np.isnan(hours)].dropna()):
            with self.locating(column):
                raise CellError(wrong[0], "is not a time of day; write it as 14:30", AS_MISSING)
        return hours * feature.period / 24

    def levels(self, column: RawColumn, column_missing: Sequence[str] = ()) -> pd.Categorical:
        known = known_counts(column, self.missing, column_missing)
        level_of = {cell: trimmed(cell) for cell in known}
        levels = pd.Index(in_order(level_of.values()), dtype=object)
        codes = levels.get_indexer(pd.Index(map(level_of.get, column.cells), dtype=object))
        return pd.Categorical.from_codes(codes[column.indices], levels)

    def dates(self, column: RawColumn, feature: Date) -> tuple[Array, Date]:
        """Return each row's date, and the feature with the format that its cells showed."""
        markers = (*self.missing, *feature.missing)
        # Only a marker that starts with a year could be the text of a typed date.
        if column.values.dtype.kind == "M" and not any(map(_YEAR.match, markers)):
            return without_zone(column.values, utc=feature.utc)[column.indices], feature
        dates = np.full(len(column.cells), "NaT", DTYPE)
        to_read = np.ones(len(column.cells), bool)
        to_read[_missing_indices(column, self.missing, (*feature.missing, *NOT_A_DATE))] = False
        dates[to_read], feature = self._parse(column, to_read, feature.read)
        return dates[column.indices], feature

    def _parse(self, column: RawColumn, to_read: Bools, parse: Callable[[list[str]], T]) -> T:
        """Parse some of a column's distinct cells. An error names the first line that is wrong."""
        with self.locating(column):
            try:
                return parse(list(compress(column.cells, to_read.tolist())))
            except CellError:  # The cells were in the order of their counts, not of their lines.
                parse(
                    [column.cells[index] for index in pd.unique(column.indices) if to_read[index]]
                )
                raise

    def numbers(self, column: RawColumn, column_missing: Sequence[str] = ()) -> Floats:
        values = column.numbers
        if values is None:
            values = self._parsed_numbers(column, column_missing)
        markers = [read_number(trimmed(text), ".") for text in (*self.missing, *column_missing)]
        return np.where(np.isin(values, np.array(markers, float)), np.nan, values)[column.indices]

    def _parsed_numbers(self, column: RawColumn, column_missing: Sequence[str]) -> Floats:
        """Read each distinct cell as a number, or as NaN if it says that it is missing."""
        values = np.full(len(column.cells), np.nan)
        to_read = np.ones(len(column.cells), bool)
        for index in indices_matching(column.cells, _VALUE_OF_WORD):
            values[index] = _VALUE_OF_WORD[loosely(column.cells[index])]
            to_read[index] = False
        missing_indices = _missing_indices(column, self.missing, column_missing)
        values[missing_indices] = np.nan
        to_read[missing_indices] = False
        decimal = "." if column.declared else self.decimal
        # The column's decimal marks in training hold, unless this file contradicts them.
        trained = self.training.marks.get(loosely(column.name), {})
        marks = {sign: mark for sign, mark in trained.items() if self._evident_marks <= {mark}}
        commas = self.has_decimal_commas
        parse = partial(read_numbers, decimal=decimal, commas_nearby=commas, training_marks=marks)
        values[to_read] = self._parse(column, to_read, parse)
        return values

    def conventions(
        self, values_by_column: Mapping[RawColumn, Floats | pd.Categorical]
    ) -> Conventions:
        """Record how these columns were written, so that further rows can be read alike."""
        marks, levels, units = {}, {}, {}
        for column, values in values_by_column.items():
            if not isinstance(values, pd.Categorical):
                marks[loosely(column.name)] = _decimal_marks_by_sign(column, values)
                units[loosely(column.name)] = usual_unit(column.sample)
            elif kept := [marker for marker in self.missing if marker in values.categories]:
                levels[loosely(column.name)] = kept
        return Conventions(self.has_decimal_commas, marks, levels, units)

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Return whether the file appears to use decimal commas.

        It does if some column can be read only that way. If no column shows either mark, the file's
        separator or the training file decides.
        """
        suggested = self.table.suggests_decimal_commas or self.training.decimal_commas
        return "," in self._evident_marks or (suggested and "." not in self._evident_marks)

    @cached_property
    def _evident_marks(self) -> set[str]:
        """Return each decimal mark that is the only one to fit the first cells of some column."""
        marks = set()
        for column in self.table.columns:
            sample = column.sample[:_CELLS_EXAMINED_FOR_MARK]
            cells = without_symbol([cell for cell in sample if cell and not is_placeholder(cell)])
            fitting = [
                mark for mark in ".," if all(read_number(cell, mark) is not None for cell in cells)
            ]
            if len(fitting) == 1:
                marks.add(fitting[0])
        return marks

    def row_error(self, column: RawColumn, is_wrong: Bools, problem: str) -> InputError:
        """Make an error that names the line of the first row that is wrong."""
        line = self.table.lines[is_wrong.argmax()]
        return InputError(f"{self.table.source}, line {line}, column {column.name!r}: {problem}")

    def refuse_gaps(self, column: RawColumn, has_none: Bools, role: str) -> None:
        if has_none.any():
            raise self.row_error(column, has_none, f"this row has no {role}; give every row one")

    @contextmanager
    def locating(self, column: RawColumn) -> Iterator[None]:
        """Turn a `CellError` into an error that names the column and the cell's first line."""
        try:
            yield
        except CellError as error:
            is_match = np.array([error.cell in (cell, trimmed(cell)) for cell in column.cells])
            problem = error.message(has_spec=self.has_spec)
            raise self.row_error(column, is_match[column.indices], problem) from None


def _decimal_marks_by_sign(column: RawColumn, values: Floats) -> dict[str, str]:
    """For a point and for a comma, return the decimal mark of the first number that holds one.

    For example, if `1,234` was read as 1234, the comma maps to a point.
    """
    if column.numbers is not None:
        return {".": "."} if column.fractions else {}
    numbers = np.empty(len(column.cells))
    numbers[column.indices] = values
    marks = {}
    all_text = "".join(column.cells)
    for sign in ".,":
        if sign not in all_text:
            continue
        for index, cell in enumerate(column.cells):
            if sign in cell and not np.isnan(numbers[index]):
                marks[sign] = decimal_mark_of(cell, numbers[index])
                break
    return marks

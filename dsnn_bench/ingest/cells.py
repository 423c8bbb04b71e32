"""Give a raw column its type, naming the line of any cell that does not fit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.errors import CellError, InputError, SettingError, unknown
from dsnn_bench.core.levels import (
    TRUTH_VALUES,
    in_order,
    loosely,
    match_all,
    plainly,
    saying,
)
from dsnn_bench.ingest.amounts import (
    usual_unit,
    without_symbol,
)
from dsnn_bench.ingest.numbers import (
    NOT_A_NUMBER,
    decimal_mark_of,
    evident_mark,
    is_placeholder,
    read_number,
    read_numbers,
)
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.table.dataset import Conventions
from dsnn_bench.table.dates import DTYPE, read_dates
from dsnn_bench.table.features import Date, Discrete, Feature, FreeText

NOT_A_DATE = NOT_A_NUMBER | {"nat"}
"""Always missing in a column of dates."""

_VALUE_OF_WORD = dict.fromkeys(NOT_A_NUMBER, np.nan) | TRUTH_VALUES


def known_counts(
    column: RawColumn, missing: Sequence[str], own: Sequence[str] = ()
) -> dict[str, int]:
    """How often each known cell stands."""
    counts = column.counts()
    for at in _gaps(column, missing, own):
        del counts[column.cells[at]]
    return counts


def _gaps(column: RawColumn, missing: Sequence[str], own: Sequence[str]) -> list[int]:
    """Indices among its cells. One that the file marks as literal yields only to `own`."""
    missing = [marker for marker in missing if marker not in column.literal]
    return saying(column.cells, ("", *missing, *own))


@dataclass(frozen=True)
class CellReader:
    table: RawTable
    missing: Sequence[str]
    decimal: str | None
    training: Conventions = field(default_factory=Conventions)
    """For further rows."""

    def find(self, name: str) -> RawColumn:
        return self.find_all([name])[0]

    def find_all(self, names: Sequence[str]) -> list[RawColumn]:
        columns = []
        for name, index in zip(names, match_all(names, self.table.names), strict=True):
            if index is None:
                problem = unknown("column", name, self.table.names)
                withheld = ". OpenML withholds some; use a full copy" * self.table.may_lack_columns
                raise SettingError(f"{self.table.source} has no such column: {problem}{withheld}")
            columns.append(self.table.columns[index])
        return columns

    def read(
        self, column: RawColumn, feature: Feature, *, learning: bool
    ) -> Array | pd.Categorical:
        """In training a level must suit its feature; in prediction a nominal one may be new."""
        if isinstance(feature, Date):
            return self.dates(column, feature)[0]
        if isinstance(feature, FreeText):
            return self.levels(column, feature.missing)
        if not isinstance(feature, Discrete):
            return self.numbers(column, feature.missing)
        if literal := self.training.levels_like_missing.get(loosely(column.name)):
            column = replace(column, literal=tuple(literal))
        levels = self.levels(column, feature.missing)
        cells = levels.value_counts().sort_values(ascending=False, kind="stable").index.tolist()
        with self.locating(column):
            (feature.learn if learning else feature.codes)(cells)
        return levels

    def levels(self, column: RawColumn, own_missing: Sequence[str] = ()) -> pd.Categorical:
        level_of = {cell: plainly(cell) for cell in known_counts(column, self.missing, own_missing)}
        levels = in_order(level_of.values())
        code_of = {level: code for code, level in enumerate(levels)}
        codes = np.array([code_of[level_of[c]] if c in level_of else -1 for c in column.cells])
        return pd.Categorical.from_codes(codes[column.indices], pd.Index(levels, dtype=object))

    def dates(self, column: RawColumn, feature: Date) -> tuple[Array, Date]:
        """Each row's moment, and the feature with the format that the cells have settled."""
        dates, to_read = np.full(len(column.cells), "NaT", DTYPE), np.ones(len(column.cells), bool)
        to_read[_gaps(column, self.missing, (*feature.missing, *NOT_A_DATE))] = False
        cells = list(compress(column.cells, to_read.tolist()))
        with self.locating(column):
            dates[to_read], form = read_dates(cells, feature.format)
        return dates[column.indices], replace(feature, format=form)

    def numbers(self, column: RawColumn, own_missing: Sequence[str] = ()) -> Floats:
        values, to_read = np.full(len(column.cells), np.nan), np.ones(len(column.cells), bool)
        for at in saying(column.cells, _VALUE_OF_WORD):
            values[at], to_read[at] = _VALUE_OF_WORD[loosely(column.cells[at])], False
        gaps = _gaps(column, self.missing, own_missing)
        values[gaps], to_read[gaps] = np.nan, False
        cells = list(compress(column.cells, to_read.tolist()))
        decimal = "." if column.declared else self.decimal
        with self.locating(column):
            numbers = read_numbers(
                cells, decimal, commas_nearby=self.has_decimal_commas, uses=self._uses(column)
            )
        markers = np.array([read_number(m, ".") for m in (*self.missing, *own_missing)], float)
        values[to_read] = np.where(np.isin(numbers, markers), np.nan, numbers)
        return values[column.indices]

    def conventions(self, read: Mapping[RawColumn, Floats | pd.Categorical]) -> Conventions:
        """What reading these columns has settled."""
        marks, levels, units = {}, {}, {}
        for column, values in read.items():
            if not isinstance(values, pd.Categorical):
                marks[loosely(column.name)] = _uses_of_marks(column, values)
                units[loosely(column.name)] = usual_unit(column.cells)
            elif kept := [marker for marker in self.missing if marker in values.categories]:
                levels[loosely(column.name)] = kept
        return Conventions(self.has_decimal_commas, marks, levels, units)

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Whether some column of numbers says so or, when none tells, the file's form does."""
        suggested = self.table.suggests_decimal_commas or self.training.decimal_commas
        return "," in self._evident_marks or (suggested and "." not in self._evident_marks)

    @cached_property
    def _evident_marks(self) -> set[str]:
        marks = set()
        for column in self.table.columns:
            cells = [cell for cell in column.cells[:50] if cell and not is_placeholder(cell)]
            marks.add(evident_mark(without_symbol(cells)))
        return {mark for mark in marks if mark}

    def _uses(self, column: RawColumn) -> dict[str, str]:
        """Training's marks hold, unless this file is plainly written the other way."""
        uses = self.training.marks.get(loosely(column.name), {})
        return {sign: mark for sign, mark in uses.items() if self._evident_marks <= {mark}}

    def row_error(self, column: RawColumn, row: int, problem: str) -> InputError:
        where = f"{self.table.source}, line {self.table.lines[row]}, column {column.name!r}"
        return InputError(f"{where}: {problem}")

    @contextmanager
    def locating(self, column: RawColumn) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            alike = [
                at for at, cell in enumerate(column.cells) if error.cell in (cell, plainly(cell))
            ]
            row = int(np.isin(column.indices, alike).argmax())
            raise self.row_error(column, row, str(error)) from None


def _uses_of_marks(column: RawColumn, values: Floats) -> dict[str, str]:
    numbers = np.empty(len(column.cells))
    numbers[column.indices] = values
    uses = {}
    for sign in filter("".join(column.cells).__contains__, ".,"):
        examples = (at for at, cell in enumerate(column.cells) if sign in cell)
        if (at := next((at for at in examples if not np.isnan(numbers[at])), None)) is not None:
            uses[sign] = decimal_mark_of(column.cells[at], numbers[at])
    return uses

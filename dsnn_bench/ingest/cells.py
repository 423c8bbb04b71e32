"""Give a raw column its type, naming the line of any cell that does not fit."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import CellError, InputError, SettingError, unknown
from dsnn_bench.ingest.numbers import (
    NOT_A_NUMBER,
    evident_mark,
    is_placeholder,
    read_number,
    read_numbers,
    without_symbol,
)
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.table.features import Discrete, Feature
from dsnn_bench.table.levels import in_order, is_marked_missing, match_all, plainly

log = logging.getLogger(__name__)


def known_counts(
    column: RawColumn, missing: Sequence[str], own: Sequence[str] = ()
) -> dict[str, int]:
    """How often each known cell stands. A level that the file declares yields only to `own`."""
    if isinstance(column.declared, tuple):
        missing = [marker for marker in missing if marker not in column.declared]
    markers = (*missing, *own)
    return {c: count for c, count in column.counts().items() if not is_marked_missing(c, markers)}


@dataclass(frozen=True)
class CellReader:
    table: RawTable
    missing: Sequence[str]
    decimal: str | None

    def find(self, name: str) -> RawColumn:
        return self.find_all([name])[0]

    def find_all(self, names: Sequence[str]) -> list[RawColumn]:
        columns = []
        for name, index in zip(names, match_all(names, self.table.names), strict=True):
            if index is None:
                problem = unknown("column", name, self.table.names)
                raise SettingError(f"{self.table.source} has no such column: {problem}")
            columns.append(self.table.columns[index])
        return columns

    def read(
        self, column: RawColumn, feature: Feature, *, learning: bool
    ) -> Floats | pd.Categorical:
        """In training a level must suit its feature; in prediction a nominal one may be new."""
        if not isinstance(feature, Discrete):
            return self.numbers(column, feature.missing)
        levels = self.levels(column, feature.missing)
        cells = levels.value_counts().sort_values(ascending=False, kind="stable").index.tolist()
        with self._locating(column):
            (feature.learn if learning else feature.codes)(cells)
        if learning and not feature.levels:
            self.warn_of_lookalikes(column, cells)
        return levels

    def warn_of_lookalikes(self, column: RawColumn, levels: Sequence[str]) -> None:
        seen: dict[str, str] = {}
        for level in levels:
            if (other := seen.setdefault(level.casefold(), level)) != level:
                where = f"{self.table.source}, column {column.name!r}"
                log.warning("%s: %r and %r count as different values", where, other, level)
                return

    def levels(self, column: RawColumn, own_missing: Sequence[str] = ()) -> pd.Categorical:
        level_of = {cell: plainly(cell) for cell in known_counts(column, self.missing, own_missing)}
        levels = in_order(level_of.values())
        code_of = {level: code for code, level in enumerate(levels)}
        codes = np.array([code_of[level_of[c]] if c in level_of else -1 for c in column.cells])
        return pd.Categorical.from_codes(codes[column.indices], pd.Index(levels, dtype=object))

    def numbers(self, column: RawColumn, own_missing: Sequence[str] = ()) -> Floats:
        known = known_counts(column, self.missing, own_missing)
        cells = [cell for cell in known if cell.casefold() not in NOT_A_NUMBER]
        decimal = "." if column.declared else self.decimal
        with self._locating(column):
            numbers = read_numbers(cells, decimal, commas_nearby=self.has_decimal_commas)
        markers = {read_number(marker, ".") for marker in (*self.missing, *own_missing)}
        value_of = {
            c: number for c, number in zip(cells, numbers, strict=True) if number not in markers
        }
        return np.array([value_of.get(cell, np.nan) for cell in column.cells])[column.indices]

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Whether some column of numbers says so or, when none tells, the file's form does."""
        marks = set()
        for column in self.table.columns:
            cells = [cell for cell in column.cells[:50] if cell and not is_placeholder(cell)]
            marks.add(evident_mark(without_symbol(cells)))
        return "," in marks or (self.table.suggests_decimal_commas and "." not in marks)

    def row_error(self, column: RawColumn, row: int, problem: str) -> InputError:
        where = f"{self.table.source}, line {self.table.lines[row]}, column {column.name!r}"
        return InputError(f"{where}: {problem}")

    @contextmanager
    def _locating(self, column: RawColumn) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            alike = [
                at for at, cell in enumerate(column.cells) if error.cell in (cell, plainly(cell))
            ]
            row = int(np.isin(column.indices, alike).argmax())
            raise self.row_error(column, row, str(error)) from None

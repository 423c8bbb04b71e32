"""A table as a reader gives it, before its columns have roles or feature types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import InputError
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.levels import as_it_looks, as_text, match_all
from dsnn_bench.ingest.numbers import TypedNumber, is_number
from dsnn_bench.table.features import Feature

MOST_COLUMNS = 10_000
MOST_BYTES = 2 * 2**30
_SAMPLE_SIZE = 200


def as_cell(value: object) -> str:
    """Write a typed value as the text of a cell. A duration becomes its number of seconds."""
    if isinstance(value, timedelta):
        value = value / timedelta(seconds=1)
    text = as_it_looks(as_text(value))
    return TypedNumber(text) if isinstance(value, float | np.floating | Decimal) else text


def as_cells(values: ExtensionArray) -> list[str]:
    pairs = zip(values, values.isna(), strict=True)
    return ["" if is_missing else as_cell(value) for value, is_missing in pairs]


def commonest_first(distinct: Any, codes: Ints) -> tuple[Any, Ints]:
    """Sort the distinct values that the codes index by falling count, and renumber the codes.

    >>> commonest_first(np.array(["a", "b", "c"]), np.array([0, 1, 2, 1]))[0].tolist()
    ['b', 'a', 'c']
    """
    order = np.argsort(-np.bincount(codes), kind="stable")
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return distinct[order], places[codes]


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column as its distinct values, commonest first, and each row's index among them.

    Numbers and dates that arrive typed stay so. Every other value is the text of a cell, and an
    empty cell means missing.
    """

    name: str
    values: Array | ExtensionArray
    indices: Ints
    declared: Feature | None = None
    """The type that the file itself gives the column, if any, with any levels that it lists."""
    is_index: bool = False
    """The column comes first and has no name, as pandas and R write their row names."""
    literal: tuple[str, ...] = ()
    """Cells that look like a mark for missing, but that the file says are levels, as ARFF can."""
    is_nested: bool = False
    """Its cells are lists or records."""
    doubt: str = ""
    """What the file leaves open about the column's type, and what to do about it."""
    twin: "RawColumn | None" = None
    """If the file has both codes and labels for the column, the column read in the other way."""

    @classmethod
    def of(cls, name: str, cells: Sequence[str], rows: Ints | None = None) -> Self:
        """Build a column of text. `rows` gives each row's index among cells that are shared."""
        codes, distinct = pd.factorize(np.array(cells, dtype=object))
        return cls(name, *commonest_first(distinct, codes if rows is None else codes[rows]))

    def take(self, rows: Ints) -> Self:
        codes, kept = pd.factorize(self.indices[rows])
        values, indices = commonest_first(self.values[kept], codes)
        twin = self.twin.take(rows) if self.twin else None
        return replace(self, values=values, indices=indices, twin=twin)

    def as_needed_by(self, feature: Feature) -> "RawColumn":
        """Return the column's codes or its labels, whichever the feature was trained on."""
        wants_codes = all(map(is_number, feature.level_names))
        return self.twin if self.twin and wants_codes != self.is_typed else self

    @property
    def is_typed(self) -> bool:
        return self.values.dtype.kind != "O"

    @cached_property
    def cells(self) -> list[str]:
        """The values as text. This is slow for a typed column, where `sample` mostly suffices."""
        return as_cells(self.values) if self.is_typed else self.values.tolist()

    @property
    def sample(self) -> list[str]:
        """The commonest values as text."""
        return replace(self, values=self.values[:_SAMPLE_SIZE]).cells

    @cached_property
    def numbers(self) -> Floats | None:
        """The values as floats, if they arrived as numbers and none is infinite."""
        dtype = self.values.dtype
        if dtype.kind not in "iuf":
            return None
        values = pd.Series(self.values)
        numbers = values.to_numpy(dtype=float, na_value=np.nan) + 0.0  # This makes -0 a 0.
        if dtype.kind == "f" and not isinstance(dtype, pd.ArrowDtype):
            # A short float stands for the decimal that it prints as: 0.1, and not 0.100000001.
            own = values.to_numpy(na_value=np.nan)
            if own.itemsize < numbers.itemsize:
                is_whole = (numbers == numbers.round()) & (np.abs(numbers) < 1e16)
                numbers = np.where(is_whole, numbers, own.astype(str).astype(float))
        return None if np.isinf(numbers).any() else numbers

    @cached_property
    def fractions(self) -> int:
        """How many of the values arrived as numbers that are not whole."""
        return 0 if self.numbers is None else int(np.sum(self.numbers % 1 > 0))

    def texts(self) -> Array:
        """Return each row's cell."""
        return np.array(self.cells, dtype=object)[self.indices]

    def counts(self) -> dict[str, int]:
        return dict(zip(self.cells, np.bincount(self.indices).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class RawTable:
    """A file's columns, with the line of the file on which each row starts."""

    source: str
    columns: list[RawColumn]
    lines: Ints
    numbered: bool = False
    """The file has no header, and its columns were numbered."""
    width: int = 0
    """The number of cells in a row, counting empty ones at its end."""
    blank_lines: tuple[int, ...] = ()
    """Lines below the header that stand for a row, but have no filled cell."""
    sha256: str = ""
    """The hash of the file. A table that came from no file has none."""
    suggests_decimal_commas: bool = False
    has_weights: bool = False
    """The file gives its rows unequal weights, as ARFF can."""
    may_lack_columns: bool = False
    """The source withholds some columns, which a spec for a full copy may still list."""

    def take(self, rows: Ints) -> Self:
        """Return a table of only these rows, which must be distinct and in rising order."""
        if len(rows) == len(self.lines):
            return self
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def has_column(self, name: str) -> bool:
        return match_all([name], self.names) != [None]

    def content_hash(self) -> str:
        """Return a hash of the names and the values, which stands in for that of a file."""
        values = (pd.Series(column.values) for column in self.columns)
        hashes = [pd.util.hash_pandas_object(series, index=False).to_numpy() for series in values]
        return fingerprint(self.names, hashes, [column.indices for column in self.columns])


def check_width(source: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{source}: {columns:,} columns; the limit is {MOST_COLUMNS:,}, so remove some"
        )


def check_names(source: str, line: int, names: Sequence[str]) -> None:
    """Refuse a header that has too many columns, or two columns of the same name."""
    check_width(source, len(names))
    seen: dict[str, int] = {}
    for number, name in enumerate(names, start=1):
        if seen.setdefault(name, number) != number:
            raise InputError(
                f"{source}, line {line}: columns {seen[name]} and {number} are both named "
                f"{name!r}; rename one, or give `dataset.columns` if this file has no header"
            )

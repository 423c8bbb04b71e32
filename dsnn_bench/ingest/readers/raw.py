"""A table as text, before any column has a type."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from typing import Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.core.errors import InputError
from dsnn_bench.core.levels import as_it_looks, as_text
from dsnn_bench.ingest.numbers import TypedNumber

MOST_COLUMNS = 10_000
MOST_BYTES = 2 * 2**30


def as_cell(value: object) -> str:
    """Write a typed value as the text of a cell. A duration becomes its number of seconds."""
    if isinstance(value, timedelta):
        value = value / timedelta(seconds=1)
    text = as_it_looks(as_text(value))
    return TypedNumber(text) if isinstance(value, float | np.floating | Decimal) else text


def commonest_first(codes: Ints) -> tuple[Ints, Ints]:
    """Renumber codes so that the commonest is 0. They must come numbered by first appearance.

    Return the first row of each new code, and the new code of each row.

    >>> commonest_first(np.array([0, 1, 2, 1]))[0].tolist()
    [1, 0, 2]
    """
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    order = np.argsort(-np.bincount(codes), kind="stable")
    renumbered = np.empty(len(order), np.int32)
    renumbered[order] = np.arange(len(order))
    return first_rows[order], renumbered[codes]


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column as its distinct cells, commonest first, and each row's index among them.

    An empty cell means missing.
    """

    name: str
    cells: list[str]
    indices: Ints
    declared: tuple[str, ...] | type[float] | None = None
    """What the file itself says, if anything: the column's levels, or that it holds numbers."""
    ordered: bool = False
    """The declared levels run from lowest to highest."""
    is_index: bool = False
    """The column comes first and has no name, as pandas and R write their row names."""
    literal: tuple[str, ...] = ()
    """Cells that look like a mark for missing, but that the file says are levels, as ARFF can."""
    is_nested: bool = False
    """Its cells are lists or records."""
    doubt: str = ""
    """What the file leaves open about the column's type, and what to do about it."""

    @classmethod
    def of(
        cls, name: str, cells: Sequence[str], declared: tuple[str, ...] | type[float] | None = None
    ) -> Self:
        texts = np.array(cells, dtype=object)
        first_rows, indices = commonest_first(pd.factorize(texts)[0])
        return cls(name, texts[first_rows].tolist(), indices, declared)

    def take(self, rows: Ints) -> "RawColumn":
        taken = self.indices[rows]
        first_rows, indices = commonest_first(pd.factorize(taken)[0])
        return replace(
            self, cells=[self.cells[index] for index in taken[first_rows]], indices=indices
        )

    def texts(self) -> Array:
        """Return each row's cell."""
        return np.array(self.cells, dtype=object)[self.indices]

    def counts(self) -> dict[str, int]:
        return dict(zip(self.cells, np.bincount(self.indices).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class RawTable:
    """A file's columns as text, with the line of the file on which each row starts."""

    source: str
    columns: list[RawColumn]
    lines: Ints
    numbered: bool = False
    """The file has no header, and its columns were numbered."""
    sha256: str = ""
    width: int = 0
    """The number of cells in a row, counting empty ones at its end."""
    blank_lines: tuple[int, ...] = ()
    """Lines below the header that stand for a row, but have no filled cell."""
    suggests_decimal_commas: bool = False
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

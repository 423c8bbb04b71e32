"""Survey tools put each question's text under its name. That row would pass for data."""

import re
from typing import Literal

import numpy as np

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.amounts import (
    without_symbol,
)
from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.numbers import is_number, is_placeholder
from dsnn_bench.ingest.readers.raw import RawColumn

_MOST_EXTRA_ROWS, _LEAST_ROWS, _CELLS_EXAMINED = 3, 5, 200


def refuse_second_header(reader: CellReader, target: RawColumn) -> None:
    """A row with no target, as one of units often is, does no harm: it is left out."""
    table = reader.table
    if len(table.lines) < _LEAST_ROWS or _first(target) not in known_counts(target, reader.missing):
        return
    if target.indices[0] in target.indices[_MOST_EXTRA_ROWS:]:
        return
    filled = [column for column in table.columns if _first(column)]
    foreign = [kind for column in filled if (kind := _kind_below(column))]
    # Rare levels can all fall in one row, but they are seldom phrases.
    is_plain = "numbers" in foreign or any(re.search(r"[ ?]", _first(c)) for c in filled)
    if is_plain and len(foreign) > max(1, len(filled) / 2):
        raise InputError(
            f"{table.source}, line {table.lines[0]}: this looks like a second row of the header, "
            "as its cells are unlike those below them. Delete the line, so that one row names the "
            "columns; if it is data, move it further down"
        )


def _first(column: RawColumn) -> str:
    return column.cells[column.indices[0]]


def _kind_below(column: RawColumn) -> Literal["numbers", "levels"] | None:
    """What the column holds, if its first cell is text that is not of that kind."""
    below = np.bincount(column.indices[_MOST_EXTRA_ROWS:], minlength=len(column.cells))
    known = {
        cell: count
        for cell, count in zip(column.cells[:_CELLS_EXAMINED], below, strict=False)
        if count and cell and not is_placeholder(cell)
    }
    first = without_symbol([_first(column)])[0]
    if not known or below[column.indices[0]] or is_placeholder(first) or is_number(first):
        return None
    if all(map(is_number, without_symbol(list(known)))):
        return "numbers"
    return "levels" if min(known.values()) > 1 else None

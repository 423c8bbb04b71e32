"""Refuse a second row of the header, which would otherwise pass for data.

Survey tools write one: they put each question's text under its name.
"""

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

_MOST_EXTRA_ROWS = 3
"""Up to this many of the first rows may belong to the header. Those below are taken as data."""
_LEAST_ROWS = 5
_CELLS_EXAMINED = 200


def refuse_second_header(reader: CellReader, target: RawColumn) -> None:
    """Raise an error if the first row's cells are mostly unlike the cells below them.

    A first row with no target, as a row of units often is, is accepted. It does no harm, because it
    is left out later.
    """
    table = reader.table
    if len(table.lines) < _LEAST_ROWS or _first_cell(target) not in known_counts(
        target, reader.missing
    ):
        return
    if target.indices[0] in target.indices[_MOST_EXTRA_ROWS:]:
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
    below = np.bincount(column.indices[_MOST_EXTRA_ROWS:], minlength=len(column.cells))
    known = {
        cell: count
        for cell, count in zip(column.cells[:_CELLS_EXAMINED], below, strict=False)
        if count and cell and not is_placeholder(cell)
    }
    first = without_symbol([_first_cell(column)])[0]
    if not known or below[column.indices[0]] or is_placeholder(first) or is_number(first):
        return None
    if all(map(is_number, without_symbol(list(known)))):
        return "numbers"
    return "levels" if min(known.values()) > 1 else None

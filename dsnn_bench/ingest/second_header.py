"""Survey tools put each question's text under its name. That row would pass for data."""

import numpy as np

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.numbers import is_number, is_placeholder, without_symbol
from dsnn_bench.ingest.readers.raw import RawColumn

_MOST_EXTRA_ROWS, _LEAST_ROWS, _CELLS_EXAMINED = 3, 5, 200


def refuse_second_header(reader: CellReader, target: RawColumn) -> None:
    """A row with no target, as one of units often is, does no harm: it is left out."""
    table = reader.table
    first = [column.cells[column.indices[0]] for column in table.columns]
    labels = known_counts(target, reader.missing)
    if len(table.lines) < _LEAST_ROWS or target.cells[target.indices[0]] not in labels:
        return
    filled = [column for column, cell in zip(table.columns, first, strict=True) if cell]
    if any(map(is_number, first)) or any(
        c.indices[0] in c.indices[_MOST_EXTRA_ROWS:] for c in filled
    ):
        return
    if sum(_is_foreign_to(column) for column in filled) >= min(2, len(table.columns)):
        raise InputError(
            f"{table.source}, line {table.lines[0]}: this looks like a second row of the header, "
            "as none of its cells is like those below. Delete the line, so that one row names the "
            "columns; if it is data, move it further down"
        )


def _is_foreign_to(column: RawColumn) -> bool:
    """Whether the first cell is text above numbers, or above levels that all recur."""
    below = np.bincount(column.indices[_MOST_EXTRA_ROWS:], minlength=len(column.cells))
    known = {
        cell: count
        for cell, count in zip(column.cells[:_CELLS_EXAMINED], below, strict=False)
        if count and cell and not is_placeholder(cell)
    }
    if not known or is_placeholder(column.cells[column.indices[0]]):
        return False
    return all(map(is_number, without_symbol(list(known)))) or min(known.values()) > 1

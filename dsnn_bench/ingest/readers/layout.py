"""Find the table among a file's rows: past any title, with or without a header."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dsnn_bench.core.errors import InputError, counted
from dsnn_bench.core.levels import loosely
from dsnn_bench.ingest.numbers import is_number, is_placeholder, is_whole
from dsnn_bench.ingest.readers.grid import Grid, Row
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable, check_names, check_width

log = logging.getLogger(__name__)

_ROWS_EXAMINED = 500
_TOP_ROWS = 50
"""The start of the table is looked for among this many rows."""
_YEAR = re.compile(r"(19|20)[0-9]{2}")


@dataclass(frozen=True)
class Header:
    """What the caller knows of the header."""

    names: Sequence[str] = ()
    """The columns' names, for a file that has none."""
    expected: Sequence[str] = ()
    """Names that mark a row as the header."""
    may_be_absent: bool = False
    """Number the columns if the first row looks like data."""


def arrange(source: str, rows: Grid, header: Header) -> RawTable:
    """Find the header and the data among a file's rows, and return them as a table of columns."""
    empty = rows[rows.filled_widths == 0]
    rows = rows[rows.filled_widths > 0]
    if not rows:
        raise InputError(f"{source}: the file holds no rows; is it the right file?")
    if start := _first_row_of_table(rows, header):
        message = "%s: the table starts at line %d; skipped the text above"
        log.warning(message, source, rows.lines[start])
    first, rest = rows.row(start), rows[start + 1 :]
    check_width(source, rows.filled_widths[start])

    if not header.names:
        first = _aligned_with(rest, first, source)
    written = _trimmed(first.cells)
    repeats_names = list(map(loosely, written)) == list(map(loosely, header.names))
    numbered = header.may_be_absent and not _is_header(first, rest, header.expected)
    has_header = not numbered and (repeats_names or not header.names)
    if has_header:
        names = first.cells[: max(len(written), _usual_width(rest))]
    else:
        rest = rows[start:]
        names = list(header.names) or [""] * _usual_width(rest)
    if not rest:
        raise InputError(f"{source}: there is a header at line {first.line} but no rows under it")
    _refuse_ragged_rows(source, names, rest)

    columns = [
        rest.column(index, name or f"column_{index + 1}") for index, name in enumerate(names)
    ]
    if has_header:
        _refuse_repeated_header(source, first, rest, columns)
    if not numbered:  # A column with no name is dropped if empty, and is an index if it is first.
        columns[0] = replace(columns[0], is_index=not names[0])
        pairs = zip(names, columns, strict=True)
        columns = [column for name, column in pairs if name or any(column.cells)]
    blank_lines = _empty_rows(empty[empty.lines > first.line], len(names), rest.lines[-1])
    table = RawTable(source, columns, rest.lines, numbered, int(rest.widths[0]), blank_lines)
    check_names(source, first.line, table.names)
    return table


def _empty_rows(empty: Grid, width: int, last_line: int) -> tuple[int, ...]:
    """Return the line numbers of the empty rows that stand for a row of data.

    A line with nothing on it does not, except among the cells of a table of one column.
    """
    is_row = empty.widths > 1 if width > 1 else (empty.widths > 0) | (empty.lines < last_line)
    return tuple(empty.lines[is_row].tolist())


def _aligned_with(rows: Grid, header: Row, source: str) -> Row:
    """Make the header as wide as the rows, if it is one cell off for a known reason.

    NumPy starts its header with #, and R gives its column of row names no header cell.
    """
    cells = header.cells
    if cells[0] == "#" and len(cells) == _usual_width(rows) + 1:
        cells = cells[1:]
    elif _usual_width(rows) == len(cells) + 1 and not any(map(is_number, cells)):
        names = rows.column(0).cells
        has_fractions = any(is_number(name) and not is_whole(name) for name in names)
        if len(names) == len(rows) > 2 and not has_fractions:
            log.warning(
                "%s: the header is one cell short; took the first column for row names", source
            )
            cells = ["", *cells]
    return Row(header.line, cells)


def telling_names(expected: Sequence[str]) -> set[str]:
    """Return the names that would mark a row as the header. A number could as well be data."""
    return {loosely(name) for name in expected if not is_number(name)}


def _trimmed(cells: list[str]) -> list[str]:
    """Drop the empty cells at the end of a row."""
    last = max((index for index, cell in enumerate(cells) if cell), default=-1)
    return cells[: last + 1]


def _usual_width(rows: Grid) -> int:
    """Return the commonest row length, less the trailing cells that every row leaves empty."""
    if not rows:
        return 0
    commonest = Counter(rows.widths[:_ROWS_EXAMINED].tolist()).most_common(1)[0][0]
    return int(min(commonest, rows.filled_widths.max()))


def first_line(rows: Grid, header: Header) -> int:
    """Return the line at which the table starts, past any title, or 0 if there are no rows."""
    rows = rows[rows.filled_widths > 0]
    return int(rows.lines[_first_row_of_table(rows, header)]) if rows else 0


def _first_row_of_table(rows: Grid, header: Header) -> int:
    """Return the index of the first row below any title.

    A title is any text above the row with the expected names. If there is no such row, it is a
    comment or a row with a single cell of text.
    """
    top = list(rows[:_TOP_ROWS])
    width = _usual_width(rows)
    expected = set(map(loosely, header.expected or header.names))
    for index, row in enumerate(top):
        filled = [cell for cell in row.cells if cell]
        named = expected.intersection(map(loosely, filled))
        if len(named) >= min(2, len(expected)) > 0 and len(row.cells) >= width:
            # Past the first rows of data, a header is a repeated one, not the start.
            if not any(_is_full(above, width) for above in top[:index]):
                return index
            break
    for index, row in enumerate(top):
        filled = [cell for cell in row.cells if cell]
        is_comment = filled[0].startswith("#") and len(row.cells) < width
        if not is_comment and (len(filled) > 1 or width == 1 or is_number(filled[0])):
            return index
    return 0


def _is_full(row: Row, width: int) -> bool:
    return len(row.cells) >= width and sum(map(bool, row.cells)) > max(2, width / 2)


def _is_header(first: Row, rest: Grid, expected: Sequence[str]) -> bool:
    """Return whether the first row names the columns, trying the strongest signs first."""
    wanted = telling_names(expected)
    if not rest:
        return bool(wanted & set(map(loosely, first.cells)))
    below = zip(*(row.cells for row in rest[:_ROWS_EXAMINED]), strict=False)
    pairs = [(cell, column) for cell, column in zip(first.cells, below, strict=False) if cell]
    # A word that never recurs in its column is a name, if it is expected or stands above numbers.
    for cell, column in pairs:
        known = [other for other in column if other and not is_placeholder(other)]
        above_numbers = known and all(map(is_number, known)) and not is_placeholder(cell)
        is_lone_word = cell not in column and not is_number(cell)
        if is_lone_word and (above_numbers or loosely(cell) in wanted):
            return True
    # Columns may also be named 0, 1, 2 and so on, or by consecutive years.
    filled = [cell for cell, _ in pairs]
    counting = [[str(n) for n in range(start, start + len(filled))] for start in (0, 1)]
    if filled in counting and not all(cell in column for cell, column in pairs):
        return True
    years = [int(cell) for cell, column in pairs if _YEAR.fullmatch(cell) and cell not in column]
    if len(years) > 2 and years == list(range(years[0], years[0] + len(years))):
        return True
    # Otherwise the row is data if it holds a fraction, or if half of its cells look like data.
    if any(is_number(cell) and not is_whole(cell) for cell in filled):
        return False
    like_data = [
        cell in column or is_number(cell) for cell, column in pairs if loosely(cell) not in wanted
    ]
    return sum(like_data) * 2 < len(like_data)


def _refuse_repeated_header(source: str, header: Row, rows: Grid, columns: list[RawColumn]) -> None:
    repeats = np.ones(len(rows), bool)
    for cell, column in zip(header.cells, columns, strict=False):
        repeats &= (column.values == cell)[column.indices]
    if repeats.any() and not all(is_number(cell) for cell in header.cells if cell):
        raise InputError(
            f"{source}, line {rows.lines[repeats][0]}, column {header.cells[0]!r}: this row "
            f"repeats the header of line {header.line}; delete it, or give `dataset.columns` if "
            "the file has no header"
        )


def _refuse_ragged_rows(source: str, names: list[str], rows: Grid) -> None:
    width = len(names)
    ragged = rows[(rows.widths < width) | (rows.filled_widths > width)]
    if not ragged:
        return
    line, cells = ragged.row(0)
    if len(cells) < width:
        problem = f"it stops before column {names[len(cells)] or len(cells) + 1!r}"
    else:
        problem = f"it runs on past column {names[-1] or width!r}"
    raise InputError(
        f"{source}, line {line}: {counted(len(cells), 'cell')} where "
        f"{counted(width, 'is', 'are')} expected; {problem}. "
        "Give the row a cell for each column, and quote any cell that holds the separator"
    )

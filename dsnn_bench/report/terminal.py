"""Print a table of text so that it fits the terminal, without breaking a number."""

from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dsnn_bench.report.tables import TextTable, one_line

_LONGEST_WHOLE_WORD = 20
_GAP = 2
_WIDTH_OF_A_FILE = 1000
"""A file or a pipe is taken to be this wide, so that each row stays on one line."""


class _Column(NamedTuple):
    position: int
    width: int
    """The width at which nothing in the column wraps."""
    least_width: int
    """The width below which a figure, or an ordinary word, would break."""


def print_table(table: TextTable) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_FILE
    console.print(Text(one_line(table.title), "bold"))
    if table.lines:
        # No gap follows the last column.
        room = console.width + _GAP
        for index, block in enumerate(_blocks(table, room)):
            if index > 0:
                console.print()
            console.print(_rendered(table, block, _widths(block, room)))
    for note in table.notes:
        console.print(Text(one_line(note), "dim"))
    console.print()


def _measured(table: TextTable, position: int) -> _Column:
    header = table.headers[position]
    cells = [line.cells[position] for line in table.lines]
    words = " ".join([header, *cells]).split()
    least_width = min(max(map(cell_len, words), default=1), _LONGEST_WHOLE_WORD)
    if position >= table.text_columns:
        least_width = max(least_width, *map(cell_len, cells))
    return _Column(position, max(map(cell_len, [header, *cells])), least_width)


def _blocks(table: TextTable, room: int) -> list[list[_Column]]:
    """Split a table that is too wide into blocks, each of which repeats the columns of text."""
    columns = [_measured(table, position) for position in range(len(table.headers))]
    texts, figures = columns[: table.text_columns], columns[table.text_columns :]
    # The text may wrap, so it claims at most half of the room.
    room -= min(sum(column.width + _GAP for column in texts), room // 2)
    blocks: list[list[_Column]] = [[]]
    for column in figures:
        if blocks[-1] and sum(each.least_width + _GAP for each in [*blocks[-1], column]) > room:
            blocks.append([])
        blocks[-1].append(column)
    return [texts + block for block in blocks]


def _widths(block: list[_Column], room: int) -> list[int]:
    """Narrow the columns that have the most to spare, until the block fits."""
    widths = [column.width for column in block]
    for _ in range(sum(widths) + _GAP * len(block) - room):
        index = max(range(len(block)), key=lambda at: widths[at] - block[at].least_width)
        widths[index] = max(block[index].least_width, widths[index] - 1)
    return widths


def _rendered(table: TextTable, block: list[_Column], widths: list[int]) -> Table:
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    positions = [column.position for column in block]
    for position, width in zip(positions, widths, strict=True):
        shown.add_column(
            Text(one_line(table.headers[position])),
            justify="left" if position < table.text_columns else "right",
            overflow="fold",
            width=width,
        )
    for line in table.lines:
        shown.add_row(
            *(Text(one_line(line.cells[at]), "bold" if at in line.bold else "") for at in positions)
        )
    return shown

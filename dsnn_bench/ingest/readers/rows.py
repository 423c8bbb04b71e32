"""A file's rows, of any length, before the table among them is found."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import NamedTuple, Self

import numpy as np

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.ingest.readers.packed import PackedTexts
from dsnn_bench.ingest.readers.raw import RawColumn, commonest_first


class Row(NamedTuple):
    line: int
    cells: list[str]


class Block(NamedTuple):
    """Some rows as a parser gives them, and the line that each starts on."""

    lines: Ints
    rows: Sequence[list[str]]


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of any length, with their cells packed in one buffer. Selecting rows copies no cell."""

    cells: PackedTexts
    """All cells, row after row, without the spaces around them."""
    starts: Ints
    """Each row's first index in `cells`."""
    widths: Ints
    filled_widths: Ints
    """Each row's number of cells, not counting the empty ones at its end."""
    lines: Ints
    originals: Array | None = None
    """A workbook's cells as they came, since their types say how a number is to be read."""

    @classmethod
    def parsed(cls, blocks: Iterable[Block]) -> Self:
        """Pack one or more blocks of rows, without holding them all as Python strings."""
        lines, counts = [], []

        def texts_by_block() -> Iterator[Iterator[str]]:
            # The blocks can be read only once, so their lines and widths are recorded on the way.
            for block in blocks:
                lines.append(block.lines)
                counts.append(np.fromiter(map(len, block.rows), int))
                yield map(str.strip, chain.from_iterable(block.rows))

        cells = PackedTexts.of(texts_by_block())
        widths = np.concatenate(counts)
        starts = widths.cumsum() - widths
        return cls(
            cells, starts, widths, _filled_widths(cells, starts, widths), np.concatenate(lines)
        )

    @classmethod
    def of_sheet(cls, rows: Sequence[list[str]]) -> Self:
        packed = cls.parsed([Block(np.arange(1, len(rows) + 1), rows)])
        return replace(packed, originals=np.fromiter(chain.from_iterable(rows), object))

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Row]:
        return map(self.row, range(len(self)))

    def __getitem__(self, which: slice | Array) -> Self:
        return replace(
            self,
            starts=self.starts[which],
            widths=self.widths[which],
            filled_widths=self.filled_widths[which],
            lines=self.lines[which],
        )

    def row(self, index: int) -> Row:
        cells = self._strings(self.starts[index] + np.arange(self.widths[index]))
        return Row(int(self.lines[index]), cells)

    def column(self, index: int, name: str = "") -> RawColumn:
        """Return the column at this index. Every row must be long enough to have it."""
        places = self.starts + index
        first_rows, indices = commonest_first(self.cells.codes(places))
        return RawColumn(name, self._strings(places[first_rows]), indices)

    def equal_to(self, cells: list[str]) -> Self:
        """Return the rows that consist of exactly these cells."""
        alike = self[self.widths == len(cells)]
        for index, cell in enumerate(cells):
            if not alike:
                break
            alike = alike[self.cells.spans(alike.starts + index)[1] == len(cell.encode())]
            alike = alike[np.array(self._strings(alike.starts + index), dtype=object) == cell]
        return alike

    def _strings(self, places: Ints) -> list[str]:
        if self.originals is None:
            return self.cells.strings(places)
        return list(self.originals[places])


def _filled_widths(cells: PackedTexts, starts: Ints, widths: Ints) -> Ints:
    """Return each row's number of cells, not counting the empty ones at its end."""
    is_filled = np.diff(cells.bounds) > 1  # An empty cell is only its NUL.
    ends = starts + widths
    short = np.flatnonzero(widths)
    short = short[~is_filled[ends[short] - 1]]
    # For each row that ends in an empty cell, search backwards for its last filled cell.
    last = np.fromiter(map(is_filled.tobytes().rfind, repeat(1), starts[short], ends[short]), int)
    filled = widths.copy()
    filled[short] = np.maximum(last + 1 - starts[short], 0)
    return filled

"""A file's rows, of any length, before the table among them is found.

Their cells are packed in one buffer, where NumPy can compare them. As Python strings they would
take ten times the room, and each pass over them would take seconds.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints, row_blocks
from dsnn_bench.ingest.readers.raw import RawColumn, commonest_first

_END = "\0"
_WORD = 8
"""Texts are compared in words of this many bytes, each read as one 64-bit integer."""
_TEXTS_A_BLOCK = 2**12
_FIRST_BYTES = np.array([256**count - 1 for count in range(_WORD + 1)], dtype=np.uint64)
"""The mask at index n keeps the first n bytes of a word."""


@dataclass(frozen=True, eq=False)
class PackedTexts:
    content: bytearray
    """The texts in UTF-8, each followed by a NUL. Final padding makes any word safe to read."""
    bounds: Ints
    """The offset at which each text starts, followed by the offset just past the last one."""

    @classmethod
    def of(cls, pieces: Iterable[Iterable[str]]) -> Self:
        """Pack the texts of all the pieces into one sequence. No text may hold a NUL."""
        content = bytearray()
        bounds = [np.zeros(1, np.uint8)]
        for texts in pieces:
            encoded = _END.join([*texts, ""]).encode(errors="surrogatepass")
            ends = np.flatnonzero(np.frombuffer(encoded, np.uint8) == 0) + 1 + len(content)
            content += encoded
            bounds.append(ends.astype(np.int32 if len(content) < 2**30 else np.int64))
        content += bytes(_WORD)
        return cls(content, np.concatenate(bounds))

    def spans(self, indices: Ints) -> tuple[Ints, Ints]:
        """Return the offsets at which these texts start, and their lengths in bytes."""
        starts = self.bounds[indices]
        return starts, self.bounds[indices + 1] - starts - 1

    def strings(self, indices: Ints) -> list[str]:
        content = np.frombuffer(self.content, np.uint8)
        texts = []
        for block in row_blocks(len(indices), 1, _TEXTS_A_BLOCK):
            starts, lengths = self.spans(indices[block])
            sizes = lengths + 1
            places = np.repeat(starts + sizes - sizes.cumsum(), sizes) + np.arange(sizes.sum())
            texts += content[places].tobytes().decode(errors="surrogatepass").split(_END)[:-1]
        return texts

    def codes(self, indices: Ints) -> Ints:
        """Give equal texts equal codes, numbered by first appearance."""
        # This view has overlapping words: one starts at every byte.
        words = np.ndarray(len(self.content) - _WORD + 1, "<u8", self.content, strides=(1,))
        starts, bytes_left = self.spans(indices)
        codes = np.zeros(len(indices), int)
        codes_used = 0
        # A text is pending while it has more bytes, and equals another text in all bytes so far.
        pending = np.arange(len(indices))
        while len(pending):
            word, distinct = pd.factorize(
                words[starts] & _FIRST_BYTES[np.minimum(bytes_left, _WORD)]
            )
            prefix_codes = (
                pd.factorize(codes[pending] * len(distinct) + word)[0] if codes_used else word
            )
            codes[pending] = prefix_codes + codes_used
            codes_used = codes_used + prefix_codes.max() + 1
            stay = (bytes_left > _WORD) & (np.bincount(prefix_codes)[prefix_codes] > 1)
            pending, starts, bytes_left = (
                pending[stay],
                starts[stay] + _WORD,
                bytes_left[stay] - _WORD,
            )
        return pd.factorize(codes)[0]


class Row(NamedTuple):
    line: int
    cells: list[str]


class Block(NamedTuple):
    """Some rows as a parser gives them, and the line that each starts on."""

    lines: Ints
    rows: Sequence[list[str]]


@dataclass(frozen=True, eq=False)
class Grid:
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
        codes = self.cells.codes(places)
        first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
        order, indices = commonest_first(codes)
        texts = np.array(self._strings(places[first_rows[order]]), dtype=object)
        return RawColumn(name, texts, indices)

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

"""A file's rows, of any length, before the table among them is found.

Their cells are packed in one buffer, where NumPy can compare them. As Python strings they would
take ten times the room, and each pass over them would take seconds.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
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

Block = tuple[Ints, Sequence[list[str]]]
"""The line that each of some rows starts on, and those rows as a parser gives them."""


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

    def strings(self, indices: Ints) -> list[str]:
        content = np.frombuffer(self.content, np.uint8)
        texts = []
        for block in row_blocks(len(indices), 1, _TEXTS_A_BLOCK):
            starts = self.bounds[indices[block]]
            sizes = self.bounds[indices[block] + 1] - starts
            places = np.repeat(starts + sizes - sizes.cumsum(), sizes) + np.arange(sizes.sum())
            texts += content[places].tobytes().decode(errors="surrogatepass").split(_END)[:-1]
        return texts

    def codes(self, indices: Ints) -> Ints:
        """Give equal texts equal codes, numbered by first appearance."""
        # This view has overlapping words: one starts at every byte.
        words = np.ndarray(len(self.content) - _WORD + 1, "<u8", self.content, strides=(1,))
        starts, ends = self.bounds[indices], self.bounds[indices + 1] - 1
        codes = np.zeros(len(indices), int)
        # A text is pending while it has more bytes, and equals another text in all bytes so far.
        pending = np.arange(len(indices))
        codes_used = 0
        while len(pending):
            masks = _FIRST_BYTES[np.minimum(ends - starts, _WORD)]
            prefix_codes, distinct = pd.factorize(words[starts] & masks)
            if codes_used:
                prefix_codes, distinct = pd.factorize(codes[pending] * len(distinct) + prefix_codes)
            codes[pending] = prefix_codes + codes_used
            codes_used += len(distinct)
            stay = (ends - starts > _WORD) & (np.bincount(prefix_codes)[prefix_codes] > 1)
            pending, starts, ends = pending[stay], starts[stay] + _WORD, ends[stay]
        return pd.factorize(codes)[0]


class Row(NamedTuple):
    line: int
    cells: list[str]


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
            for block_lines, rows in blocks:
                lines.append(block_lines)
                counts.append(np.fromiter(map(len, rows), int))
                yield map(str.strip, chain.from_iterable(rows))

        cells = PackedTexts.of(texts_by_block())
        widths = np.concatenate(counts)
        starts = widths.cumsum() - widths
        # Without the NULs, the offset stops growing after a row's last filled cell.
        offsets = cells.bounds - np.arange(len(cells.bounds), dtype=cells.bounds.dtype)
        filled_ends = np.searchsorted(offsets, offsets[starts + widths])
        filled_widths = np.maximum(filled_ends - starts, 0)
        return cls(cells, starts, widths, filled_widths, np.concatenate(lines))

    @classmethod
    def of_sheet(cls, rows: Sequence[list[str]]) -> Self:
        packed = cls.parsed([(np.arange(1, len(rows) + 1), rows)])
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
        distinct, indices = commonest_first(places[first_rows], codes)
        return RawColumn(name, np.array(self._strings(distinct), dtype=object), indices)

    def _strings(self, places: Ints) -> list[str]:
        if self.originals is None:
            return self.cells.strings(places)
        return list(self.originals[places])

"""Millions of short texts in one buffer, where NumPy can compare them.

As Python strings they would take ten times the room, and each pass over them would take seconds.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints, row_blocks

_END = "\0"
_WORD = 8
_FIRST_BYTES = np.array([256**count - 1 for count in range(_WORD + 1)], dtype=np.uint64)
"""Masks that keep so many of a word's bytes."""


@dataclass(frozen=True, eq=False)
class PackedTexts:
    content: bytearray
    """In UTF-8, with a NUL after each text. A last word of padding makes any word safe to read."""
    bounds: Ints
    """Where each text starts, and where the last one has ended."""

    @classmethod
    def of(cls, pieces: Iterable[Iterable[str]]) -> Self:
        """All pieces' texts in one sequence. None may hold a NUL."""
        content, bounds = bytearray(), [np.zeros(1, np.uint8)]
        for texts in pieces:
            encoded = _END.join([*texts, ""]).encode(errors="surrogatepass")
            ends = np.flatnonzero(np.frombuffer(encoded, np.uint8) == 0) + 1 + len(content)
            content += encoded
            bounds.append(ends.astype(np.int32 if len(content) < 2**30 else np.int64))
        content += bytes(_WORD)
        return cls(content, np.concatenate(bounds))

    def spans(self, indices: Ints) -> tuple[Ints, Ints]:
        """Where these texts start, and their lengths in bytes."""
        starts = self.bounds[indices]
        return starts, self.bounds[indices + 1] - starts - 1

    def strings(self, indices: Ints) -> list[str]:
        content, found = np.frombuffer(self.content, np.uint8), []
        for block in row_blocks(len(indices), 1, 2**12):
            starts, lengths = self.spans(indices[block])
            sizes = lengths + 1
            places = np.repeat(starts + sizes - sizes.cumsum(), sizes) + np.arange(sizes.sum())
            found += content[places].tobytes().decode(errors="surrogatepass").split(_END)[:-1]
        return found

    def codes(self, indices: Ints) -> Ints:
        """Equal for equal texts, and numbered as they first stand."""
        # One word starts at every byte.
        words = np.ndarray(len(self.content) - _WORD + 1, "<u8", self.content, strides=(1,))
        starts, left = self.spans(indices)
        codes, open_, used = np.zeros(len(indices), int), np.arange(len(indices)), 0
        while len(open_):  # the texts that go on, and that equal another so far
            word, distinct = pd.factorize(words[starts] & _FIRST_BYTES[np.minimum(left, _WORD)])
            so_far = pd.factorize(codes[open_] * len(distinct) + word)[0] if used else word
            codes[open_], used = so_far + used, used + so_far.max() + 1
            stay = (left > _WORD) & (np.bincount(so_far)[so_far] > 1)
            open_, starts, left = open_[stay], starts[stay] + _WORD, left[stay] - _WORD
        return pd.factorize(codes)[0]

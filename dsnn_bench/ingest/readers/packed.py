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

"""One division of a dataset into rows to train on and rows to test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.fingerprint import fingerprint

# A test fold is lopsided if it exceeds both this multiple of the other folds' mean size and this
# share of all the tested rows.
_TIMES_THE_OTHERS = 5
_LARGE_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class Split:
    """The training rows and test rows of one fold, as indices.

    A row may be on neither side. Within one repeat, no row is tested twice.
    """

    train: Ints
    test: Ints
    repeat: int = 0
    fold: int = 0
    inner: int | None = None
    """Under nested selection, the number of this inner fold. It is None for an outer split."""
    seed: int = 0

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.train, self.test)


def lopsided_sizes(splits: Sequence[Split]) -> list[int]:
    """Return the first repeat's test fold sizes if one is far too large, and otherwise no sizes."""
    sizes = sorted(len(split.test) for split in splits if split.inner is None and not split.repeat)
    *others, largest = sizes
    is_lopsided = largest > max(_TIMES_THE_OTHERS * np.mean(others), _LARGE_SHARE * sum(sizes))
    return sizes if is_lopsided else []

"""One division of a dataset into rows to train on and rows to test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.fingerprint import fingerprint

_TIMES_THE_OTHERS, _LARGE_SHARE = 5, 1 / 3


@dataclass(frozen=True, eq=False)
class Split:
    """A row may be on neither side. Within one repeat, no row is tested twice."""

    train: Ints
    test: Ints
    repeat: int = 0
    fold: int = 0
    inner: int | None = None
    """Under nested selection, which split of that fold's training rows this is."""
    seed: int = 0

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.train, self.test)


def lopsided_sizes(splits: Sequence[Split]) -> list[int]:
    """The test folds' sizes in the first repeat, if one fold holds far more than its share."""
    sizes = sorted(len(split.test) for split in splits if split.inner is None and not split.repeat)
    *others, largest = sizes
    is_lopsided = largest > max(_TIMES_THE_OTHERS * np.mean(others), _LARGE_SHARE * sum(sizes))
    return sizes if is_lopsided else []

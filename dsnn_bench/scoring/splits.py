"""One division of a dataset into rows to train on and rows to test."""

from dataclasses import dataclass
from functools import cached_property

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.fingerprint import fingerprint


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

"""A typed table with its target, ready to be split."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.table.features import Feature
from dsnn_bench.table.schema import Schema
from dsnn_bench.table.table import Table


@dataclass(frozen=True, eq=False)
class Dataset:
    frame: pd.DataFrame
    features: dict[str, Feature]
    ignored: tuple[str, ...]
    y: Ints
    classes: tuple[str, ...]
    groups: Ints | None
    lines: Ints
    sha256: str
    has_decimal_commas: bool

    def table(self) -> Table:
        """All rows, typed. For checks and diagnostics: a model learns its own from its fold."""
        return Schema.learn(self.frame, self.features).encode(self.frame)

    @cached_property
    def fingerprint(self) -> str:
        """Of the content, however the file was saved."""
        return fingerprint(self.table(), self.y)

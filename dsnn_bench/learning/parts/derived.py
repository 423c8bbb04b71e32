"""What a date or a text is turned into."""

from dataclasses import dataclass
from typing import Protocol

from dsnn_bench.core.arrays import Floats
from dsnn_bench.table.features import Feature
from dsnn_bench.table.table import Table


@dataclass(frozen=True)
class Derived:
    """One plain column, such as a date's weekday."""

    name: str
    feature: Feature
    share: float
    """Of the weight of the date or text."""


class Deriver(Protocol):
    """It is fitted to the training rows of one date or text column."""

    @property
    def columns(self) -> tuple[Derived, ...]: ...

    def values(self, table: Table, column: int) -> Floats:
        """Rows x `columns`. A missing cell is missing in all of them."""

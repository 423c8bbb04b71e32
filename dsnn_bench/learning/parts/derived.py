"""The plain columns that are derived from a date or a text."""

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
    """This column's share of the weight of the date or text."""


class Deriver(Protocol):
    """Derives plain columns from one date or text column, after fitting to its training rows."""

    @property
    def columns(self) -> tuple[Derived, ...]: ...

    def values(self, table: Table, column: int) -> Floats:
        """Return a rows x `columns` matrix. A missing cell is missing in every derived column."""

"""Models that can name the training rows behind a prediction."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, Ints, largest_first, row_blocks
from dsnn_bench.table.table import Table

_COLUMNS_NAMED = 3


class Explainable:
    """Mixed into the similarity networks."""

    _prepare: Callable[[Any], Table]

    prototype_rows_: Ints
    """The prototypes' indices among the training rows."""

    def _similarities(self, table: Table) -> Floats:
        """Rows x prototypes."""
        raise NotImplementedError

    def _agreement(self, table: Table, prototypes: Ints) -> Floats | None:
        """Rows x columns: weight times partial similarity, each row against its own prototype."""
        raise NotImplementedError

    def explain(self, X: Any, top: int = 3) -> pd.DataFrame:
        """Each row's most similar prototypes.

        Gives `row` and `prototype` as indices in `X` and in the training rows, `rank` from 1,
        `similarity`, and `agrees_on`: the columns that add most to that similarity.
        """
        table, parts = self._prepare(X), []
        for block in row_blocks(len(table), len(self.prototype_rows_)):
            rows = table.take(block)
            similarities = self._similarities(rows)
            for rank, nearest in enumerate(largest_first(similarities, top).T, start=1):
                part = {
                    "row": np.arange(block.start, block.stop),
                    "rank": rank,
                    "prototype": self.prototype_rows_[nearest],
                    "similarity": similarities[np.arange(len(rows)), nearest],
                    "agrees_on": _name_columns(self._agreement(rows, nearest), table),
                }
                parts.append(pd.DataFrame(part))
        return pd.concat(parts).sort_values(["row", "rank"], ignore_index=True)


def _name_columns(agreement: Floats | None, table: Table) -> list[str] | str:
    if agreement is None:
        return ""
    agreement, (_, names) = table.by_source(agreement), table.sources()
    return [
        ", ".join(names[column] for column in columns if row[column] > 0)
        for row, columns in zip(agreement, largest_first(agreement, _COLUMNS_NAMED), strict=True)
    ]

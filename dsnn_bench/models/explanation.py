"""Models that can name the training rows behind a prediction."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, Ints, largest_first, row_blocks
from dsnn_bench.table.table import Table

_COLUMNS_NAMED = 3


class Explainable:
    """A mixin that gives the similarity networks their `explain` method.

    Attributes
    ----------
    prototype_rows_ : ndarray of shape (n_prototypes,)
        The prototypes' positions among the training rows, from 0.
    """

    _prepare: Callable[[Any], Table]

    prototype_rows_: Ints

    def _renumber_rows(self, positions: Ints) -> None:
        self.prototype_rows_ = positions[self.prototype_rows_]

    def _similarities(self, table: Table) -> Floats:
        """Return the similarity of each row to each prototype, as rows x prototypes."""
        raise NotImplementedError

    def _agreement(self, table: Table, prototypes: Ints) -> Floats | None:
        """Return how much each column adds to each row's similarity to one prototype.

        `prototypes` has that prototype's index for each row. The result is rows x columns, or None
        if the model does not compare the original columns.
        """
        raise NotImplementedError

    def explain(self, X: Any, top: int = 3) -> pd.DataFrame:
        """List each row's most similar prototypes.

        A prototype is a training row that the model keeps, and compares new rows with.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.
        top : int, default=3
            The number of prototypes to list for each row.

        Returns
        -------
        DataFrame
            A line for each row and prototype, with these columns:

            - `row`: the row's position in `X`, from 0.
            - `rank`: 1 for the most similar prototype, 2 for the next, and so on.
            - `prototype`: the prototype's position among the training rows, from 0.
            - `similarity`: how similar the two are, from 0 to 1.
            - `agrees_on`: up to three columns that add most to that similarity. It is empty if
              the model has an `autoencoder`.
        """
        table = self._prepare(X)
        parts = []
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
    """For each row, join the names of the original columns with the largest positive agreement."""
    if agreement is None:
        return ""
    agreement = table.by_source(agreement)
    _, names = table.sources()
    return [
        ", ".join(names[column] for column in columns if row[column] > 0)
        for row, columns in zip(agreement, largest_first(agreement, _COLUMNS_NAMED), strict=True)
    ]

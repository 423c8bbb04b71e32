"""Fill missing cells from the training rows, without the target."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats, known, largest_first
from dsnn_bench.core.sharing import shared
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.table.features import Binary, Nominal
from dsnn_bench.table.table import Table

Imputation = Literal["none", "mean", "closest", "indicator"]
MISSING_LEVEL = "(missing)"


@dataclass(frozen=True, eq=False)
class Imputer:
    method: Imputation
    centres: Floats
    """Each column's training mean or mode, or NaN if the column had no known cell."""
    had_gaps: Bools
    """For each column, whether any training cell was missing."""
    donors: Table | None
    """The training rows that the method `closest` copies from. None for the other methods."""

    def fill(self, table: Table) -> Table:
        if self.method == "none":
            return table
        gaps = np.isnan(table.values)
        values = table.values if self.donors is None else from_closest(table, self.donors)
        values = np.where(np.isnan(values), self.centres, values)
        # A column with no known training cell carries no information, whatever it holds now.
        values[:, np.isnan(self.centres)] = 0
        filled = replace(table, values=values)
        return self._flag(filled, gaps) if self.method == "indicator" else filled

    def _flag(self, filled: Table, gaps: Bools) -> Table:
        """Mark the filled cells, in the columns that had both missing and known training cells.

        A nominal column with no measure of its own gains a level for missing. Any other column gets
        a binary indicator column. The parts of a date or a text are missing together, so they share
        one indicator.
        """
        names, features, flags = list(filled.names), list(filled.features), []
        flagged: set[str] = set()
        for column in np.flatnonzero(self.had_gaps & ~np.isnan(self.centres)):
            feature = features[column]
            if isinstance(feature, Nominal) and feature.measure is None:
                levels = (*feature.levels, MISSING_LEVEL)
                features[column] = Nominal(levels=levels, weight=feature.weight)
                filled.values[gaps[:, column], column] = len(feature.levels)
            elif (source := filled.part(names[column]).source) not in flagged:
                flagged.add(source)
                names.append(f"{source} is missing")
                features.append(Binary(levels=("no", "yes"), weight=feature.weight))
                flags.append(gaps[:, column])
        values = np.column_stack([filled.values, *flags])
        return replace(filled, names=tuple(names), features=tuple(features), values=values)


def centres_of(table: Table) -> Floats:
    """Return each column's mean or mode, or NaN for a column with no known cell."""
    seen = [(feature, known(values)) for feature, values in table.columns()]
    return np.array([feature.centre(values) if values.size else np.nan for feature, values in seen])


@shared
def fit_imputer(table: Table, method: Imputation) -> tuple[Imputer, Table]:
    """Return the fitted imputer and the imputed training rows."""
    had_gaps = np.isnan(table.values).sum(axis=0) > 0
    imputer = Imputer(method, centres_of(table), had_gaps, table if method == "closest" else None)
    return imputer, imputer.fill(table)


@shared
def from_closest(table: Table, donors: Table) -> Floats:
    """Fill each missing cell from the most similar donor row that has a value in its column.

    Ties go to the first donor.
    """
    values = table.values.copy()
    donor_has_value = ~np.isnan(donors.values)
    fillable = np.isnan(values) & donor_has_value.any(axis=0)
    incomplete_rows = np.flatnonzero(fillable.any(axis=1))
    if not incomplete_rows.size:
        return values
    for block, similarity in Gower.fit(donors).blocks(table.take(incomplete_rows), donors):
        rows = incomplete_rows[block]
        for column in np.flatnonzero(fillable[rows].any(axis=0)):
            to_fill = fillable[rows, column]
            candidates = np.where(donor_has_value[:, column], similarity[to_fill], -1)
            closest = largest_first(candidates, 1)[:, 0]
            values[rows[to_fill], column] = donors.values[closest, column]
    return values

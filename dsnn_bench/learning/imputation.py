"""Fill missing cells from the training rows, without the target."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats, largest_first
from dsnn_bench.core.sharing import shared
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.table.features import Binary, Nominal
from dsnn_bench.table.table import Table, known

Imputation = Literal["none", "mean", "closest", "indicator"]
MISSING_LEVEL = "(missing)"


@dataclass(frozen=True, eq=False)
class Imputer:
    method: Imputation
    centres: Floats
    had_gaps: Bools
    donors: Table | None

    def fill(self, table: Table) -> Table:
        if self.method == "none":
            return table
        gaps = np.isnan(table.values)
        values = table.values if self.donors is None else from_closest(table, self.donors)
        values = np.where(np.isnan(values), self.centres, values)
        # A column that training never saw a value of can tell nothing, whatever it holds now.
        values[:, np.isnan(self.centres)] = 0
        filled = replace(table, values=values)
        return self._flag(filled, gaps) if self.method == "indicator" else filled

    def _flag(self, filled: Table, gaps: Bools) -> Table:
        """An unordered column gains a level; any other, a flag beside it.

        The parts of a date or a text are missing together, so they share one flag.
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
    """Each column's mean or mode; NaN if it has no known cell."""
    seen = [(feature, known(values)) for feature, values in table.columns()]
    return np.array([feature.centre(values) if values.size else np.nan for feature, values in seen])


@shared
def fit_imputer(table: Table, method: Imputation) -> tuple[Imputer, Table]:
    """The imputer, and the training rows as it fills them."""
    had_gaps = np.isnan(table.values).sum(axis=0) > 0
    imputer = Imputer(method, centres_of(table), had_gaps, table if method == "closest" else None)
    return imputer, imputer.fill(table)


@shared
def from_closest(table: Table, donors: Table) -> Floats:
    """Each missing cell from the most similar donor that has it; ties go to the first."""
    values = table.values.copy()
    offered = ~np.isnan(donors.values)
    wanted = np.isnan(values) & offered.any(axis=0)
    needy = np.flatnonzero(wanted.any(axis=1))
    if not needy.size:
        return values
    for block, similarity in Gower.fit(donors).blocks(table.take(needy), donors):
        rows = needy[block]
        for column in np.flatnonzero(wanted[rows].any(axis=0)):
            asking = wanted[rows, column]
            candidates = np.where(offered[:, column], similarity[asking], -1)
            closest = largest_first(candidates, 1)[:, 0]
            values[rows[asking], column] = donors.values[closest, column]
    return values

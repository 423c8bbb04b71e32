"""Replace each date and text in a table by its parts."""

from dataclasses import dataclass, replace

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.sharing import shared
from dsnn_bench.learning.parts.dates import DateParts
from dsnn_bench.learning.parts.texts import TextParts
from dsnn_bench.table.features import Date, FreeText
from dsnn_bench.table.table import Part, Table


@dataclass(frozen=True, eq=False)
class Expansion:
    derivers: dict[int, DateParts | TextParts]
    """The fitted deriver of each date or text, by column index.

    Its `values` has a column for each of its `columns`, all missing where the cell is missing.
    """

    def expand(self, table: Table) -> Table:
        if not self.derivers:
            return table
        derived = {index: deriver.values(table, index) for index, deriver in self.derivers.items()}
        return self.assemble(table, derived)

    def assemble(self, table: Table, derived: dict[int, Floats]) -> Table:
        """Return the table with each date or text replaced, in its position, by its parts."""
        names, features, values, parts = [], [], [], {}
        for index, (source, feature) in enumerate(zip(table.names, table.features, strict=True)):
            if index not in derived:
                names.append(source)
                features.append(feature)
                values.append(table.values[:, index])
                continue
            values.append(derived[index])
            for column in self.derivers[index].columns:
                name = f"{source} ({column.name})"
                while name in table.names:
                    name += "_"
                names.append(name)
                features.append(replace(column.feature, weight=feature.weight))
                parts[name] = Part(source, column.share)
        return replace(
            table,
            names=tuple(names),
            features=tuple(features),
            values=np.column_stack(values),
            texts=None,
            parts=parts,
        )


@shared
def fit_expansion(table: Table, targets: Floats | None) -> tuple[Expansion, Table]:
    """Return the fitted expansion, and the training rows with their parts.

    A part that learns from `targets` is cross-fitted for these rows, so `expand` would not give
    the same values.
    """
    # With two classes, the indicator of one follows from that of the other.
    if targets is not None and targets.shape[1] == 2:
        targets = targets[:, 1:]
    derivers: dict[int, DateParts | TextParts] = {}
    derived = {}
    for index, feature in enumerate(table.features):
        if isinstance(feature, Date):
            derivers[index], derived[index] = DateParts.fit_transform(table, index, targets)
        elif isinstance(feature, FreeText):
            derivers[index], derived[index] = TextParts.fit_transform(table, index, targets)
    expansion = Expansion(derivers)
    return expansion, expansion.assemble(table, derived)

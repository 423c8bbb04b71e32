"""The weighted SNN's similarity: a multiplicative and an additive aggregation, blended."""

from dataclasses import dataclass

import numpy as np

from dsnn_bench.core.arrays import Floats, row_blocks
from dsnn_bench.learning.wsnn.distances import Distance
from dsnn_bench.table.table import Table


@dataclass(frozen=True, eq=False)
class Blend:
    """With D the weighted sum of distances: local exp(-D) + additive (sum of weights - D).

    The first term lets columns interact. The second is Gower's mean, and carries main effects.
    """

    distances: tuple[Distance, ...]
    weights: Floats
    local: float
    additive: float

    @property
    def peak(self) -> float:
        """The blend of a row with itself."""
        return max(self.local + self.additive * float(self.weights.sum()), 1e-12)

    def terms(self, distance: Floats) -> tuple[Floats, Floats]:
        return self.local * np.exp(-distance), self.additive * (self.weights.sum() - distance)

    def between(self, rows: Table, references: Table) -> Floats:
        """The rows x references matrix, scaled to [0, 1]."""
        similarity = np.zeros((len(rows), len(references)))
        for block in row_blocks(len(rows), len(references), 2**17):
            total = similarity[block]
            for column in np.flatnonzero(self.weights):
                cells = rows.values[block, column], references.values[:, column]
                total += self.distances[column].between(*cells, self.weights[column])
            local, additive = self.terms(total)
            np.clip((local + additive) / self.peak, 0, 1, out=total)
        return similarity

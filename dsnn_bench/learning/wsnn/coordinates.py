"""Each column's cells as points in a Euclidean space."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.wsnn.distances import soft_scores
from dsnn_bench.table.features import Circular, Feature
from dsnn_bench.table.table import Table, known

_MOST_LEVELS = 40


def commonest(cells: Floats, count: int) -> Floats:
    """Return the `count` commonest known values, in ascending order."""
    values, counts = np.unique(known(cells), return_counts=True)
    return np.sort(values[np.argsort(-counts, kind="stable")[:count]])


@dataclass(frozen=True, eq=False)
class Axes:
    """Maps one column's cells to coordinates.

    A number has one axis, an angle has two, and each common level has its own. Two values with no
    missing cell share one axis. If training had missing cells, one more axis marks them.
    """

    feature: Feature
    values: Floats
    scores: Floats | None
    """The coordinate of each of `values` on a single axis, or None for an axis per level."""
    has_missing: bool
    unit: float = 1.0

    @classmethod
    def fit(cls, feature: Feature, cells: Floats) -> Self:
        values, has_missing = np.unique(known(cells)), bool(np.isnan(cells).any())
        if feature.ordered and len(values) > 2:
            scores = soft_scores(values, cells)
            row_scores = soft_scores(known(cells), cells)
            axes = cls(
                feature, values, (scores - row_scores.mean()) / row_scores.std(), has_missing
            )
        elif len(values) == 2 and not has_missing:
            axes = cls(feature, values, np.array([-(0.5**0.5), 0.5**0.5]), has_missing)
        else:
            axes = cls(feature, commonest(cells, _MOST_LEVELS), None, has_missing)
        # Scale only halfway to unit variance. Going all the way would let a rare level dominate the
        # distance.
        variance = axes(cells).var(axis=0).sum()
        return replace(axes, unit=variance**-0.25 if variance > 1e-12 else 0.0)

    @property
    def width(self) -> int:
        return self(np.full(1, np.nan)).shape[1]

    def __call__(self, cells: Floats) -> Floats:
        if isinstance(self.feature, Circular):
            points = self.feature.coordinates(cells)
        elif self.scores is None:
            points = cells[:, None] == self.values
        else:
            points = np.interp(cells, self.values, self.scores)[:, None]
            # An unseen level is neither of the two, so it lies midway between them.
            if not self.feature.ordered:
                points[~np.isin(cells, self.values)] = 0
        missing = [np.isnan(cells)] if self.has_missing else []
        return self.unit * np.column_stack([np.nan_to_num(points), *missing])


def coordinates(axes: dict[int, Axes], table: Table) -> Floats:
    """Return the rows' coordinates on the axes of all the given columns, side by side."""
    return np.hstack([column_axes(table.values[:, column]) for column, column_axes in axes.items()])

"""What is kept of the training rows, so that further rows can be compared with them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.table.features import Feature
from dsnn_bench.table.table import known


@dataclass(frozen=True)
class Extent:
    """The range of a column's numbers, and their typical sizes. A size is an absolute value."""

    least: float
    most: float
    sizes: tuple[float, ...]
    """The 1st, 50th and 99th percentiles of the sizes.

    Zeros are left out, as most units share 0.
    """

    @classmethod
    def of(cls, values: Floats) -> Self | None:
        """Measure the values that are not missing. Return None if they do not vary."""
        seen = known(values)
        if not len(seen) or seen.min() == seen.max():
            return None
        sizes = np.percentile(np.abs(seen[seen != 0]), [1, 50, 99])
        return cls(float(seen.min()), float(seen.max()), tuple(sizes.tolist()))


@dataclass(frozen=True)
class Timeline:
    """The column that `cv.order` names, and how far the training rows reach in it."""

    column: str
    feature: Feature
    """How the column's cells become numbers: as dates, as numbers, or as ordered levels."""
    last: float
    """The value of the latest training row, as such a number."""


@dataclass(frozen=True)
class Profile:
    """A summary of the training rows, which a model file keeps."""

    missing_shares: dict[str, float]
    """The share of missing cells in each feature."""
    extents: dict[str, Extent]
    """The extent of each numeric or fuzzy feature whose values vary."""
    timeline: Timeline | None

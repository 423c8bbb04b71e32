"""What is kept of the training rows, so that further rows can be compared with them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.table.features import Feature
from dsnn_bench.table.table import known


@dataclass(frozen=True)
class Extent:
    """Where a column's numbers lie. A size is a number without its sign."""

    least: float
    most: float
    sizes: tuple[float, ...]
    """The 1st, 50th and 99th percentiles of the sizes, leaving out 0, which is 0 in most units."""

    @classmethod
    def of(cls, values: Floats) -> Self | None:
        """None if the numbers do not vary."""
        seen = known(values)
        if not len(seen) or seen.min() == seen.max():
            return None
        sizes = np.percentile(np.abs(seen[seen != 0]), [1, 50, 99])
        return cls(float(seen.min()), float(seen.max()), tuple(sizes.tolist()))


@dataclass(frozen=True)
class Timeline:
    """The column of `cv.order`."""

    column: str
    feature: Feature
    """How its cells become numbers: as dates, as numbers, or as ordered levels."""
    last: float
    """The latest training row's number."""


@dataclass(frozen=True)
class Profile:
    missing_shares: dict[str, float]
    """By feature."""
    extents: dict[str, Extent]
    """By feature of numbers."""
    timeline: Timeline | None

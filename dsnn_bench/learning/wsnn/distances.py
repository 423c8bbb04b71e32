"""The weighted SNN's partial distances: numbers by rank, and missing as a value of its own."""

from dataclasses import dataclass

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.similarity.partial import Equality, Partial, fit_partial
from dsnn_bench.table.features import AsymmetricBinary, Feature, Numeric, Ordinal
from dsnn_bench.table.table import known


@dataclass(frozen=True, eq=False)
class RankAndGap:
    """The mean of two similarities: by rank, which ignores skew, and by a bell on the gap."""

    values: Floats
    midranks: Floats
    bandwidth: float

    def __call__(self, a: Floats, b: Floats) -> Floats:
        first, second = (np.interp(cells, self.values, self.midranks) for cells in (a, b))
        with np.errstate(over="ignore"):
            closeness = np.exp(-0.5 * ((a - b) / self.bandwidth) ** 2)
        return (1 - np.abs(first - second) + closeness) / 2


@dataclass(frozen=True, eq=False)
class Distance:
    """In [0, 1], and such that 1 minus it is positive semi-definite."""

    similarity: RankAndGap | Partial
    from_missing: float

    def __call__(self, a: Floats, b: Floats) -> Floats:
        lacks_a, lacks_b = np.isnan(a), np.isnan(b)
        distance = 1 - self.similarity(a, b)
        if lacks_a.any() or lacks_b.any():
            return np.where(lacks_a | lacks_b, self.from_missing * (lacks_a ^ lacks_b), distance)
        return distance

    def between(self, a: Floats, b: Floats, weight: float = 1.0) -> Floats:
        """Every pair, computed once for each distinct cell of `a`."""
        distinct, indices = np.unique(a, return_inverse=True)
        return (weight * self(distinct[:, None], b))[indices]


def fit_distance(feature: Feature, cells: Floats) -> Distance:
    seen = known(cells)
    values, counts = np.unique(seen, return_counts=True)
    if isinstance(feature, Numeric | Ordinal) and feature.measure is None and len(values) > 1:
        midranks = (counts.cumsum() - counts / 2) / len(seen)
        return Distance(RankAndGap(values, midranks, 2 * float(seen.std())), from_missing=0.5)
    # No pair goes uncompared here, so rows that both lack a trait agree.
    partial = (
        Partial(Equality())
        if isinstance(feature, AsymmetricBinary)
        else fit_partial(feature, cells)
    )
    return Distance(partial, from_missing=1.0)

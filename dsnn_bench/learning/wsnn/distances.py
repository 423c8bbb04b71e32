"""The weighted SNN's partial distances: numbers by position, and missing as a value of its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.similarity.partial import Equality, Partial, fit_partial
from dsnn_bench.table.features import AsymmetricBinary, Feature, Numeric, Ordinal
from dsnn_bench.table.table import known


def soft_scores(values: Floats, cells: Floats) -> Floats:
    """Standard scores among the known cells, bent to stay within 3, so that no outlier rules."""
    unit = np.nanmax(np.abs(cells))  # or the squares of huge and tiny numbers would not fit a float
    seen = known(cells) / unit
    scores = (values / unit - seen.mean()) / seen.std()
    return 3 * scores / np.hypot(3, scores)


@dataclass(frozen=True, eq=False)
class Scale:
    """Places numbers in [0, 1], half by rank, which ignores skew, and half by size."""

    values: Floats
    positions: Floats

    @classmethod
    def fit(cls, cells: Floats) -> Self:
        values, counts = np.unique(known(cells), return_counts=True)
        midranks = (counts.cumsum() - counts / 2) / counts.sum()
        return cls(values, (midranks + (soft_scores(values, cells) + 3) / 6) / 2)

    def position(self, cells: Floats) -> Floats:
        return np.interp(cells, self.values, self.positions)

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return 1 - np.abs(self.position(a) - self.position(b))


@dataclass(frozen=True, eq=False)
class RankAndGap:
    """What model files up to format 3 hold in place of a `Scale`."""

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

    similarity: Scale | RankAndGap | Partial
    from_missing: float

    @property
    def is_equality(self) -> bool:
        return isinstance(self.similarity, Partial) and self.similarity.comparison == Equality()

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
    varies = seen.size and seen.min() < seen.max()
    if isinstance(feature, Numeric | Ordinal) and feature.measure is None and varies:
        return Distance(Scale.fit(cells), from_missing=0.5)
    # No pair goes uncompared here, so rows that both lack a trait agree.
    partial = (
        Partial(Equality())
        if isinstance(feature, AsymmetricBinary)
        else fit_partial(feature, cells)
    )
    return Distance(partial, from_missing=1.0)

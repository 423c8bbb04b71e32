"""How the weighted SNN sees one column: as distances between cells, and as coordinates.

Numbers are compared by position, and missing is a value of its own.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, known
from dsnn_bench.similarity.partial import Equality, Partial, fit_partial
from dsnn_bench.table.features import AsymmetricBinary, Circular, Feature, Numeric, Ordinal
from dsnn_bench.table.table import Table

_SCORE_LIMIT = 3
"""Soft scores stay within this many standard deviations of the mean."""

_MOST_LEVELS = 40
_LEAST_CHANGE = 1e-12
"""An effect whose squared changes add up to less than this is flat, but for rounding errors."""


def _soft_scores(values: Floats, cells: Floats) -> Floats:
    """Standardise `values` by the known `cells`, and squash them so that no outlier dominates."""
    # Without this rescaling, the squares of huge or tiny numbers would not fit in a float.
    unit = np.nanmax(np.abs(cells))
    known_cells = known(cells) / unit
    scores = (values / unit - known_cells.mean()) / known_cells.std()
    return _SCORE_LIMIT * scores / np.hypot(_SCORE_LIMIT, scores)


@dataclass(frozen=True, eq=False)
class RankAndSize:
    """Places numbers in [0, 1], half by rank, which ignores skew, and half by size."""

    values: Floats
    positions: Floats

    @classmethod
    def fit(cls, cells: Floats) -> Self:
        values, counts = np.unique(known(cells), return_counts=True)
        midranks = (counts.cumsum() - counts / 2) / counts.sum()
        by_size = (_soft_scores(values, cells) + _SCORE_LIMIT) / (2 * _SCORE_LIMIT)
        return cls(values, (midranks + by_size) / 2)

    def stretched(self, knots: Floats, effects: Floats, share: float) -> Self:
        """Return positions of which this share follows how much an effect changes.

        `effects` has a row for each of the `knots`. Their changes are squared, so that a jump takes
        most of the share. Values on one side of a threshold then lie close together.
        """
        changes = np.square(np.diff(effects, axis=0)).sum(axis=1)
        if changes.sum() < _LEAST_CHANGE:
            return self
        by_effect = np.interp(self.values, knots, np.r_[0, changes.cumsum()] / changes.sum())
        return replace(self, positions=(1 - share) * self.positions + share * by_effect)

    def position(self, cells: Floats) -> Floats:
        return np.interp(cells, self.values, self.positions)

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return 1 - np.abs(self.position(a) - self.position(b))


@dataclass(frozen=True, eq=False)
class RankAndGap:
    """The numeric similarity that model files of format 1 hold in place of a `RankAndSize`."""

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
    """One column's distance. It lies in [0, 1], and 1 minus it is positive semi-definite."""

    similarity: RankAndSize | RankAndGap | Partial
    from_missing: float
    """The distance between a missing cell and a known one. Two missing cells are at 0."""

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
        """Return the weighted distance of every pair, computed once for each distinct `a`."""
        distinct, indices = np.unique(a, return_inverse=True)
        return (weight * self(distinct[:, None], b))[indices]


def fit_distance(feature: Feature, cells: Floats) -> Distance:
    known_cells = known(cells)
    varies = known_cells.size and known_cells.min() < known_cells.max()
    if isinstance(feature, Numeric | Ordinal) and feature.measure is None and varies:
        return Distance(RankAndSize.fit(cells), from_missing=0.5)
    if isinstance(feature, AsymmetricBinary) and feature.measure is None:
        # No pair goes uncompared here, so rows that both lack a trait agree.
        return Distance(Partial(Equality()), from_missing=1.0)
    return Distance(fit_partial(feature, cells, as_kernel=True), from_missing=1.0)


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
            row_scores = _soft_scores(known(cells), cells)
            scores = (_soft_scores(values, cells) - row_scores.mean()) / row_scores.std()
        elif len(values) == 2 and not has_missing:
            scores = np.array([-(0.5**0.5), 0.5**0.5])
        else:
            values, scores = commonest(cells, _MOST_LEVELS), None
        axes = cls(feature, values, scores, has_missing)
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


def fit_axes(table: Table, columns: Ints) -> dict[int, Axes]:
    return {
        column: Axes.fit(table.features[column], table.values[:, column])
        for column in columns.tolist()
    }


def coordinates(axes: dict[int, Axes], table: Table) -> Floats:
    """Return the rows' coordinates on the axes of all the given columns, side by side."""
    return np.hstack([column_axes(table.values[:, column]) for column, column_axes in axes.items()])

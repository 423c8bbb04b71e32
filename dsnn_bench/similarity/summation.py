"""The two sums behind Gower's similarity, each column by its fastest route.

Levels go through one matrix product, plain numbers through one city-block distance, and the rest
column by column. The tests hold this equal to the pair-by-pair definition.
"""

import numpy as np
from scipy.spatial.distance import cdist

from dsnn_bench.core.arrays import Floats
from dsnn_bench.data.features import Discrete
from dsnn_bench.data.table import Table
from dsnn_bench.similarity.aggregation import Aggregation
from dsnn_bench.similarity.partial import LINEAR_GAP, Partial, Presence

_MOST_LEVELS_IN_PRODUCT = 128


class Summation:
    """Prepared once for the reference rows, then applied to any block of rows."""

    def __init__(
        self, partials: tuple[Partial, ...], weights: Floats, aggregation: Aggregation, to: Table
    ) -> None:
        self._partials, self._weights, self._aggregation = partials, weights, aggregation
        self._references = np.asfortranarray(to.values)
        self._plain: list[int] = []
        self._others: list[int] = []
        self._level_columns: list[int] = []
        self._level_codes: list[int] = []
        level_terms: list[Floats] = [np.empty((0, len(to)))]
        for column in np.flatnonzero(weights).tolist():
            feature, cells = to.features[column], self._references[:, column]
            if isinstance(feature, Discrete) and len(feature.levels) <= _MOST_LEVELS_IN_PRODUCT:
                codes = np.arange(0 if feature.ordered else -1, len(feature.levels))  # -1: unseen
                level_terms.append(self._terms(column, codes.astype(float)))
                self._level_columns += [column] * len(codes)
                self._level_codes += codes.tolist()
            elif aggregation.is_arithmetic and self._is_plain(column, cells):
                self._plain.append(column)
            else:
                self._others.append(column)
        self._level_terms = _narrowed(np.concatenate(level_terms))
        self._origins = np.array([partials[column].origin for column in self._plain])
        self._units = np.array([partials[column].unit for column in self._plain])
        self._plain_references = np.ascontiguousarray(
            self._positions(to.values) * weights[self._plain]
        )

        known = ~np.isnan(self._references)
        self._traits = [
            column
            for column, partial in enumerate(partials)
            if partial.comparison == Presence(skip_both_absent=True)
        ]
        self._all_known = bool(known.all()) and not self._traits
        # A row that lacks a trait is compared only with the references that have it.
        has_trait = self._references[:, self._traits] == 1
        self._known_weights = np.hstack([known * weights, has_trait * weights[self._traits]]).T

    def total(self, values: Floats) -> Floats:
        """The weighted sum of the aggregation's terms, for each row and reference."""
        has_level = values[:, self._level_columns] == self._level_codes
        total = has_level.astype(self._level_terms.dtype) @ self._level_terms
        positions, plain = self._positions(values), np.array(self._plain, dtype=int)
        fits = (positions.min(axis=0) >= 0) & (positions.max(axis=0) <= 1)
        if fits.any():
            weights = self._weights[plain[fits]]
            references = self._plain_references if fits.all() else self._plain_references[:, fits]
            distances = cdist(
                np.ascontiguousarray(positions[:, fits] * weights), references, "cityblock"
            )
            total = np.subtract(total, distances, out=distances)
            total += weights.sum()
        total = total.astype(float, copy=False)
        for column in self._others + plain[~fits].tolist():
            total += self._terms(column, values[:, column])
        return total

    def compared_weight(self, values: Floats) -> Floats:
        """The weight of the columns compared, in a shape that broadcasts against `total`."""
        known = ~np.isnan(values)
        if self._all_known:
            return (known @ self._weights)[:, None]
        lacks_trait = values[:, self._traits] == 0
        known[:, self._traits] &= ~lacks_trait
        return np.hstack([known, lacks_trait]).astype(float) @ self._known_weights

    def _terms(self, column: int, cells: Floats) -> Floats:
        partial = self._partials[column](cells[:, None], self._references[:, column])
        terms = self._aggregation.terms(partial)
        terms *= self._weights[column]
        return terms

    def _is_plain(self, column: int, cells: Floats) -> bool:
        """Whether 1 - |a - b| holds as it is: nothing missing, nothing beyond the range."""
        partial = self._partials[column]
        if partial.comparison != LINEAR_GAP:
            return False
        positions = partial.position(cells)
        return bool(positions.min() >= 0 and positions.max() <= 1)

    def _positions(self, values: Floats) -> Floats:
        return (values[:, self._plain] - self._origins) / self._units


def _narrowed(terms: Floats) -> Floats:
    """In float32, which multiplies twice as fast, if every sum of these is exact in it."""
    is_exact = (terms == np.rint(terms)).all() and np.abs(terms).sum(axis=0).max() < 2**24
    return terms.astype(np.float32) if is_exact else terms

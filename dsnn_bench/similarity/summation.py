"""The two sums behind Gower's similarity, each column by its fastest route.

Under the arithmetic mean, equal levels and linear gaps go through compiled loops. Other levels go
through one matrix product, and the rest column by column. The tests hold this equal to the
pair-by-pair definition.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, aligned_full
from dsnn_bench.data.features import Feature
from dsnn_bench.data.table import Table
from dsnn_bench.similarity.aggregation import Aggregation
from dsnn_bench.similarity.loops import LARGEST_CODE, add_closeness, add_matches
from dsnn_bench.similarity.partial import LINEAR_GAP, Equality, Partial, Presence

Route = Literal["matches", "closeness", "product", "one by one"]

_MOST_LEVELS_IN_PRODUCT = 128
_MISSING_IN_ROW, _MISSING_IN_REFERENCE = -2, -3  # equal to no code, nor to each other


@dataclass(frozen=True, eq=False)
class _Loop:
    """A compiled loop, with the cells of all rows and references as it takes them."""

    loop: Callable[[Array, Array, Floats, Floats], None]
    rows: Array
    references: Array
    weights: Floats

    def __call__(self, block: slice, tile: slice, out: Floats) -> None:
        rows, references = self.rows[block].copy(), self.references[tile].T.copy()
        self.loop(rows, references, self.weights, out)


class Summation:
    """Prepared once for two tables, then asked for any block of rows and tile of references."""

    def __init__(
        self,
        partials: tuple[Partial, ...],
        weights: Floats,
        aggregation: Aggregation,
        rows: Table,
        references: Table,
    ) -> None:
        self._partials, self._weights, self._aggregation = partials, weights, aggregation
        self._rows, self._references = rows.values, np.asfortranarray(references.values)
        routes: dict[Route, list[int]] = defaultdict(list)
        for column in np.flatnonzero(weights).tolist():
            routes[self._route(references.features[column], partials[column])].append(column)
        self._matches = self._prepare_matches(routes["matches"])
        self._closeness = self._prepare_closeness(routes["closeness"])
        self._prepare_product(routes["product"], references.features)
        self._one_by_one = routes["one by one"]
        self._always_compared, self._sometimes_compared = self._prepare_compared()

    def total(self, block: slice, tile: slice) -> Floats:
        """The weighted sum of the aggregation's terms."""
        values, total = self._rows[block], self._filled(block, tile, 0)
        self._matches(block, tile, total)
        self._closeness(block, tile, total)
        if self._level_columns:
            has_level = values[:, self._level_columns] == self._level_codes
            total += has_level @ self._level_terms[:, tile]
        for column in self._one_by_one:
            total += self._terms(column, values[:, column], tile)
        return total

    def compared_weight(self, block: slice, tile: slice) -> Floats:
        weight = self._filled(block, tile, self._always_compared)
        self._sometimes_compared(block, tile, weight)
        return weight

    def _route(self, feature: Feature, partial: Partial) -> Route:
        levels = len(feature.level_names)
        if self._aggregation.is_arithmetic:
            if partial.comparison == Equality() and 0 < levels <= LARGEST_CODE:
                return "matches"
            if partial.comparison == LINEAR_GAP:
                return "closeness"
        return "product" if 0 < levels <= _MOST_LEVELS_IN_PRODUCT else "one by one"

    def _prepare_matches(self, columns: list[int]) -> _Loop:
        rows = np.nan_to_num(self._rows[:, columns], nan=_MISSING_IN_ROW)
        references = np.nan_to_num(self._references[:, columns], nan=_MISSING_IN_REFERENCE)
        return _matching(rows, references, self._weights[columns])

    def _prepare_closeness(self, columns: list[int]) -> _Loop:
        origins = [self._partials[column].origin for column in columns]
        units, weights = [self._partials[column].unit for column in columns], self._weights[columns]
        rows, references = (
            (values[:, columns] - origins) / units * weights
            for values in (self._rows, self._references)
        )
        return _Loop(add_closeness, rows, references, weights)

    def _prepare_product(self, columns: list[int], features: tuple[Feature, ...]) -> None:
        self._level_columns: list[int] = []
        self._level_codes: list[int] = []
        terms: list[Floats] = [np.empty((0, len(self._references)))]
        for column in columns:
            feature = features[column]
            codes = np.arange(0 if feature.ordered else -1, len(feature.level_names))  # -1: unseen
            terms.append(self._terms(column, codes.astype(float), slice(None)))
            self._level_columns += [column] * len(codes)
            self._level_codes += codes.tolist()
        self._level_terms = np.concatenate(terms)

    def _prepare_compared(self) -> tuple[float, _Loop]:
        """The weight of the columns that every pair compares, and a loop for the others."""
        traits = [
            column
            for column, partial in enumerate(self._partials)
            if partial.comparison == Presence(skip_both_absent=True)
        ]
        # A row that lacks a trait is compared only with the references that have it.
        known, lacks_trait = ~np.isnan(self._rows), self._rows[:, traits] == 0
        known[:, traits] &= ~lacks_trait
        asks = np.hstack([known, lacks_trait])
        answers = np.hstack([~np.isnan(self._references), self._references[:, traits] == 1])
        weights = np.append(self._weights, self._weights[traits])
        always = asks.all(axis=0) & answers.all(axis=0)
        return weights[always].sum(), _matching(
            np.where(asks[:, ~always], 0, _MISSING_IN_ROW),
            np.where(answers[:, ~always], 0, _MISSING_IN_REFERENCE),
            weights[~always],
        )

    def _terms(self, column: int, cells: Floats, tile: slice) -> Floats:
        partial = self._partials[column](cells[:, None], self._references[tile, column])
        terms = self._aggregation.terms(partial)
        terms *= self._weights[column]
        return terms

    def _filled(self, block: slice, tile: slice, value: float) -> Floats:
        return aligned_full((len(self._rows[block]), len(self._references[tile])), value, float)


def _matching(rows: Array, references: Array, weights: Floats) -> _Loop:
    order = weights.argsort(kind="stable")  # the loop is fastest over runs of one weight
    rows, references = (codes.astype(np.int16)[:, order] for codes in (rows, references))
    return _Loop(add_matches, rows, references, weights[order])

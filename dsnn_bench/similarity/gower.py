"""Gower's similarity between the rows of typed tables, a block of rows at a time.

Each column is summed by its fastest route. Under the arithmetic mean, equality of levels and linear
gaps go through compiled loops. Other columns of levels go through one matrix product, and the rest
are computed one by one. The tests check that the result equals the pair-by-pair definition.

In the loops, rows come as rows x columns and references as columns x references, so that each inner
loop runs along memory, in vector instructions.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints, aligned_full, row_blocks
from dsnn_bench.core.compiled import compiled
from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.core.levels import match_all
from dsnn_bench.similarity.aggregation import Aggregation
from dsnn_bench.similarity.partial import LINEAR_GAP, Equality, Partial, Presence, fit_partial
from dsnn_bench.table.falloff import Measure
from dsnn_bench.table.features import UNSEEN, Feature
from dsnn_bench.table.own_measure import OwnMeasure
from dsnn_bench.table.table import Table

Route = Literal["matches", "closeness", "product", "one by one"]
Adder = Callable[[slice, slice, Floats], None]
"""Adds some columns' sums, for a block of the rows and a tile of the references, to an array."""

_TILE_SIDE = 256
"""The side of a square piece of the matrix that fits in the processor's cache."""
_LEAST_BLOCK_ROWS = 32
_MOST_LEVELS_IN_PRODUCT = 128
# These codes equal neither a real code nor each other, so a missing cell never matches.
_MISSING_IN_ROW, _MISSING_IN_REFERENCE = -2, -3

_LARGEST_CODE = _LARGEST_COUNT = 2**15 - 1
"""Level codes and counts of matches are both held as int16."""


@dataclass(frozen=True)
class GowerOptions:
    measure: Measure = "linear"
    aggregation: Aggregation = field(default_factory=Aggregation)
    weights: Mapping[str, float] | None = None
    kernel: bool = False


@dataclass(frozen=True, eq=False)
class Gower:
    """Partial measures fitted to the training rows, their weights and their aggregation."""

    partials: tuple[Partial, ...]
    weights: Floats
    aggregation: Aggregation
    kernel: bool

    @classmethod
    def fit(cls, table: Table, options: GowerOptions | None = None) -> Self:
        options = options or GowerOptions()
        partials = tuple(
            fit_partial(feature, values, options.measure, as_kernel=options.kernel)
            for feature, values in table.columns()
        )
        if options.kernel:
            _refuse_non_kernels(table.names, partials, options.aggregation)
        weights = column_weights(table, options.weights)
        return cls(partials, weights, options.aggregation, options.kernel)

    def reweighted(self, factors: Floats) -> Self:
        """Return a copy in which each column's weight is multiplied by its factor."""
        return replace(self, weights=self.weights * factors)

    def between(self, rows: Table, references: Table) -> Floats:
        """Return the rows x references similarities, computed in pieces that fit the cache."""
        similarity = np.empty((len(rows), len(references)))
        summation = Summation(self, rows, references)
        is_symmetric = np.array_equal(rows.values, references.values, equal_nan=True)
        for tile in row_blocks(len(references), 1, _TILE_SIDE):
            # Of a symmetric matrix, only the pieces down to the diagonal are computed.
            height = tile.stop if is_symmetric else len(rows)
            for block in row_blocks(height, min(len(references), _TILE_SIDE), _TILE_SIDE**2):
                piece = summation.piece(block, tile)
                similarity[block, tile] = piece
                if is_symmetric and block.stop <= tile.start:
                    similarity[tile, block] = piece.T
        return similarity

    def blocks(self, rows: Table, references: Table) -> Iterator[tuple[slice, Floats]]:
        """Yield the similarities a few rows at a time, for callers that cannot hold them all."""
        summation = Summation(self, rows, references)
        cells = max(_TILE_SIDE**2, _LEAST_BLOCK_ROWS * len(references))
        for block in row_blocks(len(rows), len(references), cells):
            yield block, summation.piece(block, slice(None))

    def by_column(self, rows: Table, references: Table) -> Floats:
        """Return the columns x rows x references partial similarities, NaN where not compared."""
        pairs = zip(self.partials, rows.values.T, references.values.T, strict=True)
        return np.stack([partial(a[:, None], b) for partial, a, b in pairs])

    def norms(self, table: Table) -> Floats:
        """Return the square root of k(x, x) for each row, which normalises the kernel.

        Where k(x, x) is 0, so is every sum for that row. Any divisor will do, and the norm is 1.
        """
        pairs = zip(self.partials, table.values.T, strict=True)
        self_similarities = [partial(values, values) for partial, values in pairs]
        diagonal = self.weights @ np.nan_to_num(self_similarities)
        return np.sqrt(np.where(diagonal > 0, diagonal, 1))


def column_weights(table: Table, overrides: Mapping[str, float] | None) -> Floats:
    """Return each column's weight: the model's override, or else what its feature declares.

    The weight of a date or a text is shared among its parts.
    """
    weights = np.array([feature.weight for feature in table.features], dtype=float)
    overrides = overrides or {}
    source_of, sources = table.sources()
    for name, index in zip(overrides, match_all(overrides, sources), strict=True):
        if index is None:
            raise SettingError(unknown("column", name, sources), ("weights",))
        weights[source_of == index] = overrides[name]
    weights *= [table.part(name).share for name in table.names]
    if not weights.any():
        raise SettingError("every column has weight 0; raise at least one", ("weights",))
    return weights


def _refuse_non_kernels(
    names: tuple[str, ...], partials: tuple[Partial, ...], aggregation: Aggregation
) -> None:
    if not aggregation.is_arithmetic:
        raise SettingError("a kernel needs additive aggregation with power 1", ("aggregation",))
    for name, partial in zip(names, partials, strict=True):
        if not partial.comparison.is_kernel:
            raise SettingError(
                f"the measure of column {name!r} is not known to be positive semi-definite; use "
                "linear, slides, power with d <= 1 <= alpha, or inverse with alpha <= 1",
                ("measure",),
            )


class Summation:
    """Prepares two tables once, then gives any piece of the matrix of their similarities."""

    def __init__(self, gower: Gower, rows: Table, references: Table) -> None:
        self._partials, self._weights = gower.partials, gower.weights
        self._aggregation = gower.aggregation
        self._rows, self._references = rows.values, np.asfortranarray(references.values)
        routes: dict[Route, list[int]] = defaultdict(list)
        for column in np.flatnonzero(gower.weights).tolist():
            routes[self._route(references.features[column], gower.partials[column])].append(column)
        self._adders: list[Adder] = [
            self._prepare_matches(routes["matches"]),
            self._prepare_closeness(routes["closeness"]),
        ]
        if features := {column: references.features[column] for column in routes["product"]}:
            self._adders.append(self._prepare_product(features))
        self._one_by_one = routes["one by one"]
        self._always_compared, self._add_compared = self._prepare_compared()
        self._norms = (gower.norms(rows), gower.norms(references)) if gower.kernel else None

    def piece(self, block: slice, tile: slice) -> Floats:
        """Return the similarities of a block of the rows to a tile of the references."""
        total = self._filled(block, tile, 0)
        for add in self._adders:
            add(block, tile, total)
        for column in self._one_by_one:
            total += self._summands(column, self._rows[block, column], tile)
        if self._norms:
            row_norms, reference_norms = self._norms
            divisor: Floats = np.outer(row_norms[block], reference_norms[tile])
        else:  # Each pair's total weight of the columns on which it can be compared.
            divisor = self._filled(block, tile, self._always_compared)
            self._add_compared(block, tile, divisor)
        return self._aggregation.finish(total, divisor)

    def _route(self, feature: Feature, partial: Partial) -> Route:
        levels = len(feature.level_names)
        if isinstance(feature.measure, OwnMeasure):  # Its unseen levels are not all alike.
            return "one by one"
        if self._aggregation.is_arithmetic:
            if partial.comparison == Equality() and 0 < levels <= _LARGEST_CODE:
                return "matches"
            if partial.comparison == LINEAR_GAP:
                return "closeness"
        return "product" if 0 < levels <= _MOST_LEVELS_IN_PRODUCT else "one by one"

    def _prepare_matches(self, columns: list[int]) -> Adder:
        rows = np.nan_to_num(self._rows[:, columns], nan=_MISSING_IN_ROW)
        references = np.nan_to_num(self._references[:, columns], nan=_MISSING_IN_REFERENCE)
        return _matching(rows, references, self._weights[columns])

    def _prepare_closeness(self, columns: list[int]) -> Adder:
        rows, references = self._rows[:, columns], self._references[:, columns]
        for copy in (rows, references):
            copy -= [self._partials[column].origin for column in columns]
            copy /= [self._partials[column].unit for column in columns]
            copy *= self._weights[columns]
        return _Loop(add_closeness, rows, references, self._weights[columns])

    def _prepare_product(self, features: Mapping[int, Feature]) -> Adder:
        """Sum over discrete columns as one-hot rows times a matrix of each level's summands."""
        codes = {
            column: np.arange(0.0 if feature.ordered else UNSEEN, len(feature.level_names))
            for column, feature in features.items()
        }
        level_columns = [column for column in codes for _ in codes[column]]
        level_codes = np.concatenate(list(codes.values()))

        # This levels x references matrix is large, so only the one for the latest tile is kept.
        @lru_cache(maxsize=1)
        def level_summands(start: int | None, stop: int | None) -> Floats:
            tile = slice(start, stop)
            return np.concatenate([self._summands(column, codes[column], tile) for column in codes])

        def add(block: slice, tile: slice, out: Floats) -> None:
            one_hot = self._rows[block, level_columns] == level_codes
            out += one_hot @ level_summands(tile.start, tile.stop)

        return add

    def _prepare_compared(self) -> tuple[float, Adder]:
        """Return the weight of the columns that all pairs compare, and a loop for the rest.

        A column is compared where both sides have a cell. A row that lacks a trait is compared only
        with the references that have it, so each trait gets a second column for that case.
        """
        traits = [
            column
            for column, partial in enumerate(self._partials)
            if partial.comparison == Presence(skip_both_absent=True)
        ]
        known, lacks_trait = ~np.isnan(self._rows), self._rows[:, traits] == 0
        known[:, traits] &= ~lacks_trait
        in_row = np.hstack([known, lacks_trait])
        in_reference = np.hstack([~np.isnan(self._references), self._references[:, traits] == 1])
        weights = np.append(self._weights, self._weights[traits])
        always = in_row.all(axis=0) & in_reference.all(axis=0)
        # All cells that can be compared get the code 0, so any two of them match.
        return weights[always].sum(), _matching(
            np.where(in_row[:, ~always], 0, _MISSING_IN_ROW),
            np.where(in_reference[:, ~always], 0, _MISSING_IN_REFERENCE),
            weights[~always],
        )

    def _summands(self, column: int, cells: Floats, tile: slice) -> Floats:
        """Return one column's weighted summands, between these cells and a tile of references."""
        partial = self._partials[column](cells[:, None], self._references[tile, column])
        summands = self._aggregation.summands(partial)
        summands *= self._weights[column]
        return summands

    def _filled(self, block: slice, tile: slice, value: float) -> Floats:
        return aligned_full((len(self._rows[block]), len(self._references[tile])), value, float)


@dataclass(frozen=True, eq=False)
class _Loop:
    """A compiled loop, together with the columns of both tables that it compares."""

    loop: Callable[[Array, Array, Floats, Floats], None]
    rows: Array
    references: Array
    weights: Floats

    def __call__(self, block: slice, tile: slice, out: Floats) -> None:
        # The loop needs contiguous arrays, with the references transposed, so both are copied.
        self.loop(self.rows[block].copy(), self.references[tile].T.copy(), self.weights, out)


def _matching(rows: Array, references: Array, weights: Floats) -> _Loop:
    # The loop is fastest when columns of equal weight are next to each other.
    order = weights.argsort(kind="stable")
    rows, references = (codes.astype(np.int16)[:, order] for codes in (rows, references))
    return _Loop(add_matches, rows, references, weights[order])


@compiled("int16[:, ::1], int16[:, ::1], float64[::1], float64[:, ::1]")
def add_matches(rows: Ints, references: Ints, weights: Floats, out: Floats) -> None:
    """Add to `out`, for each pair of rows, the weights of the columns whose codes are equal.

    Matches in neighbouring columns of the same weight are first counted in int16, which is faster
    because it is a quarter as wide as a float.
    """
    columns, width = references.shape
    counts = np.zeros(width, dtype=np.int16)
    for i in range(len(rows)):
        for column in range(columns):
            code, weight, following = rows[i, column], weights[column], column + 1
            for j in range(width):
                counts[j] += code == references[column, j]
            is_last = following == columns or weights[following] != weight
            if is_last or following % _LARGEST_COUNT == 0:
                for j in range(width):
                    out[i, j] += weight * counts[j]
                    counts[j] = 0


@compiled("float64[:, ::1], float64[:, ::1], float64[::1], float64[:, ::1]")
def add_closeness(rows: Floats, references: Floats, weights: Floats, out: Floats) -> None:
    """Add max(0, weight - |a - b|) to `out`, for each column and each pair of rows.

    The cells must already be multiplied by their weights. A missing cell adds 0, because NaN is not
    greater than 0.
    """
    columns, width = references.shape
    for i in range(len(rows)):
        for column in range(columns):
            position, weight = rows[i, column], weights[column]
            for j in range(width):
                closeness = weight - abs(position - references[column, j])
                out[i, j] += closeness if closeness > 0 else 0.0

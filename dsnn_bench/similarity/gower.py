"""Gower's similarity between the rows of typed tables, a block of rows at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats, row_blocks
from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.core.levels import match_all
from dsnn_bench.similarity.aggregation import Aggregation
from dsnn_bench.similarity.partial import Partial, fit_partial
from dsnn_bench.similarity.summation import Summation
from dsnn_bench.table.falloff import Measure
from dsnn_bench.table.table import Table

_TILE_SIDE = 256
"""The side of a square piece of the matrix that fits in the processor's cache."""
_LEAST_BLOCK_ROWS = 32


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
            fit_partial(feature, values, options.measure) for feature, values in table.columns()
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
        piece_at = self._pieces(rows, references)
        is_symmetric = np.array_equal(rows.values, references.values, equal_nan=True)
        for tile in row_blocks(len(references), 1, _TILE_SIDE):
            # Of a symmetric matrix, only the pieces down to the diagonal are computed.
            height = tile.stop if is_symmetric else len(rows)
            for block in row_blocks(height, min(len(references), _TILE_SIDE), _TILE_SIDE**2):
                piece = piece_at(block, tile)
                similarity[block, tile] = piece
                if is_symmetric and block.stop <= tile.start:
                    similarity[tile, block] = piece.T
        return similarity

    def blocks(self, rows: Table, references: Table) -> Iterator[tuple[slice, Floats]]:
        """Yield the similarities a few rows at a time, for callers that cannot hold them all."""
        piece_at = self._pieces(rows, references)
        cells = max(_TILE_SIDE**2, _LEAST_BLOCK_ROWS * len(references))
        for block in row_blocks(len(rows), len(references), cells):
            yield block, piece_at(block, slice(None))

    def by_column(self, rows: Table, references: Table) -> Floats:
        """Return the columns x rows x references partial similarities, NaN where not compared."""
        pairs = zip(self.partials, rows.values.T, references.values.T, strict=True)
        return np.stack([partial(a[:, None], b) for partial, a, b in pairs])

    def _pieces(self, rows: Table, references: Table) -> Callable[[slice, slice], Floats]:
        """Return a function that compares a block of the rows with a tile of the references."""
        summation = Summation(self.partials, self.weights, self.aggregation, rows, references)
        if self.kernel:
            row_norms, reference_norms = self._norms(rows), self._norms(references)

        def piece_at(block: slice, tile: slice) -> Floats:
            if self.kernel:
                divisor = np.outer(row_norms[block], reference_norms[tile])
            else:
                divisor = summation.compared_weight(block, tile)
            return self.aggregation.finish(summation.total(block, tile), divisor)

        return piece_at

    def _norms(self, table: Table) -> Floats:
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

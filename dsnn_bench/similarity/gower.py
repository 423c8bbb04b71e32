"""Gower's similarity between the rows of typed tables, a block of rows at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats, row_blocks
from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.data.falloff import Measure
from dsnn_bench.data.levels import match_all
from dsnn_bench.data.table import Table
from dsnn_bench.similarity.aggregation import Aggregation
from dsnn_bench.similarity.partial import Partial, fit_partial
from dsnn_bench.similarity.summation import Summation

_TILE_WIDTH, _TILE_CELLS, _LEAST_BLOCK_ROWS = 400, 2**16, 32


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
        return replace(self, weights=self.weights * factors)

    def between(self, rows: Table, references: Table) -> Floats:
        """The rows x references matrix, in tiles that fit the cache."""
        similarity = np.empty((len(rows), len(references)))
        is_symmetric = np.array_equal(rows.values, references.values, equal_nan=True)
        for tile in row_blocks(len(references), 1, _TILE_WIDTH):
            below = slice(tile.start if is_symmetric else 0, None)
            for block, piece in self.blocks(rows.take(below), references.take(tile)):
                similarity[below, tile][block] = piece
                if is_symmetric:
                    similarity[tile, below][:, block] = piece.T
        return similarity

    def blocks(self, rows: Table, references: Table) -> Iterator[tuple[slice, Floats]]:
        """The same matrix in pieces, for callers that must not hold it whole."""
        summation = Summation(self.partials, self.weights, self.aggregation, references)
        if self.kernel:
            row_norms, reference_norms = self._norms(rows), self._norms(references)
        cells = max(_TILE_CELLS, _LEAST_BLOCK_ROWS * len(references))
        for block in row_blocks(len(rows), len(references), cells):
            values = rows.values[block]
            if self.kernel:
                divisor = np.outer(row_norms[block], reference_norms)
            else:
                divisor = summation.compared_weight(values)
            yield block, self.aggregation.finish(summation.total(values), divisor)

    def by_column(self, rows: Table, references: Table) -> Floats:
        """The columns x rows x references partial similarities; NaN where not compared."""
        pairs = zip(self.partials, rows.values.T, references.values.T, strict=True)
        return np.stack([partial(a[:, None], b) for partial, a, b in pairs])

    def _norms(self, table: Table) -> Floats:
        """The square root of k(x, x). Where that is 0 so is every sum, and any divisor will do."""
        pairs = zip(self.partials, table.values.T, strict=True)
        own = self.weights @ np.nan_to_num([partial(values, values) for partial, values in pairs])
        return np.sqrt(np.where(own > 0, own, 1))


def column_weights(table: Table, overrides: Mapping[str, float] | None) -> Floats:
    """The weights that the features declare, with a model's own in their place."""
    weights = np.array([feature.weight for feature in table.features], dtype=float)
    overrides = overrides or {}
    for name, place in zip(overrides, match_all(overrides, table.names), strict=True):
        if place is None:
            raise SettingError(unknown("column", name, table.names), ("weights",))
        weights[place] = overrides[name]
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

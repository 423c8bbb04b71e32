"""The additive layer: a regression on each cell's similarities to its column's knots.

Each column learns how much of a trend, of steps and of spikes its effect has, by MacKay's
evidence updates. So a threshold can be sharp, and a column that says nothing fades.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import block_diag

from dsnn_bench.core.arrays import Bools, Floats, known
from dsnn_bench.learning.validation import effective_row_weights, fold_masks
from dsnn_bench.learning.wsnn.columns import Axes, commonest, fit_distance
from dsnn_bench.learning.wsnn.stacking import TrainedLayer
from dsnn_bench.learning.wsnn.targets import Target
from dsnn_bench.table.features import Circular, Feature
from dsnn_bench.table.table import Table

_STEP_SCALE = 3
"""The factor on 1 - distance in the similarity matrix for steps."""
_LEAST_VARIANCE = 1e-3

_MOST_KNOTS = 700
"""The budget of knots that all columns share."""
_LEAST_KNOT_LIMIT, _MOST_KNOTS_PER_COLUMN = 4, 128
"""The range within which the limit on one column's knots is chosen."""
_EVIDENCE_UPDATES = 5
_FOLDS = 5
_INITIAL_VARIANCES = np.array([2.0, 1.0, 0.1])
"""The initial prior variances of trends, steps and spikes, each summed over all columns."""
_POOLING = 4.0
"""In a column's variance, the typical variance of all columns counts as this many parameters."""
_INITIAL_VARIANCE_WEIGHT, _CURRENT_VARIANCE_WEIGHT = 0.5, 0.3
"""In the typical variance, the initial and current variances count as this many parameters."""
_BIAS_PRECISION = 0.01


@dataclass(frozen=True, eq=False)
class Knots:
    """The values at which an effect is learned. The last is NaN, for missing."""

    feature: Feature
    values: Floats

    @classmethod
    def fit(cls, feature: Feature, cells: Floats, most: int) -> Self:
        """Choose up to `most` knots: the commonest levels, or spread-out ordered values."""
        if isinstance(feature, Circular):
            cells = cells % feature.period
        values, counts = np.unique(known(cells), return_counts=True)
        if not feature.ordered:
            values = commonest(cells, most)
        elif len(values) > most:
            # Knots are spaced by the square roots of the counts. By the counts themselves, a value
            # that most rows have would take most of the knots.
            cumulative = np.sqrt(counts).cumsum()
            indices = np.searchsorted(cumulative, np.linspace(cumulative[0], cumulative[-1], most))
            values = values[np.unique(indices)]
        return cls(feature, np.r_[values, np.nan])

    def left_out(self, cells: Floats) -> Floats:
        """Return the levels that have no knot."""
        return np.empty(0) if self.feature.ordered else np.setdiff1d(known(cells), self.values)

    def basis(self, cells: Floats) -> sparse.csr_array:
        """Return the rows x knots matrix of each cell's share in each knot.

        A number is interpolated between the two knots around it. A level with no knot gets zeros.
        """
        last = len(self.values) - 1
        if not (self.feature.ordered and last):
            return _sparse_one_hot(cells, self.values)
        period = self.feature.period if isinstance(self.feature, Circular) else None
        knot_values, indices = self.values[:-1], np.arange(last)
        if period:
            # On a circle, the interval after the last knot wraps round to the first.
            knot_values, indices = np.r_[knot_values, knot_values[0] + period], np.r_[indices, last]
            cells = knot_values[0] + (cells - knot_values[0]) % period
        position = np.nan_to_num(np.interp(cells, knot_values, indices))
        below = position.astype(int)
        knots = np.column_stack([below, below + 1]) % last
        knots[np.isnan(cells)] = last
        shares = np.column_stack([below + 1 - position, position - below])
        starts = np.arange(0, shares.size + 1, 2)
        return sparse.csr_array((shares.ravel(), knots.ravel(), starts), (len(cells), last + 1))

    def similarities(self, cells: Floats, axes: Axes) -> Floats:
        """Return a knots x knots similarity matrix for each shape of effect.

        The shapes are a trend, steps and spikes. An unordered column, or one with at most two known
        values as knots, has only the matrix of equality.
        """
        equality = np.eye(len(self.values))
        if self.feature.ordered and len(self.values) > 3:
            points = axes(self.values) / axes.unit
            distances = fit_distance(self.feature, cells).between(self.values, self.values)
            shapes = np.array([points @ points.T, _STEP_SCALE * (1 - distances), equality])
        else:
            shapes = equality[None]
        shares = self.basis(cells).mean(axis=0)
        variances = shapes.diagonal(0, 1, 2) @ shares - shapes @ shares @ shares
        return shapes / np.sqrt(np.maximum(variances, _LEAST_VARIANCE))[:, None, None]


def _sparse_one_hot(cells: Floats, levels: Floats) -> sparse.csr_array:
    """Return the rows x levels one-hot matrix. NaN may be one of the levels."""
    codes = pd.Index(levels).get_indexer(pd.Index(cells))
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(cells), len(levels)))


@dataclass(frozen=True, eq=False)
class AdditiveLayer:
    knots: dict[int, Knots]
    """The knots of each column, by column index."""
    rare_levels: dict[int, Floats]
    """The levels that got no knot, by column index."""
    effects: Floats
    """The coefficients: a row for each knot, then the bias, then a row for each rare level."""

    def scores(self, table: Table) -> Floats:
        parts = [_basis(self.knots, table), _matches(self.rare_levels, table)]
        return sparse.hstack(parts, format="csr") @ self.effects

    def curves(self) -> Iterator[tuple[int, Floats, Floats]]:
        """Yield each column's index, its knots and their effects, without the missing value."""
        start = 0
        for column, knots in self.knots.items():
            values = knots.values[:-1]
            yield column, values, self.effects[start : start + len(values)]
            start += len(knots.values)


def fit_additive_layer(
    table: Table, target: Target, axes: dict[int, Axes], declared: Floats
) -> TrainedLayer:
    """Fit the additive layer, and cross-validate it for held-out scores.

    The table must be shuffled. `declared` holds the columns' declared weights.
    """
    knots = _place_knots(table, list(axes))
    similarities = [
        declared[column] * column_knots.similarities(table.values[:, column], axes[column])
        for column, column_knots in knots.items()
    ]
    prior = Prior(similarities, target.freedom)
    row_weights = effective_row_weights(target.values, table)
    model = target.regression(_basis(knots, table), row_weights)
    effects = np.zeros((model.basis.shape[1], target.values.shape[1]))
    for _ in range(_EVIDENCE_UPDATES):
        root = model.posterior_root(effects, prior.precision)
        effects = model.mode(effects, prior.precision, root)
        effective_parameters = prior.update(effects, root)
        model = model.with_noise_of(effects, parameters=effective_parameters)
    root = model.posterior_root(effects, prior.precision)

    # Rare levels are fitted to what the knots leave unexplained. They have the same prior variance
    # as the common levels of their column.
    rare = {
        column: column_knots.left_out(table.values[:, column])
        for column, column_knots in knots.items()
    }
    matches = _matches(rare, table)
    precisions = np.repeat(prior.level_precisions(), [len(levels) for levels in rare.values()])

    def effects_on(rows: Bools, start: Floats) -> Floats:
        on_knots = model.take(rows)
        common = on_knots.mode(start, prior.precision, root)
        on_rare_levels = replace(on_knots, basis=matches[rows], offsets=on_knots.outputs(common))
        return np.vstack([common, on_rare_levels.independent_mode(precisions)])

    basis = sparse.hstack([model.basis, matches], format="csr")
    held_out = np.empty_like(target.values)
    for held in fold_masks(len(table), table.groups, _FOLDS):
        # Each fold starts from 0, because the effects above were fitted to its held-out rows too.
        held_out[held] = basis[held] @ effects_on(~held, 0 * effects)
    all_rows = np.ones(len(table), dtype=bool)
    return TrainedLayer(AdditiveLayer(knots, rare, effects_on(all_rows, effects)), held_out)


def _place_knots(table: Table, columns: list[int]) -> dict[int, Knots]:
    """Choose each column's knots. Columns with few values leave their budget to the others."""
    distinct = np.array([len(np.unique(table.values[:, column])) for column in columns])
    limits = range(_LEAST_KNOT_LIMIT, _MOST_KNOTS_PER_COLUMN + 1)
    affordable = [limit for limit in limits if np.minimum(distinct, limit).sum() <= _MOST_KNOTS]
    most = max(affordable, default=_LEAST_KNOT_LIMIT)
    for_numbers = min(most, max(_LEAST_KNOT_LIMIT, round(len(table) ** 0.5)))
    return {
        column: Knots.fit(feature, cells, for_numbers if feature.ordered else most)
        for column, (feature, cells) in enumerate(table.columns())
        if column in columns
    }


def _basis(knots: dict[int, Knots], table: Table) -> sparse.csr_array:
    """Return the design matrix: a column for each knot, then a column of ones for the bias."""
    parts = [column_knots.basis(table.values[:, column]) for column, column_knots in knots.items()]
    basis = sparse.hstack([*parts, sparse.csr_array(np.ones((len(table), 1)))], format="csr")
    basis.eliminate_zeros()
    return basis


def _matches(levels: dict[int, Floats], table: Table) -> sparse.csr_array:
    """Return the rows x levels one-hot matrix of the given levels of each column."""
    parts = [
        _sparse_one_hot(table.values[:, column], column_levels)
        for column, column_levels in levels.items()
    ]
    return sparse.hstack(parts, format="csr")


class Prior:
    """The normal prior on the effects.

    A column's covariance is a weighted sum of its similarity matrices, one for each shape of
    effect: trend, steps and spikes. The weights are the variances that `update` learns.
    """

    def __init__(self, similarities: list[Floats], outputs: int) -> None:
        self._similarities, self._outputs = similarities, outputs
        self._shape = np.concatenate([np.arange(len(matrices)) for matrices in similarities])
        self._initial = _INITIAL_VARIANCES / len(similarities)
        self._set_variances(self._initial[self._shape])

    def _set_variances(self, variances: Floats) -> None:
        self._variances = variances
        starts = np.flatnonzero(self._shape == 0)
        by_column = np.split(variances, starts[1:])
        self._precisions = [
            np.linalg.inv(np.tensordot(weights, matrices, 1) + 1e-8 * np.eye(matrices.shape[1]))
            for weights, matrices in zip(by_column, self._similarities, strict=True)
        ]
        self.precision = sparse.csr_array(block_diag(*self._precisions, _BIAS_PRECISION))

    def level_precisions(self) -> Floats:
        """Return the prior precision of each column's first knot.

        In a column of unordered levels, every knot has this precision.
        """
        return np.array([precision[0, 0] for precision in self._precisions])

    def update(self, effects: Floats, posterior_root: Floats) -> float:
        """Make one evidence update of the variances. Return the effective number of parameters."""
        squares, parameter_counts = [], []
        start = 0
        for matrices, precision in zip(self._similarities, self._precisions, strict=True):
            rows = slice(start, start + len(precision))
            start = rows.stop
            dual = precision @ effects[rows]
            uncertainty = precision @ posterior_root[rows]
            squares.append(np.tensordot(matrices, dual @ dual.T))
            parameter_counts.append(np.tensordot(matrices, precision - uncertainty @ uncertainty.T))
        square = self._variances**2 * np.concatenate(squares)
        count_per_output = self._variances * np.concatenate(parameter_counts)
        parameter_count = (count_per_output * self._outputs).clip(1e-6)
        typical = self._typical_variances(square, parameter_count)[self._shape]
        self._set_variances((square + _POOLING * typical) / (parameter_count + _POOLING))
        return float(parameter_count.sum())

    def _typical_variances(self, square: Floats, parameter_count: Floats) -> Floats:
        """Return the typical variance of each shape of effect.

        This is a geometric mean over the columns, so that no one strong column dominates it.
        """

        def total(values: Floats) -> Floats:
            return np.bincount(self._shape, values, len(self._initial)).astype(float)

        pooled = total(square) + _INITIAL_VARIANCE_WEIGHT * self._initial
        pooled /= total(parameter_count) + _INITIAL_VARIANCE_WEIGHT
        estimates = square + _CURRENT_VARIANCE_WEIGHT * self._variances
        estimates /= parameter_count + _CURRENT_VARIANCE_WEIGHT
        votes = parameter_count.clip(max=1)
        return np.exp((total(votes * np.log(estimates)) + np.log(pooled)) / (total(votes) + 1))

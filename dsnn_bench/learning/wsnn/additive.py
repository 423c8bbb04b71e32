"""The additive layer: a regression on each cell's similarities to its column's knots.

Each column learns how much of a trend, of steps and of spikes its effect has, by MacKay's
evidence updates. So a threshold can be sharp, and a column that says nothing fades.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from dsnn_bench.core.arrays import Bools, Floats
from dsnn_bench.learning.validation import fold_masks, row_worths
from dsnn_bench.learning.wsnn.coordinates import Axes
from dsnn_bench.learning.wsnn.shapes import Knots, sparse_one_hot
from dsnn_bench.learning.wsnn.stacking import Trained
from dsnn_bench.learning.wsnn.targets import Target
from dsnn_bench.table.table import Table

_MOST_KNOTS, _MOST_KNOTS_A_COLUMN = 700, 128
_ROUNDS, _FOLDS = 5, 5
_FIRST_VARIANCES = np.array([2.0, 1.0, 0.1])
"""Of all columns' trends, steps and spikes."""
_POOLING = 4.0
"""The other columns count as this many of a column's own parameters."""
_BIAS_PRECISION = 0.01


@dataclass(frozen=True, eq=False)
class AdditiveLayer:
    knots: dict[int, Knots]
    """By column."""
    rare_levels: dict[int, Floats]
    """By column, those that got no knot."""
    effects: Floats
    """Each knot's, then the bias, then each rare level's."""

    def scores(self, table: Table) -> Floats:
        parts = [_basis(self.knots, table), _matches(self.rare_levels, table)]
        return sparse.hstack(parts, format="csr") @ self.effects


def fit_additive_layer(
    table: Table, target: Target, axes: dict[int, Axes], declared: Floats
) -> Trained:
    """The table must be shuffled."""
    knots = _place_knots(table, list(axes))
    similarities = [
        declared[column] * own.similarities(table.values[:, column], axes[column])
        for column, own in knots.items()
    ]
    prior = Prior(similarities, target.freedom)
    model = target.linear_model(_basis(knots, table), row_worths(target.values, table.groups))
    effects = np.zeros((model.basis.shape[1], target.values.shape[1]))
    for _ in range(_ROUNDS):
        root = model.posterior_root(effects, prior.precision)
        effects = model.mode(effects, prior.precision, root)
        model = model.with_noise_of(effects, parameters=prior.update(effects, root))
    root = model.posterior_root(effects, prior.precision)

    # Rare levels take what the knots leave, and vary as much as their column's common ones.
    rare = {column: own.left_out(table.values[:, column]) for column, own in knots.items()}
    matches = _matches(rare, table)
    precisions = np.repeat(prior.level_precisions(), [len(levels) for levels in rare.values()])

    def effects_on(rows: Bools, start: Floats) -> Floats:
        seen = model.take(rows)
        common = seen.mode(start, prior.precision, root)
        rest = replace(seen, basis=matches[rows], offsets=seen.outputs(common))
        return np.vstack([common, rest.independent_mode(precisions)])

    basis = sparse.hstack([model.basis, matches], format="csr")
    held_out = np.empty_like(target.values)
    for held in fold_masks(len(table), table.groups, _FOLDS):
        # From 0: a start from the effects above would remember the held rows.
        held_out[held] = basis[held] @ effects_on(~held, 0 * effects)
    every = np.ones(len(table), dtype=bool)
    return Trained(AdditiveLayer(knots, rare, effects_on(every, effects)), held_out)


def _place_knots(table: Table, columns: list[int]) -> dict[int, Knots]:
    """Columns with few values leave their part of the knots to the others."""
    distinct = np.array([len(np.unique(table.values[:, column])) for column in columns])
    limits = range(4, _MOST_KNOTS_A_COLUMN + 1)
    most = max((at for at in limits if np.minimum(distinct, at).sum() <= _MOST_KNOTS), default=4)
    for_numbers = min(most, max(4, round(len(table) ** 0.5)))
    return {
        column: Knots.fit(feature, cells, for_numbers if feature.ordered else most)
        for column, (feature, cells) in enumerate(table.columns())
        if column in columns
    }


def _basis(knots: dict[int, Knots], table: Table) -> sparse.csr_array:
    parts = [own.basis(table.values[:, column]) for column, own in knots.items()]
    basis = sparse.hstack([*parts, sparse.csr_array(np.ones((len(table), 1)))], format="csr")
    basis.eliminate_zeros()
    return basis


def _matches(levels: dict[int, Floats], table: Table) -> sparse.csr_array:
    """Rows x levels, one-hot."""
    parts = [sparse_one_hot(table.values[:, column], own) for column, own in levels.items()]
    return sparse.hstack(parts, format="csr")


class Prior:
    """Each column's effects are normal, with a weighted sum of its similarities as covariance."""

    def __init__(self, similarities: list[Floats], outputs: int) -> None:
        self._similarities, self._outputs = similarities, outputs
        self._kind = np.concatenate([np.arange(len(own)) for own in similarities])
        self._first = _FIRST_VARIANCES / len(similarities)
        self._set(self._first[self._kind])

    def _set(self, variances: Floats) -> None:
        self._variances, starts = variances, np.flatnonzero(self._kind == 0)
        self._precisions = [
            np.linalg.inv(np.tensordot(weights, own, 1) + 1e-8 * np.eye(own.shape[1]))
            for weights, own in zip(
                np.split(variances, starts[1:]), self._similarities, strict=True
            )
        ]
        self.precision = sparse.csr_array(block_diag(*self._precisions, _BIAS_PRECISION))

    def level_precisions(self) -> Floats:
        """For each column, that of its first knot: of any, if they are levels."""
        return np.array([precision[0, 0] for precision in self._precisions])

    def update(self, effects: Floats, posterior_root: Floats) -> float:
        """Returns the effective number of parameters."""
        squares, freedoms, start = [], [], 0
        for own, precision in zip(self._similarities, self._precisions, strict=True):
            rows = slice(start, start := start + len(precision))
            dual, unsure = precision @ effects[rows], precision @ posterior_root[rows]
            squares.append(np.tensordot(own, dual @ dual.T))
            freedoms.append(np.tensordot(own, precision - unsure @ unsure.T))
        square = self._variances**2 * np.concatenate(squares)
        freedom = (self._variances * np.concatenate(freedoms) * self._outputs).clip(1e-6)
        usual = self._usual(square, freedom)[self._kind]
        self._set((square + _POOLING * usual) / (freedom + _POOLING))
        return float(freedom.sum())

    def _usual(self, square: Floats, freedom: Floats) -> Floats:
        """Each kind's variance: a geometric mean over the columns, which no strong one can rule."""

        def total(values: Floats) -> Floats:
            return np.bincount(self._kind, values, len(self._first)).astype(float)

        pooled = (total(square) + self._first / 2) / (total(freedom) + 0.5)
        own, votes = (square + 0.3 * self._variances) / (freedom + 0.3), freedom.clip(max=1)
        return np.exp((total(votes * np.log(own)) + np.log(pooled)) / (total(votes) + 1))

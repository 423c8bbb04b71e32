"""The additive layer: a logistic regression on each cell's similarities to its column's knots.

Each column learns how much of a trend, of steps and of spikes its effect has, by MacKay's (1992)
evidence updates. So a threshold can be sharp, and a column that says nothing fades.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag, cholesky, lapack
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from dsnn_bench.core.arrays import Floats, row_blocks
from dsnn_bench.learning.validation import fold_masks, row_worths
from dsnn_bench.learning.wsnn.coordinates import Axes
from dsnn_bench.learning.wsnn.shapes import Knots
from dsnn_bench.learning.wsnn.stacking import Trained
from dsnn_bench.table.table import Table

_MOST_KNOTS, _MOST_KNOTS_A_COLUMN = 700, 128
_ROUNDS, _STEPS, _FOLDS = 5, 30, 5
_FIRST_VARIANCES = np.array([2.0, 1.0, 0.1])
"""Of all columns' trends, steps and spikes."""
_POOLING = 4.0
"""The other columns count as this many of a column's own parameters."""
_BIAS_PRECISION = 0.01
_DENSE_SHARE = 0.06
"""With more of its entries filled, a matrix multiplies faster as a dense one."""


@dataclass(frozen=True, eq=False)
class AdditiveLayer:
    knots: dict[int, Knots]
    """By column."""
    effects: Floats
    """Each knot's, and last the bias."""

    def scores(self, table: Table) -> Floats:
        return _basis(self.knots, table) @ self.effects


def fit_additive_layer(
    table: Table, indicators: Floats, axes: dict[int, Axes], declared: Floats
) -> Trained:
    """The table must be shuffled."""
    knots = _place_knots(table, list(axes))
    similarities = [
        declared[column] * own.similarities(table.values[:, column], axes[column])
        for column, own in knots.items()
    ]
    prior = Prior(similarities)
    counts = indicators * row_worths(indicators, table.groups)[:, None]
    model = Regression(_basis(knots, table), counts, np.log(indicators.mean(axis=0) + 1e-9))
    effects = np.zeros((model.basis.shape[1], indicators.shape[1]))
    for round_ in range(_ROUNDS + 1):
        root = model.posterior_root(effects, prior.precision)
        effects = model.mode(effects, prior.precision, root)
        if round_ < _ROUNDS:
            prior.update(effects, root)

    held_out = np.empty_like(indicators)
    for held in fold_masks(len(table), table.groups, _FOLDS):
        others = Regression(model.basis[~held], counts[~held], model.offsets)
        # From 0: a start from the effects above would remember the held rows.
        held_out[held] = model.basis[held] @ others.mode(0 * effects, prior.precision, root)
    return Trained(AdditiveLayer(knots, effects), held_out)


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


class Prior:
    """Each column's effects are normal, with a weighted sum of its similarities as covariance."""

    def __init__(self, similarities: list[Floats]) -> None:
        self._similarities = similarities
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

    def update(self, effects: Floats, posterior_root: Floats) -> None:
        squares, freedoms, start = [], [], 0
        for own, precision in zip(self._similarities, self._precisions, strict=True):
            rows = slice(start, start := start + len(precision))
            dual, unsure = precision @ effects[rows], precision @ posterior_root[rows]
            squares.append(np.tensordot(own, dual @ dual.T))
            freedoms.append(np.tensordot(own, precision - unsure @ unsure.T))
        square = self._variances**2 * np.concatenate(squares)
        freedom = (self._variances * np.concatenate(freedoms) * (effects.shape[1] - 1)).clip(1e-6)
        usual = self._usual(square, freedom)[self._kind]
        self._set((square + _POOLING * usual) / (freedom + _POOLING))

    def _usual(self, square: Floats, freedom: Floats) -> Floats:
        """Each kind's variance: a geometric mean over the columns, which no strong one can rule."""

        def total(values: Floats) -> Floats:
            return np.bincount(self._kind, values, len(self._first)).astype(float)

        pooled = (total(square) + self._first / 2) / (total(freedom) + 0.5)
        own, votes = (square + 0.3 * self._variances) / (freedom + 0.3), freedom.clip(max=1)
        return np.exp((total(votes * np.log(own)) + np.log(pooled)) / (total(votes) + 1))


@dataclass(frozen=True, eq=False)
class Regression:
    basis: sparse.csr_array
    counts: Floats
    """Rows x classes: the row's worth, under its class."""
    offsets: Floats

    def posterior_root(self, effects: Floats, precision: sparse.csr_array) -> Floats:
        """Times its transpose, the effects' covariance, taken to be the same for every class."""
        probabilities = softmax(self.basis @ effects + self.offsets, axis=1)
        curvature = (probabilities * (1 - probabilities)).sum(axis=1) / (effects.shape[1] - 1)
        curvature *= self.counts.sum(axis=1)
        hessian, weighted = precision.toarray(), sparse.diags_array(curvature**0.5) @ self.basis
        is_dense = weighted.nnz > _DENSE_SHARE * np.prod(weighted.shape)
        for block in row_blocks(len(curvature), len(effects), 2**22):
            rows = weighted[block].toarray() if is_dense else weighted[block]
            hessian = hessian + rows.T @ rows
        return lapack.dtrtri(cholesky(hessian, lower=True), lower=True)[0].T

    def mode(self, start: Floats, precision: sparse.csr_array, root: Floats) -> Floats:
        """The likeliest effects. The posterior's `root` makes the search nearly Newton's."""
        transposed, worths = self.basis.T, self.counts.sum(axis=1, keepdims=True)

        def objective(point: Floats) -> tuple[float, Floats]:
            effects = start + root @ point.reshape(start.shape)
            log_probabilities = log_softmax(self.basis @ effects + self.offsets, axis=1)
            pull = precision @ effects
            loss = np.vdot(pull, effects) / 2 - np.vdot(self.counts, log_probabilities)
            gradient = transposed @ (worths * np.exp(log_probabilities) - self.counts) + pull
            return float(loss), (root.T @ gradient).ravel()

        options = {"maxiter": _STEPS, "ftol": 1e-6}
        found = minimize(
            objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
        )
        return start + root @ found.x.reshape(start.shape)

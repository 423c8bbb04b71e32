"""A multinomial logistic regression on a sparse basis, under a normal prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from dsnn_bench.core.arrays import Bools, Floats, row_blocks

_STEPS = 30
_DENSE_SHARE = 0.06
"""With more of its entries filled, a matrix multiplies faster as a dense one."""


@dataclass(frozen=True, eq=False)
class Regression:
    basis: sparse.csr_array
    counts: Floats
    """Rows x classes: the row's worth, under its class."""
    offsets: Floats
    """Rows x classes: the logits at no effect."""

    def take(self, rows: Bools) -> Self:
        return type(self)(self.basis[rows], self.counts[rows], self.offsets[rows])

    def logits(self, effects: Floats) -> Floats:
        return self.basis @ effects + self.offsets

    def _curvature(self, logits: Floats) -> Floats:
        """Each row's, taken to be the same for every class."""
        probabilities, freedom = softmax(logits, axis=1), logits.shape[1] - 1
        return (probabilities * (1 - probabilities)).sum(axis=1) * self.counts.sum(axis=1) / freedom

    def posterior_root(self, effects: Floats, precision: sparse.csr_array) -> Floats:
        """Times its transpose, the effects' covariance."""
        curvature = self._curvature(self.logits(effects))
        hessian, weighted = precision.toarray(), sparse.diags_array(curvature**0.5) @ self.basis
        is_dense = weighted.nnz > _DENSE_SHARE * np.prod(weighted.shape)
        for block in row_blocks(len(curvature), len(effects), 2**22):
            rows = weighted[block].toarray() if is_dense else weighted[block]
            hessian = hessian + rows.T @ rows
        return lapack.dtrtri(cholesky(hessian, lower=True), lower=True)[0].T

    def mode(
        self, start: Floats, precision: sparse.csr_array, root: Floats | sparse.csr_array
    ) -> Floats:
        """The likeliest effects. The posterior's `root` makes the search nearly Newton's."""
        transposed, worths = self.basis.T, self.counts.sum(axis=1, keepdims=True)

        def objective(point: Floats) -> tuple[float, Floats]:
            effects = start + root @ point.reshape(start.shape)
            log_probabilities = log_softmax(self.logits(effects), axis=1)
            pull = precision @ effects
            loss = np.vdot(pull, effects) / 2 - np.vdot(self.counts, log_probabilities)
            gradient = transposed @ (worths * np.exp(log_probabilities) - self.counts) + pull
            return float(loss), (root.T @ gradient).ravel()

        options = {"maxiter": _STEPS, "ftol": 1e-6}
        found = minimize(
            objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
        )
        return start + root @ found.x.reshape(start.shape)

    def independent_mode(self, precisions: Floats) -> Floats:
        """The likeliest effects of levels: too many for a dense root, but seldom in one row."""
        start = np.zeros((len(precisions), self.counts.shape[1]))
        if not start.size:
            return start
        scales = (self.basis.T @ self._curvature(self.offsets) + precisions) ** -0.5
        precision, root = (sparse.diags_array(own, format="csr") for own in (precisions, scales))
        return self.mode(start, precision, root)

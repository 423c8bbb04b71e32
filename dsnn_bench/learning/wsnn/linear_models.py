"""Logistic and least-squares regressions on a sparse basis, under a normal prior."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from dsnn_bench.core.arrays import Bools, Floats, row_blocks

_MOST_ITERATIONS, _TOLERANCE = 30, 1e-6
_CELLS_AT_ONCE = 2**22
_DENSE_SHARE = 0.06
"""A matrix with more than this share of nonzero entries multiplies faster as a dense one."""
_LEAST_NOISE = 1e-4


@dataclass(frozen=True, eq=False)
class LinearModel:
    """The data and likelihood of a regression. Its coefficients, the `effects`, are passed in."""

    basis: sparse.csr_array
    targets: Floats
    row_weights: Floats
    """How much each row counts."""
    offsets: Floats
    """The outputs when all effects are 0. Like the targets, they are rows x outputs."""

    def _loss(self, outputs: Floats) -> tuple[float, Floats]:
        """Return the negative log-likelihood, and its gradient for the outputs."""
        raise NotImplementedError

    def _curvature(self, outputs: Floats) -> Floats:
        """Return the loss's second derivative for each row, taken as equal for all its outputs."""
        raise NotImplementedError

    def with_noise_of(self, effects: Floats, parameters: float) -> Self:
        """Return the model with its noise variance, if it has one, estimated from this fit.

        `parameters` is the fit's effective number of parameters.
        """
        return self

    def take(self, rows: Bools) -> Self:
        parts = ("basis", "targets", "row_weights", "offsets")
        return replace(self, **{name: getattr(self, name)[rows] for name in parts})

    def outputs(self, effects: Floats) -> Floats:
        return self.basis @ effects + self.offsets

    def posterior_root(self, effects: Floats, precision: sparse.csr_array) -> Floats:
        """Return a matrix R such that R @ R.T approximates the effects' posterior covariance."""
        curvature = self._curvature(self.outputs(effects))
        hessian = precision.toarray()
        weighted = sparse.diags_array(curvature**0.5) @ self.basis
        is_dense = weighted.nnz > _DENSE_SHARE * np.prod(weighted.shape)
        for block in row_blocks(len(curvature), len(effects), _CELLS_AT_ONCE):
            rows = weighted[block].toarray() if is_dense else weighted[block]
            hessian = hessian + rows.T @ rows
        return lapack.dtrtri(cholesky(hessian, lower=True), lower=True)[0].T

    def mode(
        self, start: Floats, precision: sparse.csr_array, root: Floats | sparse.csr_array
    ) -> Floats:
        """Return the effects with the highest posterior probability.

        The posterior's `root` preconditions the search, which makes it nearly Newton's method.
        """
        transposed = self.basis.T

        def objective(point: Floats) -> tuple[float, Floats]:
            effects = start + root @ point.reshape(start.shape)
            loss, slope = self._loss(self.outputs(effects))
            prior_gradient = precision @ effects
            gradient = root.T @ (transposed @ slope + prior_gradient)
            return float(np.vdot(prior_gradient, effects) / 2 + loss), gradient.ravel()

        options = {"maxiter": _MOST_ITERATIONS, "ftol": _TOLERANCE}
        result = minimize(
            objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
        )
        return start + root @ result.x.reshape(start.shape)

    def independent_mode(self, precisions: Floats) -> Floats:
        """Return the posterior mode of the effects of levels, under independent priors.

        The levels are too many for a dense root. They seldom share a row, so a diagonal one will
        do.
        """
        start = np.zeros((len(precisions), self.targets.shape[1]))
        if not start.size:
            return start
        scales = (self.basis.T @ self._curvature(self.offsets) + precisions) ** -0.5
        precision = sparse.diags_array(precisions, format="csr")
        root = sparse.diags_array(scales, format="csr")
        return self.mode(start, precision, root)


class Logistic(LinearModel):
    """A multinomial logistic regression, whose targets are class indicators."""

    def _loss(self, outputs: Floats) -> tuple[float, Floats]:
        row_weights = self.row_weights[:, None]
        log_probabilities = log_softmax(outputs, axis=1)
        counts = self.targets * row_weights
        loss = -float(np.vdot(counts, log_probabilities))
        return loss, row_weights * np.exp(log_probabilities) - counts

    def _curvature(self, outputs: Floats) -> Floats:
        probabilities, freedom = softmax(outputs, axis=1), outputs.shape[1] - 1
        return (probabilities * (1 - probabilities)).sum(axis=1) * self.row_weights / freedom


@dataclass(frozen=True, eq=False)
class LeastSquares(LinearModel):
    noise: float = 0.5

    def _loss(self, outputs: Floats) -> tuple[float, Floats]:
        errors = outputs - self.targets
        slope = errors * self._curvature(outputs)[:, None]
        return float(np.vdot(slope, errors)) / 2, slope

    def _curvature(self, outputs: Floats) -> Floats:
        return self.row_weights / self.noise

    def with_noise_of(self, effects: Floats, parameters: float) -> Self:
        squares = self.row_weights @ np.square(self.outputs(effects) - self.targets).sum(axis=1)
        residual_freedom = max(self.row_weights.sum() - parameters, 1)
        return replace(self, noise=squares / residual_freedom + _LEAST_NOISE)

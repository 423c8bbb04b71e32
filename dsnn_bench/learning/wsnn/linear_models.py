"""Logistic and least-squares regressions on a sparse basis, under a normal prior."""

from dataclasses import dataclass, replace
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
_LEAST_NOISE = 1e-4


@dataclass(frozen=True, eq=False)
class LinearModel:
    basis: sparse.csr_array
    targets: Floats
    worths: Floats
    """How much each row counts."""
    offsets: Floats
    """The outputs at no effect. Like the targets, rows x outputs."""

    def _loss(self, outputs: Floats) -> tuple[float, Floats]:
        """The negative log-likelihood, and its slope for each output."""
        raise NotImplementedError

    def _curvature(self, outputs: Floats) -> Floats:
        """Each row's, taken to be the same for all its outputs."""
        raise NotImplementedError

    def with_noise_of(self, effects: Floats, parameters: float) -> Self:
        """With its noise, if it has any, estimated from a fit of so many effective parameters."""
        return self

    def take(self, rows: Bools) -> Self:
        parts = ("basis", "targets", "worths", "offsets")
        return replace(self, **{name: getattr(self, name)[rows] for name in parts})

    def outputs(self, effects: Floats) -> Floats:
        return self.basis @ effects + self.offsets

    def posterior_root(self, effects: Floats, precision: sparse.csr_array) -> Floats:
        """Times its transpose, the effects' covariance."""
        curvature = self._curvature(self.outputs(effects))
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
        transposed = self.basis.T

        def objective(point: Floats) -> tuple[float, Floats]:
            effects = start + root @ point.reshape(start.shape)
            (loss, slope), pull = self._loss(self.outputs(effects)), precision @ effects
            gradient = root.T @ (transposed @ slope + pull)
            return float(np.vdot(pull, effects) / 2 + loss), gradient.ravel()

        options = {"maxiter": _STEPS, "ftol": 1e-6}
        found = minimize(
            objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
        )
        return start + root @ found.x.reshape(start.shape)

    def independent_mode(self, precisions: Floats) -> Floats:
        """The likeliest effects of levels: too many for a dense root, but seldom in one row."""
        start = np.zeros((len(precisions), self.targets.shape[1]))
        if not start.size:
            return start
        scales = (self.basis.T @ self._curvature(self.offsets) + precisions) ** -0.5
        precision, root = (sparse.diags_array(own, format="csr") for own in (precisions, scales))
        return self.mode(start, precision, root)


class Logistic(LinearModel):
    """Its targets are class indicators."""

    def _loss(self, outputs: Floats) -> tuple[float, Floats]:
        worths, log_probabilities = self.worths[:, None], log_softmax(outputs, axis=1)
        counts = self.targets * worths
        loss = -float(np.vdot(counts, log_probabilities))
        return loss, worths * np.exp(log_probabilities) - counts

    def _curvature(self, outputs: Floats) -> Floats:
        probabilities, freedom = softmax(outputs, axis=1), outputs.shape[1] - 1
        return (probabilities * (1 - probabilities)).sum(axis=1) * self.worths / freedom


@dataclass(frozen=True, eq=False)
class LeastSquares(LinearModel):
    noise: float = 0.5

    def _loss(self, outputs: Floats) -> tuple[float, Floats]:
        errors = outputs - self.targets
        slope = errors * self._curvature(outputs)[:, None]
        return float(np.vdot(slope, errors)) / 2, slope

    def _curvature(self, outputs: Floats) -> Floats:
        return self.worths / self.noise

    def with_noise_of(self, effects: Floats, parameters: float) -> Self:
        squares = self.worths @ np.square(self.outputs(effects) - self.targets).sum(axis=1)
        return replace(self, noise=squares / max(self.worths.sum() - parameters, 1) + _LEAST_NOISE)

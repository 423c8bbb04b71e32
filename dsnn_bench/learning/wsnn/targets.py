"""What the layers learn: classes, or a number, each with its losses and its regression.

The regressions, logistic and least-squares, are on a sparse basis and under a normal prior.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from dsnn_bench.core.arrays import Bools, Floats, class_indicators, quantile_bins, row_blocks
from dsnn_bench.learning.snn.readout import USUAL_LOG_SHARPNESS

_OPTIONS = {"maxiter": 30, "ftol": 1e-6}
_CELLS_AT_ONCE = 2**22
_DENSE_SHARE = 0.06
"""A matrix with more than this share of nonzero entries multiplies faster as a dense one."""
_LEAST_NOISE = 1e-4

_SCREENING_BINS = 3
"""Screening treats this many quantile bins of a numeric target as its classes."""
_TAIL_FREEDOM = 4
"""The degrees of freedom of the Student's t loss on left-out residuals.

Under a normal loss, a few outliers would decide which similarity is learned.
"""


@dataclass(frozen=True, eq=False)
class Regression:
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

        The posterior's `root` preconditions the descent, which makes it nearly Newton's method.
        """
        transposed = self.basis.T

        def objective(point: Floats) -> tuple[float, Floats]:
            effects = start + root @ point.reshape(start.shape)
            loss, slope = self._loss(self.outputs(effects))
            prior_gradient = precision @ effects
            gradient = root.T @ (transposed @ slope + prior_gradient)
            return float(np.vdot(prior_gradient, effects) / 2 + loss), gradient.ravel()

        origin = np.zeros(start.size)
        result = minimize(objective, origin, jac=True, method="L-BFGS-B", options=_OPTIONS)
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


class Logistic(Regression):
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
class LeastSquares(Regression):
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


class LeftOutLoss(NamedTuple):
    """A loss on left-out rows, with its gradients for their predictions and the log-sharpness."""

    value: float
    by_prediction: Floats
    by_log_sharpness: float


class Target:
    """The training targets, with all that the layers do differently for classes and numbers."""

    least_noise: ClassVar[float]
    """The floor on the noise variance. Without one, duplicate rows drive the ridge penalty to 0."""
    gain: ClassVar[float]
    """The factor from the scale of `values` to that of the layers' scores."""
    freedom: int
    """The number of outputs that can vary independently."""
    variance: float
    """The sum of the variances of all outputs."""
    indicators: Floats
    """One-hot classes, or bins of a number, for screening to test columns against."""

    def __init__(self, values: Floats, weights: Floats | None = None) -> None:
        self.values = values
        """The targets, as rows x outputs."""
        self._weights = weights
        self.means = np.average(values, axis=0, weights=weights)
        self.scaled = self.gain * (values - self.means)
        """The centred and scaled targets, which a kernel layer is fitted to."""

    def take(self, rows: Bools) -> Self:
        return type(self)(self.values[rows], None if self._weights is None else self._weights[rows])

    def left_out_loss(
        self, values: Floats, residuals: Floats, weights: Floats, sharpness: float
    ) -> LeftOutLoss:
        """Return the loss of the left-out predictions, which are `values - residuals`.

        `weights` is a column of the rows' weights.
        """
        raise NotImplementedError

    def regression(self, basis: sparse.csr_array, row_weights: Floats) -> Regression:
        """Return the regression that the additive layer fits for this type of target."""
        raise NotImplementedError


class Classes(Target):
    """A classification target, with a column of 0 and 1 for each class."""

    least_noise = 0.02
    gain = np.exp(USUAL_LOG_SHARPNESS)

    def __init__(self, values: Floats, weights: Floats | None = None) -> None:
        super().__init__(values, weights)
        self.freedom = values.shape[1] - 1
        self.variance = 1 - float(self.means @ self.means)
        self.indicators = values

    def left_out_loss(
        self, values: Floats, residuals: Floats, weights: Floats, sharpness: float
    ) -> LeftOutLoss:
        logits = sharpness * (values - residuals)
        log_probabilities = log_softmax(logits, axis=1)
        error = weights * (np.exp(log_probabilities) - values)
        loss = -float(np.vdot(weights * values, log_probabilities))
        return LeftOutLoss(loss, sharpness * error, float(np.vdot(error, logits)))

    def regression(self, basis: sparse.csr_array, row_weights: Floats) -> Regression:
        offsets = np.broadcast_to(np.log(self.means + 1e-9), self.values.shape)
        return Logistic(basis, self.values, row_weights, offsets)


class Numbers(Target):
    """A regression target, as one standardised column."""

    least_noise = 1e-4
    gain = 1.0
    freedom = 1
    variance = 1.0

    def __init__(self, values: Floats, weights: Floats | None = None) -> None:
        super().__init__(values, weights)
        self.indicators = class_indicators(quantile_bins(values[:, 0], _SCREENING_BINS))

    def left_out_loss(
        self, values: Floats, residuals: Floats, weights: Floats, sharpness: float
    ) -> LeftOutLoss:
        squares = np.square(sharpness * residuals)
        loss = (_TAIL_FREEDOM + 1) / 2 * (weights * np.log1p(squares / _TAIL_FREEDOM)).sum()
        outlier_weights = weights * (_TAIL_FREEDOM + 1) / (_TAIL_FREEDOM + squares)
        return LeftOutLoss(
            float(loss - weights.sum() * np.log(sharpness)),
            -outlier_weights * sharpness**2 * residuals,
            float(np.vdot(outlier_weights, squares) - weights.sum()),
        )

    def regression(self, basis: sparse.csr_array, row_weights: Floats) -> Regression:
        return LeastSquares(basis, self.scaled, row_weights, np.zeros_like(self.values))

"""What the layers learn: classes, or a number, each with its losses."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from dsnn_bench.core.arrays import Bools, Floats, class_indicators, quantile_bins
from dsnn_bench.learning.snn.calibration import USUAL_LOG_SHARPNESS
from dsnn_bench.learning.wsnn.linear_models import LeastSquares, LinearModel, Logistic

_SCREENING_BINS = 3
"""Screening treats this many quantile bins of a numeric target as its classes."""
_TAIL_FREEDOM = 4
"""The degrees of freedom of the Student's t loss on left-out residuals.

Under a normal loss, a few outliers would decide which similarity is learned.
"""


class LeftOutLoss(NamedTuple):
    """A loss on left-out rows, with its gradients for their predictions and the log-sharpness."""

    value: float
    by_prediction: Floats
    by_log_sharpness: float


@dataclass(frozen=True, eq=False)
class Target:
    """The training targets, with all that the layers do differently for classes and numbers."""

    least_noise: ClassVar[float]
    """The floor on the noise variance. Without one, duplicate rows drive the ridge term to 0."""
    gain: ClassVar[float]
    """The factor from the scale of `values` to that of the layers' scores."""

    values: Floats
    """The targets, as rows x outputs."""

    def take(self, rows: Bools) -> Self:
        return replace(self, values=self.values[rows])

    def scaled(self) -> Floats:
        """Return the centred and scaled targets, which a kernel layer is fitted to."""
        return self.gain * (self.values - self.values.mean(axis=0))

    @property
    def freedom(self) -> int:
        """The number of outputs that can vary independently."""
        raise NotImplementedError

    @property
    def variance(self) -> float:
        """The sum of the variances of all outputs."""
        raise NotImplementedError

    def indicators(self) -> Floats:
        """Return one-hot classes, or bins of a number, for screening to test columns against."""
        raise NotImplementedError

    def left_out_loss(self, values: Floats, residuals: Floats, sharpness: float) -> LeftOutLoss:
        """Return the loss of the left-out predictions, which are `values - residuals`."""
        raise NotImplementedError

    def linear_model(self, basis: sparse.csr_array, row_weights: Floats) -> LinearModel:
        """Return the regression that the additive layer fits for this kind of target."""
        raise NotImplementedError


class Classes(Target):
    """A classification target, with a column of 0 and 1 for each class."""

    least_noise = 0.02
    gain = np.exp(USUAL_LOG_SHARPNESS)

    @property
    def freedom(self) -> int:
        return self.values.shape[1] - 1

    @property
    def variance(self) -> float:
        priors = self.values.mean(axis=0)
        return 1 - float(priors @ priors)

    def indicators(self) -> Floats:
        return self.values

    def left_out_loss(self, values: Floats, residuals: Floats, sharpness: float) -> LeftOutLoss:
        logits = sharpness * (values - residuals)
        log_probabilities = log_softmax(logits, axis=1)
        error = np.exp(log_probabilities) - values
        loss = -float(np.vdot(values, log_probabilities))
        return LeftOutLoss(loss, sharpness * error, float(np.vdot(error, logits)))

    def linear_model(self, basis: sparse.csr_array, row_weights: Floats) -> LinearModel:
        offsets = np.broadcast_to(np.log(self.values.mean(axis=0) + 1e-9), self.values.shape)
        return Logistic(basis, self.values, row_weights, offsets)


class Numbers(Target):
    """A regression target, as one standardised column."""

    least_noise = 1e-4
    gain = 1.0

    @property
    def freedom(self) -> int:
        return 1

    @property
    def variance(self) -> float:
        return 1.0

    def indicators(self) -> Floats:
        return class_indicators(quantile_bins(self.values[:, 0], _SCREENING_BINS))

    def left_out_loss(self, values: Floats, residuals: Floats, sharpness: float) -> LeftOutLoss:
        squares = np.square(sharpness * residuals)
        loss = (_TAIL_FREEDOM + 1) / 2 * np.log1p(squares / _TAIL_FREEDOM).sum()
        outlier_weights = (_TAIL_FREEDOM + 1) / (_TAIL_FREEDOM + squares)
        return LeftOutLoss(
            float(loss - len(values) * np.log(sharpness)),
            -outlier_weights * sharpness**2 * residuals,
            float(np.vdot(outlier_weights, squares)) - len(values),
        )

    def linear_model(self, basis: sparse.csr_array, row_weights: Floats) -> LinearModel:
        return LeastSquares(basis, self.scaled(), row_weights, np.zeros_like(self.values))

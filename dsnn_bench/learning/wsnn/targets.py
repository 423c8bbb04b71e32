"""What the layers learn: classes, or a number, each with its losses."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from dsnn_bench.core.arrays import Bools, Floats, class_indicators, quantile_bins
from dsnn_bench.learning.snn.calibration import USUAL_LOG_SHARPNESS
from dsnn_bench.learning.wsnn.linear_models import LeastSquares, LinearModel, Logistic

_TAIL_FREEDOM = 4
"""Of Student's t. Under a normal, a few outliers would choose the similarity."""


class LeftOutLoss(NamedTuple):
    value: float
    by_prediction: Floats
    by_log_sharpness: float


@dataclass(frozen=True, eq=False)
class Target:
    least_noise: ClassVar[float]
    """Without a floor, duplicate rows drive the ridge term to 0."""
    gain: ClassVar[float]
    """From the values' scale to that of the layers' scores."""

    values: Floats
    """Rows x outputs."""

    def take(self, rows: Bools) -> Self:
        return replace(self, values=self.values[rows])

    def scaled(self) -> Floats:
        """What a kernel layer regresses."""
        return self.gain * (self.values - self.values.mean(axis=0))

    @property
    def freedom(self) -> int:
        """How many of the outputs can vary apart."""
        raise NotImplementedError

    @property
    def variance(self) -> float:
        """Of all outputs together."""
        raise NotImplementedError

    def indicators(self) -> Floats:
        """Rows x kinds of row, which a telling column would tell apart."""
        raise NotImplementedError

    def left_out_loss(self, values: Floats, residuals: Floats, sharpness: float) -> LeftOutLoss:
        raise NotImplementedError

    def linear_model(self, basis: sparse.csr_array, worths: Floats) -> LinearModel:
        raise NotImplementedError


class Classes(Target):
    """A column of 0 and 1 for each."""

    least_noise, gain = 0.02, np.exp(USUAL_LOG_SHARPNESS)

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

    def linear_model(self, basis: sparse.csr_array, worths: Floats) -> LinearModel:
        offsets = np.broadcast_to(np.log(self.values.mean(axis=0) + 1e-9), self.values.shape)
        return Logistic(basis, self.values, worths, offsets)


class Numbers(Target):
    """One standardised column."""

    least_noise, gain = 1e-4, 1.0

    @property
    def freedom(self) -> int:
        return 1

    @property
    def variance(self) -> float:
        return 1.0

    def indicators(self) -> Floats:
        return class_indicators(quantile_bins(self.values[:, 0], 3))

    def left_out_loss(self, values: Floats, residuals: Floats, sharpness: float) -> LeftOutLoss:
        squares = np.square(sharpness * residuals)
        loss = (_TAIL_FREEDOM + 1) / 2 * np.log1p(squares / _TAIL_FREEDOM).sum()
        trust = (_TAIL_FREEDOM + 1) / (_TAIL_FREEDOM + squares)
        return LeftOutLoss(
            float(loss - len(values) * np.log(sharpness)),
            -trust * sharpness**2 * residuals,
            float(np.vdot(trust, squares)) - len(values),
        )

    def linear_model(self, basis: sparse.csr_array, worths: Floats) -> LinearModel:
        return LeastSquares(basis, self.scaled(), worths, np.zeros_like(self.values))

"""Gradient steps, made in place on a float32 vector."""

import math

import numpy as np
from scipy.linalg.blas import saxpy

from dsnn_bench.core.arrays import Floats, aligned_zeros
from dsnn_bench.core.compiled import compiled

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
_NEGLIGIBLE = 1e-25
"""Smaller moments are set to 0. They would decay into subnormal numbers, which are very slow."""


class SGD:
    def __init__(self, parameters: Floats, rate: float) -> None:
        self._parameters, self._rate = parameters, rate

    def step(self, gradient: Floats) -> None:
        saxpy(gradient, self._parameters, a=-self._rate)


class Adam:
    """Kingma and Ba's Adam, with both bias corrections folded into the rate and epsilon."""

    def __init__(self, parameters: Floats, rate: float) -> None:
        self._parameters, self._rate = parameters, rate
        self._means, self._squares = aligned_zeros(len(parameters)), aligned_zeros(len(parameters))
        self._steps = 0

    def step(self, gradient: Floats) -> None:
        self._steps += 1
        root = math.sqrt(1 - _BETA2**self._steps)
        rate = self._rate * root / (1 - _BETA1**self._steps)
        _adam_step(self._parameters, self._means, self._squares, gradient, rate, _EPSILON * root)


@compiled("float32[::1], float32[::1], float32[::1], float32[::1], float32, float32")
def _adam_step(
    parameters: Floats, means: Floats, squares: Floats, slopes: Floats, rate: float, epsilon: float
) -> None:
    zero, negligible = np.float32(0), np.float32(_NEGLIGIBLE)
    for i in range(len(parameters)):
        mean = means[i] + np.float32(1 - _BETA1) * (slopes[i] - means[i])
        square = squares[i] + np.float32(1 - _BETA2) * (slopes[i] * slopes[i] - squares[i])
        means[i] = zero if abs(mean) < negligible else mean
        squares[i] = zero if square < negligible else square
        parameters[i] -= rate * mean / (np.sqrt(square) + epsilon)

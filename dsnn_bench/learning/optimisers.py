"""Gradient steps, made in place on a float32 vector. They may overwrite the gradient."""

import math

import numpy as np
from scipy.linalg.blas import saxpy

from dsnn_bench.core.arrays import Floats, row_blocks


class SGD:
    def __init__(self, parameters: Floats, rate: float) -> None:
        self._parameters, self._rate = parameters, rate

    def step(self, gradient: Floats) -> None:
        saxpy(gradient, self._parameters, a=-self._rate)


class Adam:
    """Kingma and Ba's method, arranged to pass over memory as few times as it can.

    Instead of decaying both moments at every step, it gives each new gradient a growing weight
    and applies the decay that it owes once in a while. A piece stays in the cache for all passes.
    """

    _BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
    _PIECE = 2**15
    _SETTLE_EVERY = 128

    def __init__(self, parameters: Floats, rate: float) -> None:
        self._rate = rate
        self._steps = 0
        self._mean, self._square = np.zeros_like(parameters), np.zeros_like(parameters)
        self._pieces = [
            (piece, parameters[piece], self._mean[piece], self._square[piece])
            for piece in row_blocks(len(parameters), 1, self._PIECE)
        ]

    def step(self, gradient: Floats) -> None:
        unsettled = self._steps % self._SETTLE_EVERY + 1
        self._steps += 1
        owed1, owed2 = self._BETA1**unsettled, self._BETA2**unsettled
        mean_scale = owed1 / (1 - self._BETA1**self._steps)
        root_scale = math.sqrt(owed2 / (1 - self._BETA2**self._steps))
        for piece, parameters, mean, square in self._pieces:
            work = gradient[piece]
            saxpy(work, mean, a=(1 - self._BETA1) / owed1)
            np.square(work, out=work)
            saxpy(work, square, a=(1 - self._BETA2) / owed2)
            np.sqrt(square, out=work)
            work += self._EPSILON / root_scale
            np.divide(mean, work, out=work)
            saxpy(work, parameters, a=-self._rate * mean_scale / root_scale)
        if unsettled == self._SETTLE_EVERY:
            self._mean *= owed1
            self._square *= owed2
            self._mean[np.abs(self._mean) < 1e-25] = 0  # subnormal numbers are very slow

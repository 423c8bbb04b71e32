"""The gradient of a network's loss on one batch, with dropout."""

from collections.abc import Callable

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, aligned_zeros
from dsnn_bench.core.compiled import compiled
from dsnn_bench.learning.network.feedforward import (
    SCALES,
    Network,
    Objective,
    Unit,
    outputs_of,
    squash,
)


class Dropout:
    """Makes random dropout masks of 0 and 1, for arrays of up to `largest` cells.

    A random number for every unit would cost more than the layer itself, so each mask is a window
    at a random offset into one long mask.
    """

    _OFFSETS = 2**14

    def __init__(
        self, rate: float, largest: int, rng: np.random.Generator, *, inverted: bool = True
    ) -> None:
        self.keep = 1 - rate
        # To make up for the dropped units, training is rescaled if `inverted`, or else prediction.
        self.training_divisor = self.keep if inverted else 1.0
        self.prediction_gain = 1.0 if inverted else self.keep
        self._rng = rng
        self._kept = np.ones(largest + self._OFFSETS, dtype=np.uint8)
        if rate:
            self._kept[:] = rng.random(len(self._kept), dtype=np.float32) >= rate

    def mask(self, signal: Floats) -> Array:
        start = int(self._rng.random() * self._OFFSETS) if self.keep < 1 else 0
        return self._kept[start : start + signal.size].reshape(signal.shape)


class Backpropagation:
    """Computes the gradient of the mean loss on a batch of up to `rows` float32 rows.

    Every call overwrites and returns the same array.
    """

    def __init__(self, network: Network, loss: Objective, dropout: Dropout, rows: int) -> None:
        self._unit, self._loss, self._dropout = network.unit, loss, dropout
        self._scale = SCALES[network.unit]
        self._gain = self._scale / dropout.training_divisor
        self._gradient = aligned_zeros(len(network.parameters))
        self._layers = network.layers(network.parameters)
        self._layer_gradients = network.layers(self._gradient)
        self._sums = [aligned_zeros(rows, units) for units in network.sizes[1:]]
        self._errors: list[Array] = [aligned_zeros(rows, units) for units in network.sizes[1:-1]]

    def __call__(self, extended_inputs: Floats, targets: Floats) -> Floats:
        rows = len(targets)
        logits, hidden = self._forward(extended_inputs)
        outputs = outputs_of(logits, self._loss)
        error = (outputs - targets) / rows
        if self._loss == "squared":
            error *= outputs * (1 - outputs)
        for depth in range(len(hidden), 0, -1):
            signal, mask = hidden.pop()
            layer_gradient = self._layer_gradients[depth]
            if depth < len(self._layers) - 1:
                error *= self._scale
            error.sum(axis=0, out=layer_gradient[-1])
            error *= self._gain
            np.matmul(signal.T, error, out=layer_gradient[:-1])
            weights = np.ascontiguousarray(self._layers[depth][:-1].T)
            # With one output, `matmul` would bypass BLAS and take eight times as long as `dot`.
            error = np.dot(error, weights, out=self._errors[depth - 1][:rows])
            _TIMES_SLOPE[self._unit](error, signal, mask)
        np.matmul(extended_inputs.T, error, out=self._layer_gradients[0])
        return self._gradient

    def _forward(self, extended_inputs: Floats) -> tuple[Floats, list[tuple[Floats, Array]]]:
        """Return the logits, and each hidden layer's unscaled, masked signal with its mask.

        `Network.logits` has the same sums without dropout, in any precision and with no buffers.
        """
        rows = len(extended_inputs)
        hidden = []
        sums = np.matmul(extended_inputs, self._layers[0], out=self._sums[0][:rows])
        for depth, layer in enumerate(self._layers[1:], start=1):
            signal = squash(self._unit, sums)
            mask = self._dropout.mask(signal)
            _drop(signal, mask)
            hidden.append((signal, mask))
            sums = np.matmul(signal, layer[:-1], out=self._sums[depth][:rows])
            sums *= self._gain
            sums += layer[-1]
            if depth < len(self._layers) - 1:
                sums *= self._scale
        return sums, hidden


@compiled("float32[:, ::1], uint8[:, ::1]")
def _drop(signal: Floats, mask: Array) -> None:
    cells, kept = signal.ravel(), mask.ravel()
    for i in range(len(cells)):
        cells[i] *= kept[i]


_times_slope = compiled("float32[:, ::1], float32[:, ::1], uint8[:, ::1]")
"""Compiles a loop that multiplies each error, in place, by the derivative of its unit.

The derivative is computed from the masked signal, and is 0 for a dropped unit.
"""


@_times_slope
def _logistic(error: Floats, signal: Floats, mask: Array) -> None:
    errors, cells, kept = error.ravel(), signal.ravel(), mask.ravel()
    for i in range(len(errors)):
        errors[i] *= kept[i] - cells[i] * cells[i]


@_times_slope
def _uncentred_logistic(error: Floats, signal: Floats, mask: Array) -> None:
    errors, cells = error.ravel(), signal.ravel()
    for i in range(len(errors)):
        errors[i] *= cells[i] * (np.float32(2) - cells[i])


@_times_slope
def _relu(error: Floats, signal: Floats, mask: Array) -> None:
    errors, cells = error.ravel(), signal.ravel()
    for i in range(len(errors)):
        errors[i] *= np.float32(cells[i] > 0)


_TIMES_SLOPE: dict[Unit, Callable[[Floats, Floats, Array], None]] = {
    "logistic": _logistic,
    "uncentred_logistic": _uncentred_logistic,
    "relu": _relu,
}

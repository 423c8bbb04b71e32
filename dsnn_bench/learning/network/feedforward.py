"""A feed-forward network with independent sigmoid outputs, or linear ones, and its gradient.

A hidden unit gives `scale * squash(scale * sum)`. For the logistic unit, `squash` is tanh and the
scale is 1/2. That is the logistic function centred on 0, which speeds learning and loses nothing.
The textbook's uncentred unit uses 1 + tanh instead.

Most of the training time goes into passes over the wide hidden layers. So both scale factors are
applied to the narrower arrays before and after them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, aligned_zeros, row_blocks
from dsnn_bench.core.compiled import compiled

Unit = Literal["logistic", "uncentred_logistic", "relu"]
Loss = Literal["cross_entropy", "squared"]
Objective = Loss | Literal["linear_squared"]
"""What training minimises. `linear_squared` is the squared error of outputs with no sigmoid."""

_SCALES: dict[Unit, float] = {"logistic": 0.5, "uncentred_logistic": 0.5, "relu": 1.0}

_RELU_SPREAD, _LOGISTIC_SPREAD = 2**0.5, 4.0
"""The standard deviation of the initial hidden weights, times the square root of the inputs."""
_LOGISTIC_BIAS_LIMIT = 1.5
"""The initial biases of logistic units are uniform between minus and plus this."""
_CELLS_AT_ONCE = 2**17

_ONE, _SATURATED = np.float32(1), np.float32(8)
_P1, _P2, _P3, _P4 = np.array([1.34437402e-1, 3.57069485e-3, 2.18796483e-5, 1.52091024e-8], "f")
_Q1, _Q2, _Q3, _Q4 = np.array([4.67770680e-1, 2.61610145e-2, 3.40980937e-4, 8.51384715e-7], "f")


@dataclass(frozen=True, eq=False)
class Network:
    """All weights and biases lie in one vector, so that an optimiser makes one pass over them."""

    sizes: tuple[int, ...]
    unit: Unit
    parameters: Floats

    @classmethod
    def random(
        cls, sizes: Sequence[int], unit: Unit, rng: np.random.Generator, sd: float | None = None
    ) -> Self:
        """Return a network with uniform random weights, and Glorot's for the output layer.

        Hidden units start well into the nonlinear part of their curve. From a nearly linear start,
        early stopping can mistake the plateau at the best linear model for convergence.

        With `sd`, the weights are normal and the biases are 0, as in the thesis's algorithm 2.
        """
        count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
        network = cls(tuple(map(int, sizes)), unit, aligned_zeros(count))
        spread = _RELU_SPREAD if unit == "relu" else _LOGISTIC_SPREAD
        bias_limit = 0.0 if unit == "relu" else _LOGISTIC_BIAS_LIMIT
        layers = network.layers(network.parameters)
        for layer in layers:
            weights, biases = layer[:-1], layer[-1]
            if sd is not None:
                weights[:] = rng.normal(scale=sd, size=weights.shape)
            elif layer is layers[-1]:
                limit = np.sqrt(6 / sum(weights.shape))
                weights[:] = rng.uniform(-limit, limit, weights.shape)
            else:
                limit = spread * np.sqrt(3 / len(weights))
                weights[:] = rng.uniform(-limit, limit, weights.shape)
                biases[:] = rng.uniform(-1, 1, biases.shape) * bias_limit
        return network

    def copy(self, hidden_gain: float = 1.0) -> Self:
        """Return a copy in which every hidden unit's output is multiplied by `hidden_gain`."""
        copy = replace(self, parameters=self.parameters.copy())
        for layer in copy.layers(copy.parameters)[1:]:
            layer[:-1] *= hidden_gain
        return copy

    def layers(self, vector: Floats) -> list[Floats]:
        """Split the parameters, or a gradient, into a matrix view for each layer.

        The last row of each matrix holds the biases.
        """
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(self.sizes)]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        pieces = np.split(vector, ends[:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]

    def extend(self, inputs: Floats) -> Floats:
        """Append a 1 for the bias to each row, and apply the first hidden layer's scale, if any."""
        extended = np.hstack([inputs, np.ones((len(inputs), 1), dtype=inputs.dtype)])
        return extended * _SCALES[self.unit] if len(self.sizes) > 2 else extended

    def last_hidden(self, inputs: Floats) -> Floats:
        """Return the activations of the last hidden layer."""
        sums = self._sums(self.layers(self.parameters)[:-1], inputs)
        return _SCALES[self.unit] * squash(self.unit, sums)

    def logits(self, inputs: Floats) -> Floats:
        layers = self.layers(self.parameters)
        blocks = row_blocks(len(inputs), max(self.sizes), _CELLS_AT_ONCE)
        return np.vstack([self._sums(layers, inputs[block]) for block in blocks])

    def loss(
        self, inputs: Floats, targets: Floats, loss: Objective, weights: Floats | float = 1
    ) -> float:
        """Return the mean loss. Any `weights` are a column, with a mean of about 1."""
        logits = self.logits(inputs)
        if loss == "cross_entropy":
            losses = np.logaddexp(0, logits) - targets * logits
        else:
            losses = (_outputs_of(logits, loss) - targets) ** 2 / 2
        return float((weights * losses).sum() / len(inputs))

    def _sums(self, layers: list[Floats], inputs: Floats) -> Floats:
        """Run the inputs through `layers`, and return the last one's sums before squashing."""
        scale, sums = _SCALES[self.unit], self.extend(inputs) @ layers[0]
        for depth, layer in enumerate(layers[1:], start=2):
            sums = scale * (squash(self.unit, sums) @ layer[:-1]) + layer[-1]
            if depth < len(self.sizes) - 1:
                sums *= scale
        return sums


def squash(unit: Unit, sums: Floats) -> Floats:
    """Apply the unit's nonlinearity to `sums` in place, and return the same array."""
    if unit == "relu":
        return np.maximum(sums, 0, out=sums)
    if sums.dtype == np.float32:
        _tanh_in_place(sums)
    else:
        np.tanh(sums, out=sums)
    return np.add(sums, 1, out=sums) if unit == "uncentred_logistic" else sums


def _outputs_of(logits: Floats, loss: Objective) -> Floats:
    """Return the sigmoid of the logits, unless the outputs are linear."""
    return logits if loss == "linear_squared" else 0.5 + 0.5 * np.tanh(0.5 * logits)


@compiled("float32[:, ::1]", fused=True)
def _tanh_in_place(values: Floats) -> None:
    """Compute tanh in float32, as a ratio of polynomials.

    Without AVX-512, NumPy's own takes longer than a layer's matrix product. The coefficients are a
    minimax fit on [0, 8], and the error stays under 4e-7: a few units of float32's last place.
    """
    cells = values.ravel()
    for i in range(len(cells)):
        # Unlike `min`, a comparison keeps a NaN.
        x = _SATURATED if cells[i] > _SATURATED else cells[i]
        x = -_SATURATED if x < -_SATURATED else x
        square = x * x
        numerator = _ONE + square * (_P1 + square * (_P2 + square * (_P3 + square * _P4)))
        denominator = _ONE + square * (_Q1 + square * (_Q2 + square * (_Q3 + square * _Q4)))
        cells[i] = x * numerator / denominator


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
        self._scale = _SCALES[network.unit]
        self._gain = self._scale / dropout.training_divisor
        self._gradient = aligned_zeros(len(network.parameters))
        self._layers = network.layers(network.parameters)
        self._layer_gradients = network.layers(self._gradient)
        self._sums = [aligned_zeros(rows, units) for units in network.sizes[1:]]
        self._errors: list[Array] = [aligned_zeros(rows, units) for units in network.sizes[1:-1]]

    def __call__(
        self, extended_inputs: Floats, targets: Floats, weights: Floats | float = 1
    ) -> Floats:
        rows = len(targets)
        logits, hidden = self._forward(extended_inputs)
        outputs = _outputs_of(logits, self._loss)
        error = weights * (outputs - targets) / rows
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
            transposed = np.ascontiguousarray(self._layers[depth][:-1].T)
            # With one output, `matmul` would bypass BLAS and take eight times as long as `dot`.
            error = np.dot(error, transposed, out=self._errors[depth - 1][:rows])
            _times_slope(error, signal, mask, self._unit == "relu", self._unit == "logistic")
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


@compiled("float32[:, ::1], float32[:, ::1], uint8[:, ::1], boolean, boolean")
def _times_slope(
    error: Floats, signal: Floats, mask: Array, is_relu: bool, is_centred: bool
) -> None:
    """Multiply each error, in place, by the derivative of its unit.

    The derivative is computed from the masked signal, and is 0 for a dropped unit.
    """
    errors, cells, kept = error.ravel(), signal.ravel(), mask.ravel()
    if is_relu:
        for i in range(len(errors)):
            errors[i] *= np.float32(cells[i] > 0)
    elif is_centred:
        for i in range(len(errors)):
            errors[i] *= kept[i] - cells[i] * cells[i]
    else:
        for i in range(len(errors)):
            errors[i] *= cells[i] * (np.float32(2) - cells[i])

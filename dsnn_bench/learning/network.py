"""A feed-forward network with independent sigmoid outputs, and its gradient.

A hidden unit gives `scale * squash(scale * sum)`. For the logistic unit that is tanh with a scale
of 1/2: the logistic function centred on 0, which speeds learning and loses nothing. Passes over
the wide hidden layers are what training costs, so both factors go onto the narrow arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from dsnn_bench.core.arrays import Floats, row_blocks

Unit = Literal["logistic", "relu"]
Loss = Literal["cross_entropy", "squared"]

_SCALES: dict[Unit, float] = {"logistic": 0.5, "relu": 1.0}
_STARTING_SPREADS: dict[Unit, float] = {"logistic": 4.0, "relu": 2**0.5}
_STARTING_BIASES: dict[Unit, float] = {"logistic": 1.5, "relu": 0.0}


@dataclass(frozen=True, eq=False)
class Network:
    """All weights and biases lie in one vector, so that an optimiser makes one pass over them."""

    sizes: tuple[int, ...]
    unit: Unit
    parameters: Floats

    @classmethod
    def random(cls, sizes: Sequence[int], unit: Unit, rng: np.random.Generator) -> Self:
        """Hidden units start well into their curve: from a near-linear start, early stopping can
        mistake the plateau at the best linear model for the end."""
        count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
        network = cls(tuple(map(int, sizes)), unit, np.zeros(count, dtype=np.float32))
        *hidden, output = network.layers(network.parameters)
        for layer in hidden:
            limit = _STARTING_SPREADS[unit] * np.sqrt(3 / len(layer[:-1]))
            layer[:-1] = rng.uniform(-limit, limit, layer[:-1].shape)
            layer[-1] = rng.uniform(-1, 1, layer[-1].shape) * _STARTING_BIASES[unit]
        limit = np.sqrt(6 / sum(output[:-1].shape))
        output[:-1] = rng.uniform(-limit, limit, output[:-1].shape)
        return network

    def layers(self, vector: Floats) -> list[Floats]:
        """Views of the parameters, or of a gradient: a matrix a layer, with biases as last row."""
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(self.sizes)]
        pieces = np.split(
            vector, np.cumsum([rows * columns for rows, columns in shapes[:-1]], dtype=int)
        )
        return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]

    def extend(self, inputs: Floats) -> Floats:
        """Inputs as the first layer takes them: with a 1 for the bias, and scaled for its units."""
        extended = np.hstack([inputs, np.ones((len(inputs), 1), dtype=inputs.dtype)])
        return extended * _SCALES[self.unit] if len(self.sizes) > 2 else extended

    def last_hidden(self, inputs: Floats) -> Floats:
        _, hidden = _forward(self.unit, self.layers(self.parameters), self.extend(inputs))
        signal, _ = hidden[-1]
        return _SCALES[self.unit] * signal

    def logits(self, inputs: Floats) -> Floats:
        layers, blocks = (
            self.layers(self.parameters),
            row_blocks(len(inputs), max(self.sizes), 2**17),
        )
        return np.vstack(
            [_forward(self.unit, layers, self.extend(inputs[block]))[0] for block in blocks]
        )

    def loss(self, inputs: Floats, targets: Floats, loss: Loss) -> float:
        logits = self.logits(inputs)
        if loss == "squared":
            return float(((_sigmoid(logits) - targets) ** 2).sum() / 2 / len(inputs))
        return float((np.logaddexp(0, logits) - targets * logits).sum() / len(inputs))


class Dropout:
    """Masks of 0 and 1.

    Drawing a number for every unit would cost more than the layer itself, so each mask is a
    window at a random offset into one long run of draws.
    """

    _OFFSETS = 2**14

    def __init__(self, rate: float, largest: int, rng: np.random.Generator) -> None:
        self.keep = 1 - rate
        self._draws = (rng.random(largest + self._OFFSETS, dtype=np.float32) >= rate).astype(
            np.float32
        )
        self._rng = rng

    def mask(self, signal: Floats) -> Floats:
        start = int(self._rng.random() * self._OFFSETS)
        return self._draws[start : start + signal.size].reshape(signal.shape)


class Backpropagation:
    """Gives the gradient of a batch's mean loss, always in the same array."""

    def __init__(self, network: Network, loss: Loss, dropout: Dropout | None = None) -> None:
        self._unit, self._loss, self._dropout = network.unit, loss, dropout
        self._gradient = np.empty_like(network.parameters)
        self._layers = network.layers(network.parameters)
        self._slots = network.layers(self._gradient)

    def __call__(self, extended_inputs: Floats, targets: Floats) -> Floats:
        logits, hidden = _forward(self._unit, self._layers, extended_inputs, self._dropout)
        outputs = _sigmoid(logits)
        error = (outputs - targets) / len(targets)
        if self._loss == "squared":
            error *= outputs * (1 - outputs)
        for depth in range(len(hidden), 0, -1):
            (signal, mask), slot = hidden.pop(), self._slots[depth]
            if depth < len(self._layers) - 1:
                error *= _SCALES[self._unit]
            error.sum(axis=0, out=slot[-1])
            error *= _gain(self._unit, self._dropout)
            np.matmul(signal.T, error, out=slot[:-1])
            error = error @ np.ascontiguousarray(self._layers[depth][:-1].T)
            error *= _into_slope(self._unit, signal, mask)
        np.matmul(extended_inputs.T, error, out=self._slots[0])
        return self._gradient


def _forward(
    unit: Unit, layers: list[Floats], extended_inputs: Floats, dropout: Dropout | None = None
) -> tuple[Floats, list[tuple[Floats, Floats | float]]]:
    """The logits, and each hidden layer's unscaled signal with its mask."""
    sums, hidden = extended_inputs @ layers[0], []
    for depth, layer in enumerate(layers[1:], start=1):
        signal = np.maximum(sums, 0, out=sums) if unit == "relu" else np.tanh(sums, out=sums)
        mask = dropout.mask(signal) if dropout else 1.0
        if dropout:
            signal *= mask
        hidden.append((signal, mask))
        sums = _gain(unit, dropout) * (signal @ layer[:-1]) + layer[-1]
        if depth < len(layers) - 1:
            sums *= _SCALES[unit]
    return sums, hidden


def _gain(unit: Unit, dropout: Dropout | None) -> float:
    """Dividing by the share kept in training spares prediction any correction."""
    return _SCALES[unit] / (dropout.keep if dropout else 1)


def _into_slope(unit: Unit, signal: Floats, mask: Floats | float) -> Floats:
    """Overwrite a masked signal with its masked derivative."""
    if unit == "relu":
        return np.sign(signal, out=signal)
    return np.subtract(mask, np.square(signal, out=signal), out=signal)


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)

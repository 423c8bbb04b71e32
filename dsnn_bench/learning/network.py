"""A feed-forward network with independent sigmoid outputs, and its gradient."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from dsnn_bench.core.arrays import Floats, row_blocks

Unit = Literal["logistic", "relu"]
Loss = Literal["cross_entropy", "squared"]
Layer = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Network:
    """All weights and biases lie in one vector, so that an optimiser makes one pass over them."""

    sizes: tuple[int, ...]
    unit: Unit
    parameters: Floats

    @classmethod
    def random(cls, sizes: Sequence[int], unit: Unit, rng: np.random.Generator) -> Self:
        """Glorot's uniform weights, and no bias."""
        count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
        network = cls(tuple(map(int, sizes)), unit, np.zeros(count, dtype=np.float32))
        for weights, _ in network.layers(network.parameters):
            limit = np.sqrt(6 / sum(weights.shape))
            weights[:] = rng.uniform(-limit, limit, weights.shape)
        return network

    def layers(self, vector: Floats) -> list[Layer]:
        """Views of the parameters, or of a gradient, as each layer's weights and biases."""
        layers, start = [], 0
        for inputs, outputs in pairwise(self.sizes):
            layer = vector[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            layers.append((layer[:-1], layer[-1]))
            start += layer.size
        return layers

    def last_hidden(self, inputs: Floats) -> Floats:
        for weights, biases in self.layers(self.parameters)[:-1]:
            inputs = _fire(self.unit, inputs @ weights, biases)
        return inputs

    def logits(self, inputs: Floats) -> Floats:
        weights, biases = self.layers(self.parameters)[-1]
        blocks = row_blocks(len(inputs), max(self.sizes), 2**17)
        return np.vstack([self.last_hidden(inputs[block]) @ weights + biases for block in blocks])

    def loss(self, inputs: Floats, targets: Floats, loss: Loss) -> float:
        logits = self.logits(inputs)
        if loss == "squared":
            return float(((_sigmoid(logits) - targets) ** 2).sum() / 2 / len(inputs))
        return float((np.logaddexp(0, logits) - targets * logits).sum() / len(inputs))


class Backpropagation:
    """Writes the gradient of a batch's mean loss into `gradient`."""

    def __init__(self, network: Network, loss: Loss) -> None:
        self.gradient = np.empty_like(network.parameters)
        self._unit, self._loss = network.unit, loss
        self._layers = network.layers(network.parameters)
        self._slots = network.layers(self.gradient)

    def __call__(
        self, inputs: Floats, targets: Floats, draw_mask: Callable[[Floats], Floats] | None = None
    ) -> Floats:
        signals, slopes = [inputs], []
        for weights, biases in self._layers[:-1]:
            signal = _fire(self._unit, signals[-1] @ weights, biases)
            slope = _slope(self._unit, signal)
            if draw_mask:
                mask = draw_mask(signal)
                signal *= mask
                slope *= mask
            signals.append(signal)
            slopes.append(slope)

        weights, biases = self._layers[-1]
        outputs = _sigmoid(signals[-1] @ weights + biases)
        error = (outputs - targets) / len(inputs)
        if self._loss == "squared":
            error *= outputs * (1 - outputs)
        ones = np.ones(len(inputs), dtype=error.dtype)
        for (weights, _), (for_weights, for_biases) in zip(
            self._layers[::-1], self._slots[::-1], strict=True
        ):
            np.matmul(signals.pop().T, error, out=for_weights)
            np.matmul(ones, error, out=for_biases)
            if slopes:
                error = error @ np.ascontiguousarray(weights.T)
                error *= slopes.pop()
        return self.gradient


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def _fire(unit: Unit, sums: Floats, biases: Floats) -> Floats:
    """In place. The logistic unit is centred on 0, which speeds learning and loses nothing."""
    sums += biases
    if unit == "relu":
        return np.maximum(sums, 0, out=sums)
    sums *= 0.5
    np.tanh(sums, out=sums)
    sums *= 0.5
    return sums


def _slope(unit: Unit, outputs: Floats) -> Floats:
    if unit == "relu":
        return np.sign(outputs)
    slope = np.square(outputs)
    return np.subtract(0.25, slope, out=slope)

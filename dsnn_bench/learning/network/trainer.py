"""The one trainer: shuffled mini-batches, dropout, early stopping, and the gradient steps.

An optimiser makes its steps in place, on a float32 vector.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg.blas import saxpy

from dsnn_bench.core.arrays import Floats, Ints, aligned_zeros, row_blocks
from dsnn_bench.core.compiled import compiled
from dsnn_bench.core.row_weights import relative
from dsnn_bench.core.settings import Count, Positive, Share
from dsnn_bench.learning.network.feedforward import (
    Backpropagation,
    Dropout,
    Loss,
    Network,
    Objective,
    Unit,
)
from dsnn_bench.learning.validation import hold_out
from dsnn_bench.table.table import Table

ValidationScore = Callable[[Network], float]
"""Scores the network after an epoch. Lower is better."""

_LEAST_IMPROVEMENT = 1e-4
"""An epoch must beat the best score by more than this to restart the count towards `patience`."""

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
_NEGLIGIBLE = 1e-25
"""Smaller moments are set to 0. They would decay into subnormal numbers, which are very slow."""


@dataclass(kw_only=True, eq=False, repr=False)
class Training:
    """The training settings, with defaults for any table. Network estimators inherit them."""

    unit: Unit = "logistic"
    loss: Loss = "cross_entropy"
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: Positive = 0.005
    batch_size: Count = 128
    initial_sd: Positive | None = None
    dropout: Share = 0.25
    inverted_dropout: bool = True
    epochs: Count = 200
    patience: Count = 15
    validation: Share = 0.15

    def objective(self) -> Objective:
        return self.loss


def train_with_early_stopping(
    inputs: Floats,
    targets: Floats,
    strata: Ints,
    table: Table,
    hidden: tuple[int, ...],
    training: Training,
    rng: np.random.Generator,
) -> Network:
    """Train a network, and stop early on the loss of a held-out share of the rows.

    `table` gives the rows' groups and weights. If no row is held out, the training loss decides
    when to stop.
    """
    inputs, targets = inputs.astype(np.float32), targets.astype(np.float32)
    weights = table.relative_weights.astype(np.float32)
    held = hold_out(strata, table.groups, training.validation, rng)
    validated = held if held.any() else slice(None)
    validation_rows = inputs[validated], targets[validated]

    def validation_score(network: Network) -> float:
        return network.loss(*validation_rows, training.objective(), weights[validated, None])

    return train(
        inputs[~held], targets[~held], hidden, training, validation_score, rng, weights[~held]
    )


def train(
    inputs: Floats,
    targets: Floats,
    hidden: tuple[int, ...],
    training: Training,
    validation_score: ValidationScore,
    rng: np.random.Generator,
    weights: Floats | None = None,
) -> Network:
    """Train a network, and return it as it was at the epoch with the lowest `validation_score`."""
    sizes = (inputs.shape[1], *hidden, targets.shape[1])
    network = Network.random(sizes, training.unit, rng, training.initial_sd)
    run_epoch = Epoch(network, inputs, targets, training, rng, weights)
    best, best_score = network, np.inf
    last_gain = 0
    for epoch in range(training.epochs):
        run_epoch()
        predictor = network.copy(run_epoch.dropout.prediction_gain)
        score = validation_score(predictor)
        if not np.isfinite(score):
            raise FloatingPointError("training diverged; lower `learning_rate` or scale the inputs")
        if score < best_score - _LEAST_IMPROVEMENT:
            last_gain = epoch
        if score < best_score:
            best, best_score = predictor, score
        if epoch - last_gain == training.patience:
            break
    return best


class Epoch:
    """Trains a network in place. Each call passes once over the rows, in a new order."""

    def __init__(
        self,
        network: Network,
        inputs: Floats,
        targets: Floats,
        training: Training,
        rng: np.random.Generator,
        weights: Floats | None = None,
    ) -> None:
        self._inputs = network.extend(inputs.astype(np.float32, copy=False))
        self._targets = targets.astype(np.float32, copy=False)
        self._weights = relative(weights, len(inputs)).astype(np.float32)[:, None]
        self._rng = rng
        self._batches = list(row_blocks(len(inputs), 1, training.batch_size))
        rows = self._batches[0].stop
        largest = rows * max(network.sizes[1:-1], default=0)
        self.dropout = Dropout(training.dropout, largest, rng, inverted=training.inverted_dropout)
        self._backpropagate = Backpropagation(network, training.objective(), self.dropout, rows)
        optimiser = Adam if training.optimizer == "adam" else SGD
        self._optimiser: Adam | SGD = optimiser(network.parameters, training.learning_rate)

    def __call__(self) -> None:
        order = self._rng.permutation(len(self._inputs))
        for batch in self._batches:
            rows = order[batch]
            inputs, targets = self._inputs.take(rows, axis=0), self._targets.take(rows, axis=0)
            weights = self._weights.take(rows, axis=0)
            self._optimiser.step(self._backpropagate(inputs, targets, weights))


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

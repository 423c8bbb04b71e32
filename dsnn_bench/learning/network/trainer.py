"""The one backpropagation trainer: shuffled mini-batches, dropout and early stopping."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, row_blocks
from dsnn_bench.core.settings import Count, Positive, Share
from dsnn_bench.learning.network.backpropagation import Backpropagation, Dropout
from dsnn_bench.learning.network.feedforward import Loss, Network, Objective, Unit
from dsnn_bench.learning.network.optimisers import SGD, Adam
from dsnn_bench.learning.validation import hold_out

ValidationScore = Callable[[Network], float]
"""Scores the network after an epoch. Lower is better."""

_LEAST_IMPROVEMENT = 1e-4


@dataclass(kw_only=True, eq=False, repr=False)
class Training:
    """One set of defaults for every table. Estimators that train a network inherit these."""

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
    groups: Ints | None,
    hidden: tuple[int, ...],
    training: Training,
    rng: np.random.Generator,
) -> Network:
    """Stop on the loss of a split of these rows; with none held out, on the training loss."""
    inputs, targets = inputs.astype(np.float32), targets.astype(np.float32)
    held = hold_out(strata, groups, training.validation, rng)
    watched = (inputs[held], targets[held]) if held.any() else (inputs, targets)

    def validation_score(network: Network) -> float:
        return network.loss(*watched, training.objective())

    return train(inputs[~held], targets[~held], hidden, training, validation_score, rng)


def train(
    inputs: Floats,
    targets: Floats,
    hidden: tuple[int, ...],
    training: Training,
    validation_score: ValidationScore,
    rng: np.random.Generator,
) -> Network:
    """The network as it stood after the epoch with the lowest `validation_score`."""
    sizes = (inputs.shape[1], *hidden, targets.shape[1])
    if training.initial_sd is None:
        network = Network.random(sizes, training.unit, rng)
    else:
        network = Network.gaussian(sizes, training.unit, training.initial_sd, rng)
    run_epoch = Epoch(network, inputs, targets, training, rng)
    best, best_score, waited = network, np.inf, 0
    for _ in range(training.epochs):
        run_epoch()
        predictor = network.copy(run_epoch.dropout.prediction_gain)
        score = validation_score(predictor)
        if not np.isfinite(score):
            raise FloatingPointError("training diverged; lower `learning_rate` or scale the inputs")
        waited = 0 if score < best_score - _LEAST_IMPROVEMENT else waited + 1
        if score < best_score:
            best, best_score = predictor, score
        if waited == training.patience:
            break
    return best


class Epoch:
    """Each call passes once over the rows, in a new order."""

    def __init__(
        self,
        network: Network,
        inputs: Floats,
        targets: Floats,
        training: Training,
        rng: np.random.Generator,
    ) -> None:
        self._inputs = network.extend(inputs.astype(np.float32, copy=False))
        self._targets = targets.astype(np.float32, copy=False)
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
            self._optimiser.step(self._backpropagate(inputs, targets))

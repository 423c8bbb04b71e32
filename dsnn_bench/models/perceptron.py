"""Rosenblatt's perceptron."""

import copy
from dataclasses import dataclass

import numpy as np
from sklearn import linear_model
from sklearn.utils.class_weight import compute_sample_weight

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import Count
from dsnn_bench.models.classifier import Classifier, margins_by_class
from dsnn_bench.models.encoded import Encoded
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class PerceptronClassifier(Encoded, Classifier):
    """Rosenblatt's perceptron, one for each class.

    With `pocket`, it keeps the epoch that gets most training rows right, and not the last.
    """

    effort = 0.2
    epochs: Count = 1000
    pocket: bool = False

    def gives_probabilities(self) -> bool:
        return False

    def _trains_with_weights(self) -> bool:
        return True

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        inputs, weights = self._learn_numbers(table), self._weights_by_index()
        if self.pocket:
            rng = generator(seed, "order")
            self.perceptron_ = _pocket_perceptron(inputs, y, weights, self.epochs, rng)
        else:
            self.perceptron_ = linear_model.Perceptron(max_iter=self.epochs, random_state=seed)
            self.perceptron_.set_params(class_weight=weights).fit(inputs, y)

    def _scores(self, table: Table) -> Floats:
        return margins_by_class(self.perceptron_.decision_function(self._numbers(table)))


def _pocket_perceptron(
    inputs: Floats, y: Ints, weights: dict[int, float] | None, epochs: int, rng: np.random.Generator
) -> linear_model.Perceptron:
    """Train epoch by epoch, and return the perceptron with the fewest weighted training errors."""
    current = best = linear_model.Perceptron(shuffle=False, class_weight=weights)
    classes = np.unique(y)
    costs = compute_sample_weight(weights, y)
    fewest_errors = np.inf
    for _ in range(epochs):
        order = rng.permutation(len(y))
        current.partial_fit(inputs[order], y[order], classes)
        errors = costs @ (current.predict(inputs) != y)
        if errors < fewest_errors:
            best, fewest_errors = copy.deepcopy(current), errors
        if not errors:
            break
    return best

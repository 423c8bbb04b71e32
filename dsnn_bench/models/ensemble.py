"""The weighted average of trained models, which `fit` saves for a label with `members`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from dsnn_bench.core.arrays import TIE_DECIMALS, Array, Floats
from dsnn_bench.models.base import Learner
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.schema import Schema


class Average(Learner):
    """A weighted average of trained models. It is made by `of_trained`, and not by `fit`.

    Each member picks its own columns by name.
    """

    members_: list[Any]
    weights_: list[float]

    @classmethod
    def of_trained(
        cls, members: Sequence[Learner], weights: Sequence[float], table: Schema
    ) -> Self:
        """Make an ensemble that asks only for the columns of `table` that some member uses."""
        ensemble = cls()
        ensemble.members_, ensemble.weights_ = list(members), list(weights)
        used = {name for member in members for name in member.schema_.names}
        columns = zip(table.names, table.features, strict=True)
        features = {name: feature for name, feature in columns if name in used}
        ensemble.schema_ = Schema(tuple(features), tuple(features.values()))
        return ensemble

    def _average(self, answers: Sequence[Floats]) -> Floats:
        return np.average(answers, axis=0, weights=self.weights_)


class EnsembleClassifier(Average, Classifier):
    @property
    def classes_(self) -> Array:  # type: ignore[override]
        return self.members_[0].classes_

    def predict_with_scores(self, X: Any) -> tuple[Array, Floats]:
        probabilities = self._average([member.predict_proba(X) for member in self.members_])
        likeliest = probabilities.round(TIE_DECIMALS).argmax(axis=1)
        return self.classes_[likeliest], probabilities


class EnsembleRegressor(Average, Regressor):
    def predict(self, X: Any) -> Floats:
        return self._average([member.predict(X) for member in self.members_])

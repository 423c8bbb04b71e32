"""A numeric target, and least-squares models whose true scores come from many further rows."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions
from scripts.simulation.trial import ROWS, Sample

METRIC_NAMES = ("rmse", "mae", "r2")
SLOPES = np.tile([0.9, 0.5, 0.3, 0.0, 0.0], 2)
_ROWS_FOR_THE_TRUTH = 200_000


def patients(is_skewed: bool, visits: int, rng: np.random.Generator, rows: int = ROWS) -> Sample:
    """A patient has half of the variance of each column, and of the noise before its skew."""
    patient = np.arange(rows) // visits
    of_patient, of_visit = rng.normal(0, 0.5**0.5, (2, rows, len(SLOPES) + 1))
    X, noise = np.split(of_patient[patient] + of_visit, [len(SLOPES)], axis=1)
    y = X @ SLOPES + (np.exp(noise) if is_skewed else noise)[:, 0]
    return Sample(X, y, patient, np.zeros(rows))


@functools.cache
def _population(is_skewed: bool) -> Sample:
    return patients(is_skewed, 1, np.random.default_rng(0), _ROWS_FOR_THE_TRUTH)


@dataclass(frozen=True)
class Line:
    is_skewed: bool
    weights: Floats
    intercept: float

    @classmethod
    def fit(cls, is_skewed: bool, columns: slice, X: Floats, y: Floats) -> Self:
        weights, means = np.zeros(X.shape[1]), X.mean(axis=0)
        weights[columns] = np.linalg.lstsq((X - means)[:, columns], y - y.mean())[0]
        return cls(is_skewed, weights, y.mean() - means @ weights)

    def predict(self, X: Floats, truth: Floats) -> Predictions:
        return Predictions(Outcomes(truth), X @ self.weights + self.intercept)

    @functools.cached_property
    def _true_scores(self) -> dict[str, float]:
        population = _population(self.is_skewed)
        predictions = self.predict(population.X, population.y)
        return {name: METRICS[name].of(predictions) for name in METRIC_NAMES}

    def true_scores(self, share: float) -> dict[str, float]:
        return self._true_scores

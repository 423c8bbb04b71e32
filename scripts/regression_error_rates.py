"""`error_rates` for a numeric target. The models are least-squares fits."""

import functools
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.predictions import Predictions
from scripts.error_rates import ROWS, SEEDS, SHIFT, Problem, Sample, error_rates
from scripts.stored import ROOT

FILE = ROOT / "results/regression_error_rates.csv"
NAMES = ("rmse", "mae", "r2")
_ROWS_FOR_THE_TRUTH = 200_000


def draw(is_skewed: bool, visits: int, rng: np.random.Generator, rows: int = ROWS) -> Sample:
    """A patient has half of the variance of each column, and of the noise before its skew."""
    patients = np.arange(rows) // visits
    of_patient, of_visit = rng.normal(0, 0.5**0.5, (2, rows, len(SHIFT) + 1))
    X, noise = np.split(of_patient[patients] + of_visit, [len(SHIFT)], axis=1)
    return Sample(X, X @ SHIFT + (np.exp(noise) if is_skewed else noise)[:, 0], patients)


@functools.cache
def _population(is_skewed: bool) -> Sample:
    return draw(is_skewed, 1, np.random.default_rng(0), _ROWS_FOR_THE_TRUTH)


@dataclass(frozen=True)
class Line:
    is_skewed: bool
    weights: Floats
    intercept: float

    @classmethod
    def fit(cls, is_skewed: bool, X: Floats, y: Floats, columns: slice) -> Self:
        weights, means = np.zeros(X.shape[1]), X.mean(axis=0)
        weights[columns] = np.linalg.lstsq((X - means)[:, columns], y - y.mean())[0]
        return cls(is_skewed, weights, y.mean() - means @ weights)

    def predict(self, X: Floats, truth: Floats) -> Predictions:
        return Predictions(truth, X @ self.weights + self.intercept)

    def true_scores(self) -> dict[str, float]:
        found = self.predict(*_population(self.is_skewed)[:2])
        return {name: METRICS[name].of(found) for name in NAMES}


def numbers(is_skewed: bool) -> Problem:
    return Problem(
        {"task": "regression"}, NAMES, partial(draw, is_skewed), partial(Line.fit, is_skewed)
    )


if __name__ == "__main__":
    designs = ["Independent rows", "Groups, with cv.group", "cv.order"]
    normal = error_rates([*designs, "Control: groups, without cv.group"], SEEDS, numbers(False))
    skewed = error_rates(designs[:1], SEEDS, numbers(True))
    skewed = skewed.rename({designs[0]: f"{designs[0]}, lognormal noise"})
    pd.concat([normal, skewed]).round(1).to_csv(FILE, lineterminator="\n")

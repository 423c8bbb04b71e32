"""Two Gaussian classes, and two kinds of model whose true scores on them are known."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions
from scripts.simulation.trial import ROWS, Sample

SHIFT = np.r_[np.tile([0.9, 0.5, 0.3, 0.0, 0.0], 2), np.zeros(100)]
"""How far apart the classes are in each column. The last hundred columns are noise."""
_ROWS_FOR_THE_TRUTH = 20_000


def patients(visits: int, share: float, rng: np.random.Generator) -> Sample:
    """A patient has one class, and half of each column's variance."""
    patient = np.arange(ROWS) // visits
    y = (rng.random(ROWS) < share)[patient].astype(int)
    of_patient, of_visit = rng.normal(0, 0.5**0.5, (2, ROWS, len(SHIFT)))
    X = np.outer(y, SHIFT) + of_patient[patient] + of_visit
    return Sample(X, y, patient, np.full(ROWS, share))


def drifting(rng: np.random.Generator) -> Sample:
    """The positive class grows from 20% of the first rows to 80% of the last."""
    shares = np.linspace(0.2, 0.8, ROWS)
    return Sample(*_rows(shares, rng), np.arange(ROWS), shares)


def fixed_sites(rng: np.random.Generator) -> Sample:
    """Eight sites with 20% to 80% positive rows. New rows come from the same sites."""
    site = np.arange(ROWS) * 8 // ROWS
    shares = np.linspace(0.2, 0.8, 8)[site]
    return Sample(*_rows(shares, rng), site, shares)


def random_sites(rng: np.random.Generator) -> Sample:
    """Sixteen sites with 10% to 70% positive rows. New rows come from other such sites."""
    site = np.arange(ROWS) * 16 // ROWS
    return Sample(*_rows(rng.uniform(0.1, 0.7, 16)[site], rng), site, np.full(ROWS, 0.4))


def _rows(shares: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    y = (rng.random(ROWS) < shares).astype(int)
    return np.outer(y, SHIFT) + rng.normal(size=(ROWS, len(SHIFT))), y


def _scores(sensitivity: float, specificity: float, auc: float, share: float) -> dict[str, float]:
    return {
        "accuracy": 100 * (share * sensitivity + (1 - share) * specificity),
        "balanced_accuracy": 100 * (sensitivity + specificity) / 2,
        "roc_auc": 100 * auc,
        "sensitivity": 100 * sensitivity,
    }


@dataclass(frozen=True)
class Discriminant:
    """A stable model. Its true scores have a closed form."""

    weights: Floats
    threshold: float

    @classmethod
    def fit(cls, columns: slice, X: Floats, y: Ints) -> Self:
        well, ill = (X[y == label, columns].mean(axis=0) for label in (0, 1))
        weights = np.zeros(X.shape[1])
        weights[columns] = ill - well
        return cls(weights, (ill - well) @ (ill + well) / 2 - special.logit(y.mean()))

    def predict(self, X: Floats, truth: Ints) -> Predictions:
        margin = X @ self.weights - self.threshold
        return Predictions(
            Outcomes(truth), (margin > 0).astype(int), np.c_[-margin, margin], positive=1
        )

    def true_scores(self, share: float) -> dict[str, float]:
        shift, cut = np.array([self.weights @ SHIFT, self.threshold]) / np.linalg.norm(self.weights)
        return _scores(*special.ndtr([shift - cut, cut, shift / 2**0.5]), share)


@dataclass(frozen=True)
class Tree:
    """An unstable model: one fully grown tree with random splits."""

    columns: slice
    tree: ExtraTreeRegressor

    @classmethod
    def fit(cls, columns: slice, seed: int, X: Floats, y: Ints) -> Self:
        # On 0 and 1, a regressor splits as a classifier does, and it spends less on checks.
        tree = ExtraTreeRegressor(max_features="sqrt", random_state=seed)
        with config_context(skip_parameter_validation=True):
            return cls(columns, tree.fit(X[:, columns].astype(np.float32), y, check_input=False))

    def _classes(self, X: Floats) -> Ints:
        return self.tree.tree_.predict(X[:, self.columns].astype(np.float32))[:, 0].astype(int)

    def predict(self, X: Floats, truth: Ints) -> Predictions:
        predicted = self._classes(X)
        return Predictions(Outcomes(truth), predicted, np.eye(2)[predicted], positive=1)

    @functools.cached_property
    def _recalls(self) -> tuple[float, float]:
        well, ill = _many_rows()
        return self._classes(ill).mean(), 1 - self._classes(well).mean()

    def true_scores(self, share: float) -> dict[str, float]:
        """Its scores are all 0 or 1, so its AUC is the mean of its two recalls."""
        return _scores(*self._recalls, sum(self._recalls) / 2, share)


@functools.cache
def _many_rows() -> tuple[Floats, Floats]:
    """Of each class."""
    noise = np.random.default_rng(0).normal(size=(2, _ROWS_FOR_THE_TRUTH, 10))
    return noise[0], noise[1] + SHIFT[:10]

"""Learn a blend's weights, by reading the weighted SNN as a Gaussian process.

The loss is the negative log marginal likelihood plus the leave-one-out cross-entropy, summed over
small blocks of rows. A prior draws the log-weights together, so a small table gets nearly even
weights and a large one gets what its rows support.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize
from scipy.special import log_softmax

from dsnn_bench.core.arrays import Floats, Ints, class_indicators
from dsnn_bench.learning.snn.calibration import USUAL_LOG_SHARPNESS
from dsnn_bench.learning.wsnn.blend import Blend
from dsnn_bench.learning.wsnn.distances import fit_distance
from dsnn_bench.table.table import Table

Terms = Literal["both", "additive", "multiplicative"]

BIAS_VARIANCE = 0.3
"""The prior variance of the output's bias, which is added to every covariance."""

_BLOCK_ROWS, _MOST_BLOCKS, _MOST_CELLS = 200, 25, 4 * 10**7
_STEPS = 25
_WEIGHT_SPREAD = 0.6
_LEAST_NOISE = 0.05  # without a floor, duplicate rows drive the ridge term to 0
_LIKELIHOOD_SHARE = 0.5


class Learned(NamedTuple):
    blend: Blend
    noise: float
    typical: Floats
    """Each column's mean distance between training rows."""


def invert(matrix: Floats) -> tuple[Floats, float]:
    """A positive definite matrix's inverse and log-determinant. Overwrites the matrix."""
    factor = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    log_determinant = 2 * float(np.log(factor.diagonal()).sum())
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, log_determinant


@dataclass(frozen=True, eq=False)
class Block:
    distances: Floats
    """Columns x pairs of rows."""
    indicators: Floats
    priors: Floats

    def loss(self, blend: Blend, noise: float, sharpness: float) -> tuple[float, Floats]:
        """With its gradient for the logs of: each weight, local, additive, noise and sharpness."""
        rows = len(self.indicators)
        local, additive = blend.terms((blend.weights @ self.distances).reshape(rows, rows))
        inverse, log_determinant = invert(local + additive + BIAS_VARIANCE + noise * np.eye(rows))
        targets = self.indicators - self.priors
        dual = inverse @ targets

        # `slope` is the derivative of the loss with respect to the covariance matrix.
        freedom = len(self.priors) - 1
        precision = freedom / (1 - self.priors @ self.priors)  # standardises the targets
        loss = precision * np.vdot(dual, targets) + freedom * log_determinant
        slope = freedom * inverse - (precision * dual) @ dual.T
        loss, slope = _LIKELIHOOD_SHARE / 2 * loss, _LIKELIHOOD_SHARE / 2 * slope

        diagonal = inverse.diagonal()[:, None]
        residuals = dual / diagonal
        logits = sharpness * (self.indicators - residuals)
        log_probabilities = log_softmax(logits, axis=1)
        loss -= np.vdot(self.indicators, log_probabilities)
        error = np.exp(log_probabilities) - self.indicators
        pull = sharpness * error / diagonal
        slope += (inverse @ pull) @ dual.T - (inverse * (pull * residuals).sum(axis=1)) @ inverse

        by_weight = blend.additive * slope.sum()
        by_weight -= self.distances @ (slope * (local + blend.additive)).ravel()
        by_setting = [
            np.vdot(slope, local),
            np.vdot(slope, additive),
            np.trace(slope) * (noise - _LEAST_NOISE),
            np.vdot(error, logits),
        ]
        return float(loss), np.concatenate([blend.weights * by_weight, by_setting])


class Evidence:
    """The loss of a shuffled table's first rows, as a function of the blend's log-parameters.

    They are: a scale for all weights, each weight's departure, local, additive, noise, sharpness.
    """

    def __init__(self, table: Table, y: Ints, declared: Floats, terms: Terms) -> None:
        self._distances = tuple(fit_distance(*column) for column in table.columns())
        self._terms, width = terms, len(self._distances)
        affordable = np.clip(_MOST_CELLS // (width * _BLOCK_ROWS**2), 1, _MOST_BLOCKS)
        used = min(len(table), affordable * _BLOCK_ROWS)
        indicators = class_indicators(y)
        self._blocks = []
        for rows in np.array_split(np.arange(used), -(-used // _BLOCK_ROWS)):
            columns = zip(self._distances, table.values[rows].T, strict=True)
            pairs = np.array(
                [distance.between(cells, cells).ravel() for distance, cells in columns]
            )
            self._blocks.append(Block(pairs, indicators[rows], indicators.mean(axis=0)))

        # Start where the mean summed distance is 1. A column that never varies keeps weight 0.
        self._typical = np.mean([block.distances.mean(axis=1) for block in self._blocks], axis=0)
        varies = self._typical > 1e-12
        start = np.divide(declared, np.sqrt(self._typical), out=np.zeros(width), where=varies)
        self._start = start / max(start @ self._typical, 1e-12)
        self._prior_spread = np.r_[1.5, np.full(width, _WEIGHT_SPREAD), 1.5, 1.5, 1.5, 0.5]

    def at(self, logs: Floats) -> tuple[Learned, float]:
        local, additive, noise, sharpness = np.exp(
            logs[-4:] + np.array([0, 0, -1, USUAL_LOG_SHARPNESS])
        )
        blend = Blend(
            self._distances,
            self._start * np.exp(logs[0] + logs[1:-4]),
            float(local) * (self._terms != "additive"),
            float(additive) * (self._terms != "multiplicative"),
        )
        return Learned(blend, float(noise) + _LEAST_NOISE, self._typical), float(sharpness)

    def __call__(self, logs: Floats) -> tuple[float, Floats]:
        (blend, noise, _), sharpness = self.at(logs)
        gradient = logs / self._prior_spread**2
        total = float(logs @ gradient) / 2
        for block in self._blocks:
            loss, slope = block.loss(blend, noise, sharpness)
            total += loss
            gradient += np.r_[slope[:-4].sum(), slope]
        return total, gradient


def learn_blend(
    table: Table, y: Ints, declared: Floats, terms: Terms, *, each_weight: bool
) -> Learned:
    """The table must be shuffled. Without `each_weight`, the weights keep their proportions."""
    evidence = Evidence(table, y, declared, terms)
    # Steps of these sizes even out the curvatures, so that a few iterations are enough.
    steps = np.r_[0.4, np.full(len(declared), _WEIGHT_SPREAD * each_weight), 0.4, 1.0, 0.25, 0.15]

    def objective(point: Floats) -> tuple[float, Floats]:
        loss, gradient = evidence(point * steps)
        return loss, gradient * steps

    found = minimize(
        objective,
        np.zeros(len(steps)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-5 / step, 4 / step) if step else (-1, 1) for step in steps],
        options={"maxiter": _STEPS, "ftol": 1e-5},
    )
    return evidence.at(found.x * steps)[0]

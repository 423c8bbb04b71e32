"""Learn a similarity, by reading its layer as a Gaussian process.

The loss is the negative log marginal likelihood plus that of left-out rows, summed over small
blocks of rows. A prior draws the log-weights together, so a small table gets nearly even weights
and a large one gets what its rows support.
"""

from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize

from dsnn_bench.core.arrays import Bools, Floats, Ints
from dsnn_bench.learning.snn.calibration import USUAL_LOG_SHARPNESS
from dsnn_bench.learning.wsnn.targets import Target
from dsnn_bench.table.table import Table

BIAS_VARIANCE = 0.3
"""The prior variance of the output's bias, which is added to every covariance."""

_BLOCK_ROWS, _MOST_BLOCKS, _MOST_CELLS = 200, 15, 4 * 10**7
_ROWS_OF_A_GROUP_TOGETHER = 8
_STEPS = 25
_LIKELIHOOD_SHARE = 0.5

Similarity = TypeVar("Similarity", covariant=True)

Backward = Callable[[Floats], Floats]
"""From the loss's slope for each covariance, to its gradient for the parameters."""


class Family(Protocol[Similarity]):
    """Similarities with parameters, whose normal prior is centred on 0."""

    prior_spread: Floats
    steps: Floats
    """These even out the curvatures, so that a few iterations are enough. 0 fixes a parameter."""

    def at(self, parameters: Floats) -> Similarity: ...

    def forward(self, parameters: Floats, block: int) -> tuple[Floats, Backward]:
        """The covariances within a block."""


class Noise(NamedTuple):
    """The variances that no column explains: a row's own, and the one that its group shares."""

    row: float
    group: float

    def add_to(self, covariance: Floats, groups: Ints | None) -> None:
        covariance[np.diag_indices_from(covariance)] += self.row
        if groups is not None:
            covariance[groups[:, None] == groups] += self.group


def invert(matrix: Floats) -> tuple[Floats, float]:
    """A positive definite matrix's inverse and log-determinant. Overwrites the matrix."""
    factor = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    log_determinant = 2 * float(np.log(factor.diagonal()).sum())
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, log_determinant


def draw_blocks(shuffled: Table, columns: int) -> list[Ints]:
    """The first rows, in blocks. A group's rows come a few together, to show what they share."""
    order = np.arange(len(shuffled))
    if shuffled.groups is not None:
        turn = pd.Series(order).groupby(shuffled.groups).cumcount() // _ROWS_OF_A_GROUP_TOGETHER
        bunches = pd.Series(order).groupby([shuffled.groups, turn]).transform("first")
        order = np.argsort(bunches.to_numpy(), kind="stable")
    affordable = np.clip(_MOST_CELLS // (max(columns, 1) * _BLOCK_ROWS**2), 1, _MOST_BLOCKS)
    used = order[: affordable * _BLOCK_ROWS]
    return np.array_split(used, -(-len(used) // _BLOCK_ROWS))


class Block:
    def __init__(self, table: Table, target: Target, rows: Ints) -> None:
        self._target, self._groups = target, table.take(rows).groups
        self._values = target.values[rows]
        self._centred = self._values - target.values.mean(axis=0)
        self._precision = target.freedom / max(target.variance, 1e-9)  # standardises the targets

    def loss(
        self, covariance: Floats, noise: Noise, sharpness: float
    ) -> tuple[float, Floats, Floats]:
        """With its slope for each covariance, and for the logs of the noises and the sharpness."""
        covariance, groups = covariance + BIAS_VARIANCE, self._groups
        noise.add_to(covariance, groups)
        inverse, log_determinant = invert(covariance)
        dual, freedom = inverse @ self._centred, self._target.freedom
        loss = self._precision * np.vdot(dual, self._centred) + freedom * log_determinant
        slope = freedom * inverse - (self._precision * dual) @ dual.T
        loss, slope = _LIKELIHOOD_SHARE / 2 * loss, _LIKELIHOOD_SHARE / 2 * slope

        together = None if groups is None else groups[:, None] == groups
        leave_out = _leaving_out(inverse, together)
        residuals = leave_out(dual)
        left_out = self._target.left_out_loss(self._values, residuals, sharpness)
        pull = leave_out(left_out.by_prediction)
        if together is None:
            within = inverse * (pull * residuals).sum(axis=1)
        else:
            within = inverse @ (pull @ residuals.T * together)
        slope += (inverse @ pull) @ dual.T - within @ inverse

        by_setting = [
            np.trace(slope) * (noise.row - self._target.least_noise),
            0 if together is None else slope[together].sum() * noise.group,
            left_out.by_log_sharpness,
        ]
        return float(loss + left_out.value), slope, np.array(by_setting)


def _leaving_out(inverse: Floats, together: Bools | None) -> Callable[[Floats], Floats]:
    """From dual weights to the residuals that rows have when their groups are left out."""
    if together is None:
        return lambda dual: dual / inverse.diagonal()[:, None]
    return invert(inverse * together)[0].dot


class Evidence(Generic[Similarity]):
    """The loss, for a family's parameters followed by the logs of the noises and the sharpness."""

    def __init__(
        self, family: Family[Similarity], table: Table, target: Target, blocks: list[Ints]
    ) -> None:
        self._family, self._least_noise = family, target.least_noise
        self._blocks = [Block(table, target, rows) for rows in blocks]
        self._prior_spread = np.r_[family.prior_spread, 1.5, 1.5, 0.5]
        self._steps = np.r_[family.steps, 0.25, 0.25, 0.15]

    def _settings(self, logs: Floats) -> tuple[Noise, float]:
        row, group, sharpness = np.exp(logs[-3:] + np.array([-1, -2, USUAL_LOG_SHARPNESS])).tolist()
        return Noise(row + self._least_noise, group), sharpness

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        gradient = parameters / self._prior_spread**2
        total = float(parameters @ gradient) / 2
        for index, block in enumerate(self._blocks):
            covariance, backward = self._family.forward(parameters[:-3], index)
            loss, slope, by_setting = block.loss(covariance, *self._settings(parameters))
            total += loss
            gradient += np.r_[backward(slope), by_setting]
        return total, gradient

    def best(self) -> tuple[Similarity, Noise]:
        def objective(point: Floats) -> tuple[float, Floats]:
            loss, gradient = self(point * self._steps)
            return loss, gradient * self._steps

        found = minimize(
            objective,
            np.zeros(len(self._steps)),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-5 / step, 4 / step) if step else (-1, 1) for step in self._steps],
            options={"maxiter": _STEPS, "ftol": 1e-4},
        )
        parameters = found.x * self._steps
        return self._family.at(parameters[:-3]), self._settings(parameters)[0]

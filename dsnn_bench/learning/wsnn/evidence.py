"""Learn a similarity, by reading its layer as a Gaussian process.

The loss is the negative log marginal likelihood plus that of left-out rows, summed over small
blocks of rows. A prior pulls the log-weights together, so a small table gets nearly even weights
and a large one gets what its rows support.
"""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize

from dsnn_bench.core.arrays import Bools, Floats, Ints
from dsnn_bench.learning.snn.readout import USUAL_LOG_SHARPNESS
from dsnn_bench.learning.wsnn.targets import Target
from dsnn_bench.table.table import Table

BIAS_VARIANCE = 0.3
"""The prior variance of the output's bias, which is added to every covariance."""

BLOCK_ROWS, _MOST_BLOCKS = 200, 15
_MOST_CELLS = 4 * 10**7
"""The limit on columns x pairs of rows, over all blocks. A wide table gets fewer blocks."""
_ROWS_OF_A_GROUP_TOGETHER = 8
_MOST_ITERATIONS, _TOLERANCE = 25, 1e-4
_LOWER_BOUND, _UPPER_BOUND = -5, 4
"""The range within which the optimiser keeps every parameter."""
_LIKELIHOOD_SHARE = 0.5
"""The weight of the marginal likelihood in the loss. The left-out loss has weight 1."""

# Three settings follow a family's parameters: the logs of the row noise, the group noise and the
# sharpness. Each of these tuples has an entry for each setting, in that order.
_SETTING_PRIOR_MEANS = (-1, -2, USUAL_LOG_SHARPNESS)
_SETTING_PRIOR_SPREADS = (1.5, 1.5, 0.5)
_SETTING_STEPS = (0.25, 0.25, 0.15)

Similarity = TypeVar("Similarity", covariant=True)

Backward = Callable[[Floats], Floats]
"""Maps the loss's gradient for the covariances to its gradient for the parameters."""


class KernelFamily(Protocol[Similarity]):
    """A family of similarities, whose parameters have a normal prior centred on 0."""

    prior_spread: Floats
    """The prior standard deviation of each parameter."""
    steps: Floats
    """The unit in which the optimiser moves each parameter. A step of 0 fixes the parameter.

    The steps even out the loss's curvatures, so that a few iterations are enough.
    """

    def at(self, parameters: Floats) -> Similarity:
        """Return the similarity that has these parameters."""

    def forward(self, parameters: Floats, block: int) -> tuple[Floats, Backward]:
        """Return the covariances within a block, and a function to backpropagate through them."""


class Noise(NamedTuple):
    """The variances that no column explains: a row's own, and the one that its group shares."""

    row: float
    group: float

    def add_to(self, covariance: Floats, groups: Ints | None) -> None:
        """Add the noise variances to a square covariance matrix, in place."""
        covariance[np.diag_indices_from(covariance)] += self.row
        if groups is not None:
            covariance[groups[:, None] == groups] += self.group


def invert(matrix: Floats) -> tuple[Floats, float]:
    """Return a positive definite matrix's inverse and log-determinant, overwriting the matrix."""
    factor = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    log_determinant = 2 * float(np.log(factor.diagonal()).sum())
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, log_determinant


def split_into_blocks(shuffled: Table, columns: int) -> list[Ints]:
    """Split the first rows of a shuffled table into blocks, and return their row indices.

    A group's rows are kept together a few at a time, so that a block shows what they share.
    """
    order = np.arange(len(shuffled))
    if shuffled.groups is not None:
        bunch_in_group = (
            pd.Series(order).groupby(shuffled.groups).cumcount() // _ROWS_OF_A_GROUP_TOGETHER
        )
        bunches = pd.Series(order).groupby([shuffled.groups, bunch_in_group]).transform("first")
        order = np.argsort(bunches.to_numpy(), kind="stable")
    affordable = np.clip(_MOST_CELLS // (max(columns, 1) * BLOCK_ROWS**2), 1, _MOST_BLOCKS)
    used = order[: affordable * BLOCK_ROWS]
    return np.array_split(used, math.ceil(len(used) / BLOCK_ROWS))


class Block:
    """The targets of one block of rows, which is treated as a Gaussian process of its own."""

    def __init__(self, table: Table, target: Target, rows: Ints) -> None:
        self._target, self._groups = target, table.take(rows).groups
        self._values = target.values[rows]
        self._centred = self._values - target.values.mean(axis=0)
        # Multiplying by this precision standardises the targets.
        self._precision = target.freedom / max(target.variance, 1e-9)

    def loss(
        self, covariance: Floats, noise: Noise, sharpness: float
    ) -> tuple[float, Floats, Floats]:
        """Return the block's loss and two gradients of it.

        The first is for the covariances. The second is for the logs of the row noise, the group
        noise and the sharpness.
        """
        groups = self._groups
        covariance = covariance + BIAS_VARIANCE
        noise.add_to(covariance, groups)
        inverse, log_determinant = invert(covariance)
        dual = inverse @ self._centred
        freedom = self._target.freedom
        # This is the marginal likelihood's part of the loss.
        loss = self._precision * np.vdot(dual, self._centred) + freedom * log_determinant
        slope = freedom * inverse - (self._precision * dual) @ dual.T
        loss, slope = _LIKELIHOOD_SHARE / 2 * loss, _LIKELIHOOD_SHARE / 2 * slope

        # This is the part from predicting each row with its group left out.
        same_group = None if groups is None else groups[:, None] == groups
        leave_out = _leaving_out(inverse, same_group)
        residuals = leave_out(dual)
        left_out = self._target.left_out_loss(self._values, residuals, sharpness)
        by_dual = leave_out(left_out.by_prediction)
        if same_group is None:
            within = inverse * (by_dual * residuals).sum(axis=1)
        else:
            within = inverse @ (by_dual @ residuals.T * same_group)
        slope += (inverse @ by_dual) @ dual.T - within @ inverse

        by_setting = [
            np.trace(slope) * (noise.row - self._target.least_noise),
            0 if same_group is None else slope[same_group].sum() * noise.group,
            left_out.by_log_sharpness,
        ]
        return float(loss + left_out.value), slope, np.array(by_setting)


def _leaving_out(inverse: Floats, same_group: Bools | None) -> Callable[[Floats], Floats]:
    """Return a function from dual weights to each row's residual with its group left out."""
    if same_group is None:
        return lambda dual: dual / inverse.diagonal()[:, None]
    return invert(inverse * same_group)[0].dot


class Evidence(Generic[Similarity]):
    """The loss that a similarity is learned by, with its gradient.

    It takes a family's parameters, followed by the logs of the row noise, the group noise and the
    sharpness, each measured from its prior mean.
    """

    def __init__(
        self, family: KernelFamily[Similarity], table: Table, target: Target, blocks: list[Ints]
    ) -> None:
        self._family, self._least_noise = family, target.least_noise
        self._blocks = [Block(table, target, rows) for rows in blocks]
        self._prior_spread = np.r_[family.prior_spread, _SETTING_PRIOR_SPREADS]
        self._steps = np.r_[family.steps, _SETTING_STEPS]

    def _settings(self, logs: Floats) -> tuple[Noise, float]:
        row, group, sharpness = np.exp(logs[-3:] + np.array(_SETTING_PRIOR_MEANS)).tolist()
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
        """Minimise the loss by L-BFGS, and return the best similarity and its noise."""

        def objective(point: Floats) -> tuple[float, Floats]:
            loss, gradient = self(point * self._steps)
            return loss, gradient * self._steps

        result = minimize(
            objective,
            np.zeros(len(self._steps)),
            jac=True,
            method="L-BFGS-B",
            bounds=[
                (_LOWER_BOUND / step, _UPPER_BOUND / step) if step else (-1, 1)
                for step in self._steps
            ],
            options={"maxiter": _MOST_ITERATIONS, "ftol": _TOLERANCE},
        )
        parameters = result.x * self._steps
        return self._family.at(parameters[:-3]), self._settings(parameters)[0]

"""Learn a similarity, by reading its layer as a Gaussian process.

The loss is the negative log marginal likelihood plus that of left-out rows, summed over small
blocks of rows. A prior pulls the log-weights together, so a small table gets nearly even weights
and a large one gets what its rows support.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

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

Backward = Callable[[Floats], Floats]
"""Maps the loss's gradient for the covariances to its gradient for the parameters."""


class KernelFamily(Protocol):
    """A family of similarities, whose parameters have a normal prior centred on 0."""

    prior_spread: Floats
    """The prior standard deviation of each parameter."""
    steps: Floats
    """The unit in which the optimiser moves each parameter. A step of 0 fixes the parameter.

    The steps even out the loss's curvatures, so that a few iterations are enough.
    """

    def forward(self, parameters: Floats, block: int) -> tuple[Floats, Backward]:
        """Return the covariances within a block, and a function to backpropagate through them."""


class Noise(NamedTuple):
    """The variances that no column explains: a row's own, and the one that its group shares."""

    row: float
    group: float

    def add_to(self, covariance: Floats, groups: Ints | None, weights: Floats) -> None:
        """Add the noise variances to a square covariance matrix, in place.

        A row of weight w counts as the mean of w rows, so its own variance is divided by w.
        """
        covariance[np.diag_indices_from(covariance)] += self.row / weights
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
        rows = pd.Series(order)
        bunch_in_group = rows.groupby(shuffled.groups).cumcount() // _ROWS_OF_A_GROUP_TOGETHER
        bunches = rows.groupby([shuffled.groups, bunch_in_group]).transform("first")
        order = np.argsort(bunches.to_numpy(), kind="stable")
    affordable = np.clip(_MOST_CELLS // (max(columns, 1) * BLOCK_ROWS**2), 1, _MOST_BLOCKS)
    used = order[: affordable * BLOCK_ROWS]
    return np.array_split(used, math.ceil(len(used) / BLOCK_ROWS))


class Evidence:
    """The loss that a similarity is learned by, with its gradient.

    It takes a family's parameters, followed by the logs of the row noise, the group noise and the
    sharpness, each measured from its prior mean. Each block is a Gaussian process of its own.
    """

    def __init__(
        self, family: KernelFamily, table: Table, target: Target, blocks: list[Ints]
    ) -> None:
        self._family, self._target = family, target
        weights = table.relative_weights
        self._blocks = [
            (target.values[rows], table.take(rows).groups, weights[rows]) for rows in blocks
        ]
        self._prior_spread = np.r_[family.prior_spread, _SETTING_PRIOR_SPREADS]

    def best(self) -> tuple[Floats, Noise]:
        """Minimise the loss by L-BFGS, and return the family's best parameters and their noise."""
        steps = np.r_[self._family.steps, _SETTING_STEPS]

        def objective(point: Floats) -> tuple[float, Floats]:
            loss, gradient = self(point * steps)
            return loss, gradient * steps

        bounds = [(_LOWER_BOUND / step, _UPPER_BOUND / step) if step else (-1, 1) for step in steps]
        options = {"maxiter": _MOST_ITERATIONS, "ftol": _TOLERANCE}
        start = np.zeros(len(steps))
        result = minimize(
            objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        parameters = result.x * steps
        return parameters[:-3], self._settings(parameters)[0]

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        gradient = parameters / self._prior_spread**2
        total = float(parameters @ gradient) / 2
        for block in range(len(self._blocks)):
            loss, block_gradient = self._of_block(parameters, block)
            total += loss
            gradient += block_gradient
        return total, gradient

    def _settings(self, logs: Floats) -> tuple[Noise, float]:
        row, group, sharpness = np.exp(logs[-3:] + np.array(_SETTING_PRIOR_MEANS)).tolist()
        return Noise(row + self._target.least_noise, group), sharpness

    def _of_block(self, parameters: Floats, block: int) -> tuple[float, Floats]:
        target = self._target
        values, groups, weights = self._blocks[block]
        noise, sharpness = self._settings(parameters)
        covariance, backward = self._family.forward(parameters[:-3], block)
        covariance = covariance + BIAS_VARIANCE
        noise.add_to(covariance, groups, weights)
        inverse, log_determinant = invert(covariance)
        centred = values - target.means
        dual = inverse @ centred

        # This is the marginal likelihood's part of the loss. `precision` standardises the targets.
        precision = target.freedom / max(target.variance, 1e-9)
        loss = precision * np.vdot(dual, centred) + target.freedom * log_determinant
        slope = target.freedom * inverse - (precision * dual) @ dual.T
        loss, slope = _LIKELIHOOD_SHARE / 2 * loss, _LIKELIHOOD_SHARE / 2 * slope

        # This is the part from predicting each row with its group left out.
        same_group = None if groups is None else groups[:, None] == groups
        leave_out = _leaving_out(inverse, same_group)
        residuals = leave_out(dual)
        left_out = target.left_out_loss(values, residuals, weights[:, None], sharpness)
        by_dual = leave_out(left_out.by_prediction)
        if same_group is None:
            within = inverse * (by_dual * residuals).sum(axis=1)
        else:
            within = inverse @ (by_dual @ residuals.T * same_group)
        slope += (inverse @ by_dual) @ dual.T - within @ inverse

        by_row_noise = (slope.diagonal() / weights).sum() * (noise.row - target.least_noise)
        by_group_noise = 0 if same_group is None else slope[same_group].sum() * noise.group
        gradient = np.r_[backward(slope), by_row_noise, by_group_noise, left_out.by_log_sharpness]
        return float(loss + left_out.value), gradient


def _leaving_out(inverse: Floats, same_group: Bools | None) -> Callable[[Floats], Floats]:
    """Return a function from dual weights to each row's residual with its group left out."""
    if same_group is None:
        return lambda dual: dual / inverse.diagonal()[:, None]
    return invert(inverse * same_group)[0].dot

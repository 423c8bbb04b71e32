"""A layer of similarities to prototypes, under a kernel ridge regression."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from dsnn_bench.core.arrays import Bools, Floats, Ints
from dsnn_bench.learning.validation import (
    fold_masks,
    group_means,
    groups_by_size,
    left_out_residuals,
)
from dsnn_bench.learning.wsnn.evidence import BIAS_VARIANCE, Noise
from dsnn_bench.learning.wsnn.stacking import TrainedLayer
from dsnn_bench.table.table import Table

_CELLS_AT_ONCE = 2**22


class Kernel(Protocol):
    def points(self, table: Table) -> Floats:
        """Return the rows in the form that `covariance` takes."""

    def covariance(self, rows: Floats, references: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class KernelLayer:
    kernel: Kernel
    prototypes: Floats
    weights: Floats
    biases: Floats

    def scores(self, table: Table) -> Floats:
        covariance = self.kernel.covariance(self.kernel.points(table), self.prototypes)
        return covariance @ self.weights + self.biases


def fit_kernel_layer(
    kernel: Kernel, noise: Noise, table: Table, targets: Floats, prototypes: Ints
) -> TrainedLayer:
    """Fit a kernel ridge regression, by Nyström's method unless all rows are prototypes.

    `prototypes` are row indices of the table, in ascending order. Every row trains the weights.
    """
    points = kernel.points(table)
    if len(prototypes) == len(table):
        all_rows = np.ones(len(table), dtype=bool)
        weights, residuals = solve_exactly(kernel, noise, points, targets, table.groups, all_rows)
    else:
        weights, residuals = _solve_nystrom(
            kernel, noise, points, targets, table.groups, points[prototypes]
        )
    layer = KernelLayer(kernel, points[prototypes], weights, BIAS_VARIANCE * weights.sum(axis=0))
    return TrainedLayer(layer, targets - residuals)


def solve_exactly(
    kernel: Kernel,
    noise: Noise,
    points: Floats,
    targets: Floats,
    groups: Ints | None,
    validated: Bools,
) -> tuple[Floats, Floats]:
    """Solve a kernel ridge regression in which every row is a prototype.

    Return each row's weights, and the residuals that the `validated` rows would have with their
    groups left out.
    """
    # The rows to leave out go last, because their corner of the inverse then needs only the same
    # corner of the Cholesky factor.
    left_out = validated if groups is None else np.isin(groups, groups[validated])
    order = np.argsort(left_out, kind="stable")
    first = np.count_nonzero(~left_out)
    gram = kernel.covariance(points[order], points[order])
    gram += BIAS_VARIANCE
    noise.add_to(gram, None if groups is None else groups[order])
    factor = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    weights = cho_solve((factor, True), targets[order], check_finite=False)[order.argsort()]

    residuals = weights[left_out]
    if not left_out.any():
        return weights, residuals
    root = lapack.dtrtri(factor[first:, first:], lower=True, overwrite_c=True)[0].T
    if groups is None:
        return weights, residuals / np.einsum("ij,ij->i", root, root)[:, None]
    for rows in groups_by_size(groups[left_out]):
        group_root = root[rows]
        residuals[rows] = np.linalg.solve(group_root @ group_root.mT, residuals[rows])
    return weights, residuals[validated[left_out]]


def _solve_nystrom(
    kernel: Kernel,
    noise: Noise,
    points: Floats,
    targets: Floats,
    groups: Ints | None,
    prototypes: Floats,
) -> tuple[Floats, Floats]:
    """Return each prototype's weights, and each row's residuals with its group left out."""
    block_count = math.ceil(len(points) * len(prototypes) / _CELLS_AT_ONCE)
    blocks = fold_masks(len(points), groups, block_count)

    def inputs(rows: Floats, block_groups: Ints | None) -> Floats:
        return _decorrelated(
            kernel.covariance(rows, prototypes) + BIAS_VARIANCE, block_groups, noise
        )

    parts = [(rows, None if groups is None else groups[rows]) for rows in blocks]
    targets = _decorrelated(targets, groups, noise)
    gram = noise.row * (kernel.covariance(prototypes, prototypes) + BIAS_VARIANCE)
    moments = np.zeros((len(prototypes), targets.shape[1]))
    for rows, block_groups in parts:
        activations = inputs(points[rows], block_groups)
        gram += activations.T @ activations
        moments += activations.T @ targets[rows]
    # Duplicate prototypes would make the matrix singular without this jitter.
    gram[np.diag_indices_from(gram)] += 1e-13 * np.trace(gram)
    factor = cholesky(gram, lower=True, overwrite_a=True)
    weights = cho_solve((factor, True), moments)

    residuals = np.empty_like(targets)
    for rows, block_groups in parts:
        activations = inputs(points[rows], block_groups)
        root = solve_triangular(factor, activations.T, lower=True, check_finite=False).T
        residuals[rows] = left_out_residuals(
            root, targets[rows] - activations @ weights, block_groups
        )
    return weights, _decorrelated(residuals, groups, noise, power=-1)


def _decorrelated(values: Floats, groups: Ints | None, noise: Noise, power: int = 1) -> Floats:
    """Shrink each group's mean, so that its rows' noises are independent. Power -1 undoes it."""
    if groups is None:
        return values
    kept = (1 + np.bincount(groups)[groups] * noise.group / noise.row) ** (-power / 2)
    return values - (1 - kept[:, None]) * group_means(values, groups)

"""A layer of similarities to prototypes, under a kernel ridge regression."""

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
from dsnn_bench.learning.wsnn.stacking import Trained
from dsnn_bench.table.table import Table

_CELLS_AT_ONCE = 2**22


class Kernel(Protocol):
    def points(self, table: Table) -> Floats:
        """The rows, in the form in which they are compared."""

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
) -> Trained:
    """`prototypes` are rows of the table, in order. Every row trains the weights."""
    points = kernel.points(table)
    if len(prototypes) == len(table):
        every = np.ones(len(table), dtype=bool)
        weights, residuals = solve_exactly(kernel, noise, points, targets, table.groups, every)
    else:
        weights, residuals = _solve_nystrom(
            kernel, noise, points, targets, table.groups, points[prototypes]
        )
    layer = KernelLayer(kernel, points[prototypes], weights, BIAS_VARIANCE * weights.sum(axis=0))
    return Trained(layer, targets - residuals)


def solve_exactly(
    kernel: Kernel, noise: Noise, points: Floats, targets: Floats, groups: Ints | None, asked: Bools
) -> tuple[Floats, Floats]:
    """Each row's weights, and the `asked` rows' residuals had their groups been left out."""
    # These rows go last: their corner of the inverse needs only that corner of the factor.
    left_out = asked if groups is None else np.isin(groups, groups[asked])
    order, first = np.argsort(left_out, kind="stable"), np.count_nonzero(~left_out)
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
        own = root[rows]
        residuals[rows] = np.linalg.solve(own @ own.mT, residuals[rows])
    return weights, residuals[asked[left_out]]


def _solve_nystrom(
    kernel: Kernel,
    noise: Noise,
    points: Floats,
    targets: Floats,
    groups: Ints | None,
    prototypes: Floats,
) -> tuple[Floats, Floats]:
    """Each prototype's weights, and each row's residuals had its group been left out."""
    blocks = fold_masks(len(points), groups, -(-len(points) * len(prototypes) // _CELLS_AT_ONCE))

    def inputs(rows: Floats, own: Ints | None) -> Floats:
        return _decorrelated(kernel.covariance(rows, prototypes) + BIAS_VARIANCE, own, noise)

    parts = [(rows, None if groups is None else groups[rows]) for rows in blocks]
    targets = _decorrelated(targets, groups, noise)
    gram = noise.row * (kernel.covariance(prototypes, prototypes) + BIAS_VARIANCE)
    moments = np.zeros((len(prototypes), targets.shape[1]))
    for rows, own in parts:
        activations = inputs(points[rows], own)
        gram += activations.T @ activations
        moments += activations.T @ targets[rows]
    gram[np.diag_indices_from(gram)] += 1e-13 * np.trace(gram)  # prototypes may be duplicates
    factor = cholesky(gram, lower=True, overwrite_a=True)
    weights = cho_solve((factor, True), moments)

    residuals = np.empty_like(targets)
    for rows, own in parts:
        activations = inputs(points[rows], own)
        root = solve_triangular(factor, activations.T, lower=True, check_finite=False).T
        residuals[rows] = left_out_residuals(root, targets[rows] - activations @ weights, own)
    return weights, _decorrelated(residuals, groups, noise, power=-1)


def _decorrelated(values: Floats, groups: Ints | None, noise: Noise, power: int = 1) -> Floats:
    """Shrink each group's mean, so that its rows' noises are independent. Power -1 undoes it."""
    if groups is None:
        return values
    kept = (1 + np.bincount(groups)[groups] * noise.group / noise.row) ** (-power / 2)
    return values - (1 - kept[:, None]) * group_means(values, groups)

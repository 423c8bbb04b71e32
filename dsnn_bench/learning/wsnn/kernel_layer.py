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


class KernelRegression:
    """A kernel ridge regression of the targets on a table's rows, and the ways to solve it."""

    def __init__(self, kernel: Kernel, noise: Noise, table: Table, targets: Floats) -> None:
        self.kernel, self.table, self.targets = kernel, table, targets
        self.points = kernel.points(table)
        self._noise, self._row_weights = noise, table.relative_weights

    def layer(self, prototypes: Ints) -> TrainedLayer:
        """Fit a layer, by Nyström's method unless all rows are prototypes.

        `prototypes` are row indices of the table, in ascending order. Every row trains the weights.
        """
        points = self.points[prototypes]
        if len(prototypes) == len(self.table):
            weights, residuals = self.solve_exactly(prototypes, np.ones(len(points), dtype=bool))
        else:
            weights, residuals = self._solve_nystrom(points)
        layer = KernelLayer(self.kernel, points, weights, BIAS_VARIANCE * weights.sum(axis=0))
        return TrainedLayer(layer, self.targets - residuals)

    def solve_exactly(self, rows: Ints, validated: Bools) -> tuple[Floats, Floats]:
        """Solve the regression on only these rows, each of which is a prototype.

        Return each one's weights, and the residuals that the `validated` ones would have with their
        groups left out.
        """
        groups = self._groups(rows)
        # The rows to leave out go last, because their corner of the inverse then needs only the
        # same corner of the Cholesky factor.
        left_out = validated if groups is None else np.isin(groups, groups[validated])
        order = np.argsort(left_out, kind="stable")
        first = np.count_nonzero(~left_out)
        rows = rows[order]
        gram = self._covariance(rows, self.points[rows])
        self._noise.add_to(gram, self._groups(rows), self._row_weights[rows])
        factor = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
        weights = cho_solve((factor, True), self.targets[rows], check_finite=False)[order.argsort()]

        residuals = weights[left_out]
        if not left_out.any():
            return weights, residuals
        root = lapack.dtrtri(factor[first:, first:], lower=True, overwrite_c=True)[0].T
        if groups is None:
            return weights, residuals / np.einsum("ij,ij->i", root, root)[:, None]
        for members in groups_by_size(groups[left_out]):
            group_root = root[members]
            residuals[members] = np.linalg.solve(group_root @ group_root.mT, residuals[members])
        return weights, residuals[validated[left_out]]

    def _solve_nystrom(self, prototypes: Floats) -> tuple[Floats, Floats]:
        """Return each prototype's weights, and each row's residuals with its group left out."""
        block_count = math.ceil(len(self.table) * len(prototypes) / _CELLS_AT_ONCE)
        blocks = fold_masks(len(self.table), self.table.groups, block_count)
        targets = self._whitened(self.targets, slice(None))
        gram = self._noise.row * (self.kernel.covariance(prototypes, prototypes) + BIAS_VARIANCE)
        moments = np.zeros((len(prototypes), targets.shape[1]))
        for rows in blocks:
            activations = self._whitened(self._covariance(rows, prototypes), rows)
            gram += activations.T @ activations
            moments += activations.T @ targets[rows]
        # Duplicate prototypes would make the matrix singular without this jitter.
        gram[np.diag_indices_from(gram)] += 1e-13 * np.trace(gram)
        factor = cholesky(gram, lower=True, overwrite_a=True)
        weights = cho_solve((factor, True), moments)

        residuals = np.empty_like(targets)
        for rows in blocks:
            activations = self._whitened(self._covariance(rows, prototypes), rows)
            root = solve_triangular(factor, activations.T, lower=True, check_finite=False).T
            in_sample = targets[rows] - activations @ weights
            residuals[rows] = left_out_residuals(root, in_sample, self._groups(rows))
        residuals /= np.sqrt(self._row_weights[:, None])
        return weights, self._decorrelated(residuals, slice(None), power=-1)

    def _groups(self, rows: Ints | Bools | slice) -> Ints | None:
        return None if self.table.groups is None else self.table.groups[rows]

    def _covariance(self, rows: Ints | Bools, prototypes: Floats) -> Floats:
        covariance = self.kernel.covariance(self.points[rows], prototypes)
        covariance += BIAS_VARIANCE
        return covariance

    def _whitened(self, values: Floats, rows: Bools | slice) -> Floats:
        """Transform these rows' values, so that their noises are independent and equally large."""
        return np.sqrt(self._row_weights[rows, None]) * self._decorrelated(values, rows)

    def _decorrelated(self, values: Floats, rows: Bools | slice, power: int = 1) -> Floats:
        """Shrink each group's mean to make its rows' noises independent. Power -1 undoes it."""
        if (groups := self._groups(rows)) is None:
            return values
        weights = self._row_weights[rows, None]
        sizes = np.bincount(groups, weights[:, 0])[groups]
        kept = (1 + sizes * self._noise.group / self._noise.row) ** (-power / 2)
        means = group_means(weights * values, groups) / group_means(weights, groups)
        return values - (1 - kept[:, None]) * means

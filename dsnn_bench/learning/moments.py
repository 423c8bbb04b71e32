"""Means, scatter and principal components of tall float32 matrices.

The sums are made in float64, a block of rows at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from dsnn_bench.core.arrays import Floats, row_blocks

_TOTAL_VARIANCE = 16.0
"""The components are scaled together so that their variances sum to this."""


def centred_blocks(matrix: Floats, mean: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield the slice of each block of rows, and those rows less `mean`."""
    for block in row_blocks(*matrix.shape):
        yield block, matrix[block] - mean


def mean_and_scatter(matrix: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the column means and the scatter matrix, which is rows times the covariance."""
    if weights is None:
        mean = matrix.mean(axis=0, dtype=np.float64)
    else:
        mean = sum(weights[block] @ matrix[block] for block in row_blocks(*matrix.shape))
        mean /= weights.sum()
    scatter = np.zeros((len(mean), len(mean)))
    for block, centred in centred_blocks(matrix, mean):
        if weights is not None:
            centred *= np.sqrt(weights[block, None])
        scatter += centred.T @ centred
    return mean, scatter


@dataclass(frozen=True, eq=False)
class Projection:
    """The top principal components of the standardised columns, unwhitened.

    It decorrelates the strongly correlated similarities before trained layers see them.
    """

    mean: Floats
    axes: Floats

    @classmethod
    def fit(cls, activations: Floats, components: int) -> Self:
        mean, scatter = mean_and_scatter(activations)
        covariance = scatter / len(activations)
        spread = np.sqrt(np.diag(covariance))
        spread = np.where(spread > 1e-9, spread, 1)
        top = (max(0, len(mean) - components), len(mean) - 1)
        variances, axes = eigh(covariance / np.outer(spread, spread), subset_by_index=top)
        # An axis's sign is up to LAPACK; fix it so that training starts alike on every machine.
        axes *= np.where(np.cos(np.arange(len(mean))) @ axes < 0, -1, 1)
        gain = np.sqrt(_TOTAL_VARIANCE / max(variances.sum(), 1e-9))
        return cls(mean, gain * axes / spread[:, None])

    def apply(self, activations: Floats) -> Floats:
        blocks = centred_blocks(activations, self.mean)
        return np.vstack([centred @ self.axes for _, centred in blocks])

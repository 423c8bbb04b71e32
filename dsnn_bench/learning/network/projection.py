"""Decorrelate the DSNN's strongly correlated similarities before its trained layers see them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.moments import centred_blocks, mean_and_scatter

_TOTAL_VARIANCE = 16.0
"""The components are scaled together so that their variances sum to this."""


@dataclass(frozen=True, eq=False)
class Projection:
    """The top principal components of the standardised columns, unwhitened."""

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

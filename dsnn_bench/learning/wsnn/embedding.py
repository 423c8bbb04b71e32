"""A smooth similarity: a Matérn function of the distance between rows, in a learned space."""

from dataclasses import dataclass

import numpy as np

from dsnn_bench.core.arrays import Floats, row_blocks
from dsnn_bench.learning.wsnn.columns import Axes, coordinates
from dsnn_bench.learning.wsnn.evidence import Backward
from dsnn_bench.table.table import Table

_WEIGHT_SPREAD = 0.4
"""The prior standard deviation of a column's log-weight."""
_MIXING_SPREAD = 0.3
"""The prior standard deviation of what mixing adds to one axis from all the axes."""
_SCALE_SPREAD, _VARIANCE_SPREAD = 1.0, 1.5
"""The prior standard deviations of the logs of the weights' scale and the kernel's variance."""
_SCALE_STEP, _VARIANCE_STEP = 0.2, 0.4
"""The optimiser's step sizes for those two parameters. See `KernelFamily.steps`."""
_INITIAL_SQUARED_DISTANCE = 3
"""The mean squared distance between rows starts at this, which is the Matérn function's unit."""
_CELLS_AT_ONCE = 2**15
_TARGETS_TO_MIX = 8
"""Mixing needs this many target values per entry of its matrix. With fewer it would fit noise."""


@dataclass(frozen=True, eq=False)
class Embedding:
    """The Matérn 3/2 kernel on weighted coordinates, which a matrix may also mix."""

    axes: dict[int, Axes]
    """The axes of each column, by column index."""
    weights: Floats
    """The weight of each axis."""
    mixing: Floats | None
    variance: float

    def points(self, table: Table) -> Floats:
        points = coordinates(self.axes, table) * self.weights
        return points if self.mixing is None else points @ self.mixing

    def covariance(self, rows: Floats, references: Floats) -> Floats:
        covariance = squared_distances(rows, references)
        for block in row_blocks(len(rows), len(references), _CELLS_AT_ONCE):
            distance = np.sqrt(covariance[block])
            covariance[block] = self.variance * (1 + distance) * np.exp(-distance)
        return covariance


def squared_distances(rows: Floats, references: Floats) -> Floats:
    squared = (-2 * rows) @ references.T
    squared += np.einsum("ij,ij->i", rows, rows)[:, None]
    squared += np.einsum("ij,ij->i", references, references)
    return np.maximum(squared, 0, out=squared)


class Embeddings:
    """The family of embeddings that `Evidence` optimises over.

    The first parameters are logarithms: a common scale for all weights, each column's departure
    from that scale, and the variance. If there are enough rows, the rest are the mixing matrix's
    departures from the identity.
    """

    def __init__(
        self, blocks: list[Table], axes: dict[int, Axes], declared: Floats, outputs: int
    ) -> None:
        self._axes = axes
        self._blocks = [coordinates(axes, block) for block in blocks]
        widths = [column_axes.width for column_axes in axes.values()]
        self._column_of = np.repeat(np.arange(len(axes)), widths)

        # The mean squared distance between two rows is twice the total variance.
        points = np.vstack(self._blocks)
        start = np.sqrt(declared[list(axes)])[self._column_of]
        total_variance = max(points.var(axis=0) @ start**2, 1e-12)
        self._start = start * np.sqrt(_INITIAL_SQUARED_DISTANCE / 2 / total_variance)
        rows, width = points.shape
        mixes = rows * outputs >= _TARGETS_TO_MIX * width**2
        mixing = np.full(width**2 if mixes else 0, _MIXING_SPREAD / width**0.5)
        departures = np.full(len(axes), _WEIGHT_SPREAD)
        self.prior_spread = np.r_[_SCALE_SPREAD, departures, _VARIANCE_SPREAD, mixing]
        self.steps = np.r_[_SCALE_STEP, departures / 2, _VARIANCE_STEP, mixing]

    def at(self, parameters: Floats) -> Embedding:
        logs, departures = np.split(parameters, [len(self._axes) + 2])
        weights = self._start * np.exp(logs[0] + logs[1:-1])[self._column_of]
        width = len(weights)
        mixing = np.eye(width) + departures.reshape(width, width) if departures.size else None
        return Embedding(self._axes, weights, mixing, float(np.exp(logs[-1])))

    def forward(self, parameters: Floats, block: int) -> tuple[Floats, Backward]:
        embedding = self.at(parameters)
        weighted, mixing = self._blocks[block] * embedding.weights, embedding.mixing
        points = weighted if mixing is None else weighted @ mixing
        distance = np.sqrt(squared_distances(points, points))
        decay = embedding.variance * np.exp(-distance)
        covariance = (1 + distance) * decay

        def backward(slope: Floats) -> Floats:
            by_pair = (slope + slope.T) * decay
            by_point = by_pair @ points - by_pair.sum(axis=1, keepdims=True) * points
            by_weighted = by_point if mixing is None else by_point @ mixing.T
            by_weight = np.bincount(self._column_of, (by_weighted * weighted).sum(axis=0))
            by_mixing = [] if mixing is None else (weighted.T @ by_point).ravel()
            return np.r_[by_weight.sum(), by_weight, np.vdot(slope, covariance), by_mixing]

        return covariance, backward

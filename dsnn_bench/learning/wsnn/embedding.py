"""A smooth similarity: a Matérn function of the distance between rows, in a learned space."""

from dataclasses import dataclass

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, row_blocks
from dsnn_bench.learning.wsnn.coordinates import Axes, coordinates
from dsnn_bench.learning.wsnn.evidence import Backward
from dsnn_bench.table.table import Table

_WEIGHT_SPREAD, _MIXING_SPREAD = 0.4, 0.3
"""The prior standard deviations of a column's log-weight, and of what other axes add to one."""
_TARGETS_TO_MIX = 8
"""For each entry of the mixing matrix. With fewer, it would be fitted to noise."""


@dataclass(frozen=True, eq=False)
class Embedding:
    axes: dict[int, Axes]
    """By column."""
    weights: Floats
    """One for each axis."""
    mixing: Floats | None
    variance: float

    def points(self, table: Table) -> Floats:
        points = coordinates(self.axes, table) * self.weights
        return points if self.mixing is None else points @ self.mixing

    def covariance(self, rows: Floats, references: Floats) -> Floats:
        covariance = squared_distances(rows, references)
        for block in row_blocks(len(rows), len(references), 2**15):
            distance = np.sqrt(covariance[block])
            covariance[block] = self.variance * (1 + distance) * np.exp(-distance)
        return covariance


def squared_distances(rows: Floats, references: Floats) -> Floats:
    squared = (-2 * rows) @ references.T
    squared += np.einsum("ij,ij->i", rows, rows)[:, None]
    squared += np.einsum("ij,ij->i", references, references)
    return np.maximum(squared, 0, out=squared)


class Embeddings:
    """The embeddings among which the evidence chooses.

    The parameters are the logs of a scale for all weights, of each column's departure and of the
    variance; then, if the rows suffice, the mixing matrix's departure from the identity.
    """

    def __init__(
        self,
        table: Table,
        blocks: list[Ints],
        axes: dict[int, Axes],
        declared: Floats,
        outputs: int,
    ) -> None:
        self._axes = axes
        self._blocks = [coordinates(axes, table.take(rows)) for rows in blocks]
        widths = [own.width for own in axes.values()]
        self._column_of = np.repeat(np.arange(len(axes)), widths)

        # Start where the mean squared distance is 3, the Matérn function's unit.
        seen, start = np.vstack(self._blocks), np.sqrt(declared[list(axes)])[self._column_of]
        self._start = start * np.sqrt(1.5 / max(seen.var(axis=0) @ start**2, 1e-12))
        rows, width = seen.shape
        self._mixes = rows * outputs >= _TARGETS_TO_MIX * width**2
        mixing = np.full(width**2 * self._mixes, _MIXING_SPREAD / width**0.5)
        departures = np.full(len(axes), _WEIGHT_SPREAD)
        self.prior_spread = np.r_[1.0, departures, 1.5, mixing]
        self.steps = np.r_[0.2, departures / 2, 0.4, mixing]

    def at(self, parameters: Floats) -> Embedding:
        logs, mixing = np.split(parameters, [len(self._axes) + 2])
        identity = np.eye(len(self._start)) if self._mixes else None
        return Embedding(
            self._axes,
            self._start * np.exp(logs[0] + logs[1:-1])[self._column_of],
            None if identity is None else identity + mixing.reshape(identity.shape),
            float(np.exp(logs[-1])),
        )

    def forward(self, parameters: Floats, block: int) -> tuple[Floats, Backward]:
        embedding = self.at(parameters)
        weighted, mixing = self._blocks[block] * embedding.weights, embedding.mixing
        points = weighted if mixing is None else weighted @ mixing
        distance = np.sqrt(squared_distances(points, points))
        decay = embedding.variance * np.exp(-distance)
        covariance = (1 + distance) * decay

        def backward(slope: Floats) -> Floats:
            pull = (slope + slope.T) * decay
            by_point = pull @ points - pull.sum(axis=1, keepdims=True) * points
            by_weighted = by_point if mixing is None else by_point @ mixing.T
            by_weight = np.bincount(self._column_of, (by_weighted * weighted).sum(axis=0))
            by_mixing = [] if mixing is None else (weighted.T @ by_point).ravel()
            return np.r_[by_weight.sum(), by_weight, np.vdot(slope, covariance), by_mixing]

        return covariance, backward

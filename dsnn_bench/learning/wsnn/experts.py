"""Local experts: on a large table, an exact kernel regression for each region of the rows.

Every row is then a prototype, yet time and memory grow only in proportion to the rows.
"""

import math
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import sample_rows
from dsnn_bench.learning.clustering import distinct_rows, k_means
from dsnn_bench.learning.wsnn.embedding import Embedding
from dsnn_bench.learning.wsnn.evidence import BIAS_VARIANCE
from dsnn_bench.learning.wsnn.kernel_layer import Kernel, KernelRegression
from dsnn_bench.learning.wsnn.stacking import TrainedLayer
from dsnn_bench.table.table import Table

_REGION_ROWS = 800
"""There is one region for this many training rows."""
_EXPERT_ROWS = 1500
"""An expert trains on at most this many rows, in and around its region."""
_REGIONS_PER_ROW = 8
"""A row may train the experts of this many of its nearest regions."""
_ROWS_CLUSTERED_PER_REGION = 100


@dataclass(frozen=True, eq=False)
class Regions:
    embedding: Embedding
    centres: Floats
    members: tuple[Ints, ...]
    """The training rows of each region's expert: those in it, and just beyond its border."""

    def of(self, table: Table) -> Ints:
        """Return the region of each row, which is the one with the nearest centre."""
        return pairwise_distances_argmin(self.embedding.points(table), self.centres)


def fit_regions(embedding: Embedding, shuffled: Table, rng: np.random.Generator) -> Regions:
    """Divide the embedding into regions by k-means, and choose the training rows of each."""
    points = embedding.points(shuffled)
    count = math.ceil(len(shuffled) / _REGION_ROWS)
    sample = points[sample_rows(len(points), count * _ROWS_CLUSTERED_PER_REGION, rng)]
    first, repeats = distinct_rows(sample)
    centres, _ = k_means(sample[first], repeats, min(count, len(first)), rng)
    finder = NearestNeighbors(n_neighbors=min(_REGIONS_PER_ROW, len(centres)), algorithm="brute")
    distances, near = finder.fit(centres).kneighbors(points)
    # A region's own rows all tie at 0, so that an overfull one keeps a random share of them.
    excess_distance = (distances**2 - distances[:, :1] ** 2).round(9)
    order = np.lexsort((excess_distance.ravel(), near.ravel()))
    ends = np.bincount(near.ravel(), minlength=len(centres)).cumsum()
    candidates = np.split(order // near.shape[1], ends[:-1])
    return Regions(embedding, centres, tuple(rows[:_EXPERT_ROWS].copy() for rows in candidates))


@dataclass(frozen=True, eq=False)
class Experts:
    """A layer that scores each row with the kernel regression of its region."""

    kernel: Kernel
    regions: Regions
    prototypes: Floats
    weights: tuple[Floats, ...]

    def scores(self, table: Table) -> Floats:
        points, region_of = self.kernel.points(table), self.regions.of(table)
        scores = np.empty((len(table), self.weights[0].shape[1]))
        for region in np.unique(region_of):
            rows, weights = region_of == region, self.weights[region]
            prototypes = self.prototypes[self.regions.members[region]]
            covariance = self.kernel.covariance(points[rows], prototypes)
            scores[rows] = covariance @ weights + BIAS_VARIANCE * weights.sum(axis=0)
        return scores


def fit_experts(regression: KernelRegression, regions: Regions) -> TrainedLayer:
    """Fit each region's regression. A row that its region did not keep has NaN held-out scores."""
    region_of = regions.of(regression.table)
    held_out = np.full_like(regression.targets, np.nan)
    weights = []
    for region, rows in enumerate(regions.members):
        in_region = region_of[rows] == region
        expert_weights, residuals = regression.solve_exactly(rows, in_region)
        held_out[rows[in_region]] = regression.targets[rows[in_region]] - residuals
        weights.append(expert_weights)
    experts = Experts(regression.kernel, regions, regression.points, tuple(weights))
    return TrainedLayer(experts, held_out)

"""Estimates and 95% intervals from redrawing rows, or whole groups of them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, row_blocks
from dsnn_bench.core.seeds import generator
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.predictions import Predictions

DRAWS = 1000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def best_point(values: Floats, metric: Metric) -> Ints:
    """Along the first axis. Ties go to the point that the spec lists first."""
    return np.nan_to_num(metric.sign * metric.rounded(values, 9), nan=-np.inf).argmax(axis=0)


def bias_corrected(
    points: Sequence[Sequence[Predictions]],
    selecting: Metric,
    metrics: Sequence[Metric],
    groups: Ints | None,
    seed: int,
) -> list[Estimate]:
    """Bootstrap bias correction (Tsamardinos et al., 2018), for each metric.

    `points` holds each grid point's out-of-fold predictions in each repeat. A draw is the same in
    every repeat. It selects a point on the rows drawn, and scores that point on the rest.
    """

    def score(repeats: Sequence[Predictions], metric: Metric, weights: Floats) -> Floats:
        return np.mean([metric.weighted(found, weights) for found in repeats], axis=0)

    blocks = []
    for drawn in _draws(len(points[0][0].truth), groups, seed):
        chosen = np.zeros(len(drawn), dtype=int)
        if len(points) > 1:
            chosen = best_point(np.array([score(p, selecting, drawn) for p in points]), selecting)
        values = np.empty((len(metrics), len(drawn)))
        for point in np.unique(chosen):
            rest = (drawn[chosen == point] == 0).astype(float)
            values[:, chosen == point] = [score(points[point], metric, rest) for metric in metrics]
        blocks.append(values)
    return list(map(_middle, np.hstack(blocks)))


def with_interval(found: Predictions, metric: Metric, groups: Ints | None, seed: int) -> Estimate:
    """For rows on which nothing was chosen."""
    values = [metric.weighted(found, drawn) for drawn in _draws(len(found.truth), groups, seed)]
    return _middle(np.concatenate(values))._replace(value=metric.of(found))


def _draws(rows: int, groups: Ints | None, seed: int) -> Iterator[Floats]:
    """How often each row is drawn, in blocks of draws x rows."""
    unit_of = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    units, rng = int(unit_of.max()) + 1, generator(seed, "bootstrap")
    for block in row_blocks(DRAWS, rows):
        draws = range(block.start, block.stop)
        counts = [np.bincount(rng.integers(units, size=units), minlength=units) for _ in draws]
        yield np.array(counts, dtype=float)[:, unit_of]


def _middle(values: Floats) -> Estimate:
    known = values[~np.isnan(values)]
    if not len(known):
        return Estimate(math.nan, math.nan, math.nan)
    mean, (low, high) = float(known.mean()), np.percentile(known, [2.5, 97.5]).tolist()
    return Estimate(mean, min(low, mean), max(high, mean))  # a few far draws can pull it out

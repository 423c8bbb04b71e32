"""Choose a grid point, and estimate how well that choice really does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, row_blocks
from dsnn_bench.core.seeds import generator
from dsnn_bench.scoring.metrics import METRICS, Metric, Predictions

DRAWS = 1000


class Corrected(NamedTuple):
    accuracy: float
    low: float
    high: float


def best_point(values: Floats, metric: Metric) -> Ints:
    """Along the first axis. Ties go to the point that the spec lists first."""
    return np.nan_to_num(metric.sign * values, nan=-np.inf).round(9).argmax(axis=0)


def bias_corrected(
    points: Sequence[Sequence[Predictions]], metric: Metric, groups: Ints | None, seed: int
) -> Corrected:
    """Bootstrap bias correction (Tsamardinos et al., 2018), with a 95% interval.

    `points` holds each grid point's out-of-fold predictions in each repeat. A draw resamples rows,
    or whole groups, the same in every repeat; it selects on those drawn and scores the rest.
    """
    rows = len(points[0][0].truth)
    unit_of = np.arange(rows) if groups is None else groups
    units, rng = int(unit_of.max()) + 1, generator(seed, "bootstrap")

    def on(weights: Floats, metric: Metric) -> Floats:
        by_repeat = [[metric.weighted(found, weights) for found in point] for point in points]
        return np.mean(by_repeat, axis=1)

    estimates = []
    for block in row_blocks(DRAWS, rows):
        draws = np.arange(block.stop - block.start)
        counts = [np.bincount(rng.integers(units, size=units), minlength=units) for _ in draws]
        drawn = np.array(counts, dtype=float)[:, unit_of]
        chosen = best_point(on(drawn, metric), metric) if len(points) > 1 else 0
        estimates.append(on((drawn == 0).astype(float), METRICS["accuracy"])[chosen, draws])
    found = np.concatenate(estimates)
    low, high = np.nanpercentile(found, [2.5, 97.5])
    return Corrected(float(np.nanmean(found)), float(low), float(high))

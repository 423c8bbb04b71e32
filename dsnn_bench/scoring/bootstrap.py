"""95% intervals from redrawing rows, or whole groups of them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, row_blocks
from dsnn_bench.core.seeds import generator
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.predictions import Predictions

DRAWS = 1000


class Estimate(NamedTuple):
    """A score and the two ends of its 95% interval."""

    value: float
    low: float
    high: float


def around(value: float, redrawn: Floats, least_variance: float, metric: Metric) -> Estimate:
    """Give a value the spread of its redrawn values, widened if their variance is too small.

    A small fold's redrawn scores are biased, because rows repeat in it. So only their spread is
    used, and not their level.
    """
    known = redrawn[~np.isnan(redrawn)]
    if math.isnan(value) or len(known) < 2:
        return Estimate(value, math.nan, math.nan)
    variance = known.var(ddof=1)
    widening = math.sqrt(least_variance / variance) if 0 < variance < least_variance else 1
    below, above = widening * (np.percentile(known, [2.5, 97.5]) - np.median(known))
    low, high = np.clip([value + below, value + above], *metric.limits).tolist()
    return Estimate(value, low, high)


def with_interval(
    predictions: Predictions, metric: Metric, groups: Ints | None, seed: int
) -> Estimate:
    """Return a score with its percentile interval.

    This suits a single fit, scored on rows that played no part in any choice.
    """
    blocks = [
        metric.weighted(predictions, drawn) for drawn in draws(len(predictions.truth), groups, seed)
    ]
    return _middle_of(metric.of(predictions), np.concatenate(blocks))


def difference_with_interval(
    predictions: Predictions, reference: Predictions, metric: Metric, groups: Ints | None, seed: int
) -> Estimate:
    """Return one fit's score minus another's on the same rows, with its percentile interval."""
    blocks = [
        metric.weighted(predictions, drawn) - metric.weighted(reference, drawn)
        for drawn in draws(len(predictions.truth), groups, seed)
    ]
    return _middle_of(metric.of(predictions) - metric.of(reference), np.concatenate(blocks))


def _middle_of(value: float, redrawn: Floats) -> Estimate:
    """Give a value the middle 95% of its redrawn values as its interval."""
    known = redrawn[~np.isnan(redrawn)]
    if not len(known):
        return Estimate(value, math.nan, math.nan)
    mean, (low, high) = float(known.mean()), np.percentile(known, [2.5, 97.5]).tolist()
    # A few far draws can pull the mean out of the middle 95%.
    return Estimate(value, min(low, mean), max(high, mean))


def draws(rows: int, groups: Ints | None, seed: int) -> Iterator[Floats]:
    """Yield how often each row is drawn, in blocks of draws x rows."""
    if groups is not None and not np.ptp(groups):  # With one site, the interval is for that site.
        groups = None
    unit_of = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    units, rng = int(unit_of.max()) + 1, generator(seed, "bootstrap")
    for block in row_blocks(DRAWS, rows):
        drawn = rng.integers(units, size=(block.stop - block.start, units))
        counts = [np.bincount(one_draw, minlength=units) for one_draw in drawn]
        yield np.array(counts, dtype=float)[:, unit_of]

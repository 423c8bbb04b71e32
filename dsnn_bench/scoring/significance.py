"""Is one model better than another on one dataset?"""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from dsnn_bench.core.arrays import Floats
from dsnn_bench.tasks.metrics import Metric

LEVEL = 0.05
"""The significance level of the tests between models."""
_MOST_REPEATS_WITH_A_GRID = 2
"""The t-test counts at most this many repeats if the run has a grid. A grid point that is lucky on
these rows is lucky in every repeat, so more repeats cannot reveal its luck."""
_ROUNDING = 1e-7
"""Scores are stored with eight decimals, so equal differences may differ by this much."""


def uncounted_repeats(
    metric: Metric, folds: int, repeats: int, groups: int | None, *, has_grid: bool
) -> float:
    """Return how many repeats the t-test counts as one, since repeats reuse the same rows.

    The number of folds that it counts never exceeds the number of groups.
    """
    effective_repeats = float(repeats) if metric.counts_repeats else 1
    if has_grid:
        effective_repeats = min(effective_repeats, _MOST_REPEATS_WITH_A_GRID)
    if groups:
        effective_repeats = min(effective_repeats, groups / folds)
    return repeats / effective_repeats


def corrected_t_test(
    differences: Floats, test_share: float, repeats: float = 1, selection_sd: float = 0
) -> tuple[float, float]:
    """Return t and the two-sided p-value of Nadeau and Bengio's corrected resampled t-test.

    `test_share` is the ratio of test rows to training rows. The sample size is the number of
    differences divided by `repeats`. If all the differences are the same and not zero, there is no
    spread to judge them by, and both results are NaN.

    Folds that choose each other's grid points are lucky or unlucky together, which their spread
    does not show. `selection_sd` is the standard deviation that this adds to the mean difference.
    """
    count = len(differences) / repeats
    mean = float(differences.mean())
    error = _standard_error(differences, count, test_share, selection_sd)
    if np.ptp(differences) < _ROUNDING:
        return (0.0, 1.0) if abs(mean) < _ROUNDING else (np.nan, np.nan)
    return mean / error, float(2 * special.stdtr(count - 1, -abs(mean / error)))


def margin_of_error(differences: Floats, test_share: float = 0, selection_sd: float = 0) -> float:
    """Return half the width of the corrected t-test's 95% interval for the mean difference.

    With the default arguments, this is Student's ordinary interval.
    """
    quantile = special.stdtrit(len(differences) - 1, 1 - LEVEL / 2)
    return quantile * _standard_error(differences, len(differences), test_share, selection_sd)


def _standard_error(
    differences: Floats, count: float, test_share: float, selection_sd: float
) -> float:
    variance = differences.var(ddof=1)
    # Both terms allow for the same thing, that the folds are not independent. The larger counts.
    dependence = max(test_share * variance, selection_sd**2)
    return math.sqrt(variance / count + dependence)


def holm(p_values: Floats) -> Floats:
    """Return the p-values with Holm's adjustment. A NaN stays NaN, but counts among the tests."""
    order = p_values.argsort()
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[order.argsort()]


def compare_pairs(
    scores: Mapping[str, Floats],
    selection_sds: Mapping[str, float],
    test_share: float,
    repeats: float,
) -> pd.DataFrame:
    """Test every pair of models on the folds that score both, with Holm's adjustment."""
    rows = []
    for first, second in combinations(scores, 2):
        differences = scores[first] - scores[second]
        known = differences[~np.isnan(differences)]
        if len(known) >= 2 * repeats:  # The test needs at least one degree of freedom.
            selection_sd = math.hypot(selection_sds[first], selection_sds[second])
            t, p = corrected_t_test(known, test_share, repeats, selection_sd)
            rows.append((first, second, known.mean(), t, p))
    pairs = pd.DataFrame(rows, columns=["first", "second", "difference", "t", "p"])
    return pairs.assign(p_holm=holm(pairs["p"].to_numpy(dtype=float)))

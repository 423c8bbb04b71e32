"""Is one model better than another on one dataset?"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from dsnn_bench.core.arrays import Floats
from dsnn_bench.tasks.metrics import Metric

LEVEL = 0.05
_ROUNDING = 1e-7
"""Scores are stored with eight decimals, so equal differences may part by this much."""


def uncounted_repeats(metric: Metric, folds: int, repeats: int, groups: int | None) -> float:
    """How many repeats the t-test takes as one. The folds never count for more than the groups."""
    return max(1 if metric.counts_repeats else repeats, folds * repeats / groups if groups else 1)


def corrected_t_test(
    differences: Floats, test_share: float, repeats: float = 1
) -> tuple[float, float]:
    """Nadeau and Bengio's t and two-sided p. `test_share` is test rows over training rows.

    The differences count as the folds of only one of their `repeats`. If all are the same and not
    zero, there is no spread to judge them by, and both are NaN.
    """
    count, mean = len(differences) / repeats, float(differences.mean())
    error = _standard_error(differences, count, test_share)
    if np.ptp(differences) < _ROUNDING:
        return (0.0, 1.0) if abs(mean) < _ROUNDING else (np.nan, np.nan)
    return mean / error, float(2 * special.stdtr(count - 1, -abs(mean / error)))


def margin_of_error(differences: Floats, test_share: float = 0.0) -> float:
    """Half that test's interval for the mean. With no `test_share`, it is Student's own."""
    quantile = special.stdtrit(len(differences) - 1, 1 - LEVEL / 2)
    return float(quantile * _standard_error(differences, len(differences), test_share))


def _standard_error(differences: Floats, count: float, test_share: float) -> float:
    return float(np.sqrt((1 / count + test_share) * differences.var(ddof=1)))


def holm(p_values: Floats) -> Floats:
    """A test that has no p still counts among the tests."""
    order = p_values.argsort()
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[order.argsort()]


def compare_pairs(scores: Mapping[str, Floats], test_share: float, repeats: float) -> pd.DataFrame:
    """Every pair of models on the folds that score both, with Holm's adjustment over the pairs."""
    rows = []
    for first, second in combinations(scores, 2):
        differences = scores[first] - scores[second]
        if len(known := differences[~np.isnan(differences)]) >= 2 * repeats:
            rows.append(
                (first, second, known.mean(), *corrected_t_test(known, test_share, repeats))
            )
    pairs = pd.DataFrame(rows, columns=["first", "second", "difference", "t", "p"])
    return pairs.assign(p_holm=holm(pairs["p"].to_numpy(dtype=float)))

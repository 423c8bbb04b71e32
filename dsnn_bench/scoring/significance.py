"""Is one model better than another on one dataset?"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from dsnn_bench.core.arrays import Floats

LEVEL = 0.05


def corrected_t_test(differences: Floats, test_share: float) -> tuple[float, float]:
    """Nadeau and Bengio's t and two-sided p. `test_share` is test rows over training rows."""
    count, mean = len(differences), float(differences.mean())
    error = _standard_error(differences, test_share)
    if error < 1e-12:
        return (0.0, 1.0) if abs(mean) < 1e-12 else (float(np.sign(mean) * np.inf), 0.0)
    return mean / error, float(2 * special.stdtr(count - 1, -abs(mean / error)))


def margin_of_error(differences: Floats, test_share: float = 0.0) -> float:
    """Half that test's interval for the mean. With no `test_share`, it is Student's own."""
    quantile = special.stdtrit(len(differences) - 1, 1 - LEVEL / 2)
    return float(quantile * _standard_error(differences, test_share))


def _standard_error(differences: Floats, test_share: float) -> float:
    return float(np.sqrt((1 / len(differences) + test_share) * differences.var(ddof=1)))


def holm(p_values: Floats) -> Floats:
    order = p_values.argsort()
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[order.argsort()]


def compare_pairs(accuracies: Mapping[str, Sequence[float]], test_share: float) -> pd.DataFrame:
    """Every pair of models on their shared folds, with Holm's adjustment over all the pairs."""
    rows = []
    for first, second in combinations(accuracies, 2):
        differences = np.subtract(accuracies[first], accuracies[second])
        rows.append((first, second, differences.mean(), *corrected_t_test(differences, test_share)))
    pairs = pd.DataFrame(rows, columns=["first", "second", "difference", "t", "p"])
    return pairs.assign(p_holm=holm(pairs["p"].to_numpy(dtype=float)))

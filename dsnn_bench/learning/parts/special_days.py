"""Find the single days of the year, such as holidays, on which the target is unusual."""

import numpy as np
from scipy import sparse

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator

_SHUFFLES = 99
_FALSE_ALARMS = 0.05
"""The chance that random dates give any special day at all."""
_MOST_DAYS = 30


def special_days(days: Ints, residuals: Floats) -> Ints:
    """Return the days whose mean residual is further from 0 than chance would put any day's.

    Chance is measured by shuffling the residuals, which holds for a rare class or a skewed number
    too. A day needs two rows, as one row by itself may be any outlier.
    """
    distinct, day_of, counts = np.unique(days, return_inverse=True, return_counts=True)
    weights = np.where(counts > 1, counts**-0.5, 0)[day_of]
    scaled_sums = sparse.csr_array((weights, (day_of, np.arange(len(days)))))

    def departures(values: Floats) -> Floats:
        return np.linalg.norm(scaled_sums @ values, axis=1)

    rng = generator("special days")
    by_chance = [departures(rng.permutation(residuals)).max() for _ in range(_SHUFFLES)]
    observed = departures(residuals)
    largest = np.argsort(-observed, kind="stable")[:_MOST_DAYS]
    is_special = observed[largest] > np.quantile(by_chance, 1 - _FALSE_ALARMS)
    return np.sort(distinct[largest[is_special]])

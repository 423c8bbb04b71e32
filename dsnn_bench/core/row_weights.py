"""Statistics of weighted rows. Weights of None stand for rows that all count alike."""

from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Floats


def relative(weights: Floats | None, rows: int) -> Floats:
    """Return the weights scaled to a mean of 1, so that their unit changes nothing."""
    return np.ones(rows) if weights is None else weights / (weights.mean() or 1)


def effective_count(weights: Floats) -> float:
    """Return the number of equally weighted rows whose mean would be as precise (Kish, 1965).

    >>> effective_count(np.array([5.0, 5.0, 0.0])), effective_count(np.array([3.0, 1.0]))
    (2.0, 1.6)
    """
    return float(weights.sum() ** 2 / (np.square(weights).sum() or 1))


def median(values: Floats, weights: Floats | None) -> float:
    """Return the median that the rows would have if each were repeated by its weight.

    >>> median(np.array([1.0, 2.0, 4.0]), np.array([1.0, 2.0, 3.0]))
    3.0
    """
    lower, upper = (
        sign * np.quantile(sign * values, 0.5, method="inverted_cdf", weights=weights)
        for sign in (1, -1)
    )
    return float((lower + upper) / 2)


def quantiles_of_new_rows(values: Floats, shares: Any, weights: Floats | None) -> Any:
    """Return the values below which a new row falls with these probabilities.

    This is Weibull's rule: a new value is below the k-th of n with probability k / (n + 1). With
    weights, the new row weighs as much as one that is drawn in proportion to them.
    """
    if weights is None:
        return np.quantile(values, shares, method="weibull")
    order = np.argsort(values, kind="stable")
    order = order[weights[order] > 0]
    values, weights = values[order], weights[order]
    new_weight = np.average(weights, weights=weights)
    below = weights.cumsum() + (new_weight - weights) / 2
    return np.interp(shares, below / (weights.sum() + new_weight), values)

"""Inverse probability of censoring weights, which turn a time to an event into two classes."""

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats, ratio


def censoring_weights(follow_up: Floats, is_censored: Bools, sample_weight: Floats) -> Floats:
    """Return 0 for a censored row, and otherwise 1 / its chance of not having been censored.

    That chance is Kaplan and Meier's estimate from these rows, just before the row's own time. An
    event is taken to come before any censoring at the same time. The weighted share of the events
    then equals the estimate of Kaplan and Meier or, with competing events, of Aalen and Johansen.

    If the longest follow-up is itself censored, no row can stand in for it. These rows then cannot
    show the risk by the horizon, and every weight is 0.

    >>> censoring_weights(np.arange(4.0), np.array([False, True, False, False]), np.ones(4))
    array([1. , 0. , 1.5, 1.5])
    """
    _, time_of = np.unique(follow_up, return_inverse=True)
    ending = np.bincount(time_of, sample_weight).astype(float)
    censored = np.bincount(time_of, sample_weight * is_censored)
    followed_longer = ending[::-1].cumsum()[::-1] - ending
    staying = ratio(followed_longer, followed_longer + censored, if_empty=1.0)
    if not staying.all():
        return np.zeros(len(follow_up))
    return ~is_censored / np.r_[1, staying.cumprod()][time_of]

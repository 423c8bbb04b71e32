"""The overlap of two bell-shaped fuzzy sets, 1 / (1 + (a (x - m))^2), in closed form."""

import numpy as np

from dsnn_bench.core.arrays import Floats


def bell_overlap(m1: Floats, a1: Floats, m2: Floats, a2: Floats) -> Floats:
    """Return the integral of the two bells' minimum, divided by the integral of their maximum.

    >>> one = np.array(1.0)
    >>> float(bell_overlap(0 * one, one, one, one).round(4))
    0.5442
    """
    sharp, blunt, gap = np.maximum(a1, a2), np.minimum(a1, a2), np.abs(m1 - m2)
    # With the sharp bell at 0, it is the higher one between the two crossings, where
    # sharp |x| = blunt |x - gap|. These are the arctangents of sharp x at each of them.
    reach = sharp * blunt * gap
    right = np.arctan2(reach, sharp + blunt)
    left = -np.arctan2(reach, sharp - blunt)
    sharp_between = (right - left) / sharp
    blunt_between = (-right - left) / blunt
    excess = sharp_between - blunt_between
    return np.clip((np.pi / sharp - excess) / (np.pi / blunt + excess), 0, 1)

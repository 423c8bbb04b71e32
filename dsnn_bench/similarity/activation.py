"""The similarity neuron's activation (thesis, equation 2.17)."""

import math

import numpy as np

from dsnn_bench.core.arrays import Floats


def activation(similarity: Floats, p: float) -> Floats:
    """Apply a sigmoid on [0, 1] that leaves 0, 0.5 and 1 unchanged.

    The smaller `p` is, the steeper the middle of the curve.

    >>> activation(np.array([0, 0.5, 1]), p=0.1).round(12).tolist()
    [0.0, 0.5, 1.0]
    """
    psi = _psi(p)
    # Both branches of the equation are this one curve, mirrored about the midpoint.
    offset = similarity - 0.5
    return 0.5 + (p / psi) * offset / (np.abs(offset) + psi)


def activation_slope(similarity: Floats, p: float) -> Floats:
    """Return the derivative of `activation` with respect to the similarity."""
    return p / (np.abs(similarity - 0.5) + _psi(p)) ** 2


def _psi(p: float) -> float:
    # This is -0.25 + 0.5 sqrt(0.25 + 4p), rearranged to stay accurate for a small p.
    return 2 * p / (0.5 + math.sqrt(0.25 + 4 * p))

"""tanh in float32, as a ratio of polynomials.

Without AVX-512, NumPy's own takes longer than a layer's matrix product. The coefficients are a
minimax fit on [0, 8], and the error stays under 4e-7: a few units of float32's last place.
"""

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.compiled import compiled

_ONE, _SATURATED = np.float32(1), np.float32(8)
_P1, _P2, _P3, _P4 = np.array([1.34437402e-1, 3.57069485e-3, 2.18796483e-5, 1.52091024e-8], "f")
_Q1, _Q2, _Q3, _Q4 = np.array([4.67770680e-1, 2.61610145e-2, 3.40980937e-4, 8.51384715e-7], "f")


@compiled("float32[:, ::1]", fused=True)
def tanh_in_place(values: Floats) -> None:
    cells = values.ravel()
    for i in range(len(cells)):
        # Unlike `min`, a comparison keeps a NaN.
        x = _SATURATED if cells[i] > _SATURATED else cells[i]
        x = -_SATURATED if x < -_SATURATED else x
        square = x * x
        numerator = _ONE + square * (_P1 + square * (_P2 + square * (_P3 + square * _P4)))
        denominator = _ONE + square * (_Q1 + square * (_Q2 + square * (_Q3 + square * _Q4)))
        cells[i] = x * numerator / denominator

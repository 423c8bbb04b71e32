"""Turn a regression's class scores into probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from dsnn_bench.core.arrays import Floats

USUAL_LOG_SHARPNESS = 1.4
"""The prior mean of the log-sharpness: scores 1 apart then give odds of about 60 to 1."""
SMOOTHING_ROWS = 0.5
"""This many rows' worth of label smoothing keeps probabilities off 0 and 1 if classes separate."""
_LOG_SHARPNESS_BOUNDS = (-4, 4)
"""How far the log-sharpness may move from its prior mean."""


def calibrate(scores: Floats, indicators: Floats) -> float:
    """Return the sharpness with which softmax(sharpness * scores) best fits held-out scores.

    This is temperature scaling, in which the sharpness is the inverse of the temperature.
    """
    rows, classes = indicators.shape
    targets = indicators + (1 / classes - indicators) * SMOOTHING_ROWS / rows

    def objective(point: Floats) -> tuple[float, Floats]:
        sharpened = np.exp(USUAL_LOG_SHARPNESS + point[0]) * scores
        log_probabilities = log_softmax(sharpened, axis=1)
        loss = point @ point / 2 - np.vdot(targets, log_probabilities)
        return float(loss), np.vdot(np.exp(log_probabilities) - targets, sharpened) + point

    result = minimize(
        objective, np.zeros(1), jac=True, method="L-BFGS-B", bounds=[_LOG_SHARPNESS_BOUNDS]
    )
    return float(np.exp(USUAL_LOG_SHARPNESS + result.x[0]))

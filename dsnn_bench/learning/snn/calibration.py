"""Turn a regression's class scores into probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from dsnn_bench.core.arrays import Floats

USUAL_LOG_SHARPNESS = 1.4
"""The prior mean of the log-sharpness: scores 1 apart then give odds of about 60 to 1."""


def calibrate(scores: Floats, indicators: Floats) -> float:
    """The sharpness with which softmax(sharpness * scores) best fits held-out scores."""
    rows, classes = indicators.shape
    # Half a row of doubt keeps the probabilities off 0 and 1 when the classes separate.
    targets = indicators + (1 / classes - indicators) * 0.5 / rows

    def objective(point: Floats) -> tuple[float, Floats]:
        sharpened = np.exp(USUAL_LOG_SHARPNESS + point[0]) * scores
        log_probabilities = log_softmax(sharpened, axis=1)
        loss = point @ point / 2 - np.vdot(targets, log_probabilities)
        return float(loss), np.vdot(np.exp(log_probabilities) - targets, sharpened) + point

    found = minimize(objective, np.zeros(1), jac=True, method="L-BFGS-B", bounds=[(-4, 4)])
    return float(np.exp(USUAL_LOG_SHARPNESS + found.x[0]))

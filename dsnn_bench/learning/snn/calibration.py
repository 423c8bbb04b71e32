"""Turn a regression's class scores into probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from dsnn_bench.core.arrays import Floats

USUAL_LOG_SHARPNESS = 1.4
"""The prior mean of the log-sharpness: scores 1 apart then give odds of about 60 to 1."""


def calibrate(scores: Floats, indicators: Floats, *, offsets: bool) -> tuple[float, Floats]:
    """Fit softmax(sharpness * scores + offsets) to held-out scores.

    Without offsets, the class with the highest score stays the likeliest.
    """
    rows, classes = indicators.shape
    # Half a row of doubt keeps the probabilities off 0 and 1 when the classes separate.
    targets = indicators + (1 / classes - indicators) * 0.5 / rows
    prior_spread = np.r_[1.0, np.full(classes, 0.5)]

    def objective(point: Floats) -> tuple[float, Floats]:
        sharpened = np.exp(USUAL_LOG_SHARPNESS + point[0]) * scores
        log_probabilities = log_softmax(sharpened + point[1:], axis=1)
        error, pull = np.exp(log_probabilities) - targets, point / prior_spread**2
        loss = point @ pull / 2 - np.vdot(targets, log_probabilities)
        return float(loss), np.r_[np.vdot(error, sharpened), error.sum(axis=0)] + pull

    bounds = [(-4, 4), *[(-4, 4) if offsets else (0, 0)] * classes]
    found = minimize(objective, np.zeros(classes + 1), jac=True, method="L-BFGS-B", bounds=bounds)
    return float(np.exp(USUAL_LOG_SHARPNESS + found.x[0])), found.x[1:]

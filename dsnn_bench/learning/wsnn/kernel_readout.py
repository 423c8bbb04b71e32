"""The weighted SNN's output layer: kernel ridge regression on the prototypes, then calibration."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from dsnn_bench.core.arrays import Floats, Ints, class_indicators, row_blocks
from dsnn_bench.learning.snn.calibration import calibrate
from dsnn_bench.learning.snn.readout import Readout
from dsnn_bench.learning.wsnn.evidence import BIAS_VARIANCE, Learned, invert
from dsnn_bench.table.table import Table

_MOST_VALIDATION_ROWS = 3000


def fit_kernel_readout(table: Table, y: Ints, indices: Ints, learned: Learned) -> Readout:
    """`indices` are the prototypes' rows, in order. The table must be shuffled."""
    blend, noise, _ = learned
    prototypes = table.take(indices)
    indicators = class_indicators(y)
    priors = indicators.mean(axis=0)
    targets = indicators - priors

    def covariance(rows: Table) -> Floats:
        return blend.peak * blend.between(rows, prototypes) + BIAS_VARIANCE

    gram = covariance(prototypes)
    diagonal = np.diag_indices_from(gram)
    if len(indices) == len(table):
        gram[diagonal] += noise
        inverse, _ = invert(gram)
        weights = inverse @ targets
        residuals = weights / inverse.diagonal()[:, None]
    else:
        # Only some rows are prototypes (Nyström's method), but every row trains the output.
        gram *= noise
        moments = np.zeros((len(indices), len(priors)))
        for block in row_blocks(len(table), len(indices), 2**22):
            activations = covariance(table.take(block))
            gram += activations.T @ activations
            moments += activations.T @ targets[block]
        gram[diagonal] += 1e-13 * np.trace(gram)  # prototypes may be duplicates
        factor = cholesky(gram, lower=True, overwrite_a=True)
        weights = cho_solve((factor, True), moments)
        validation = covariance(table.take(slice(_MOST_VALIDATION_ROWS)))
        leverage = np.square(solve_triangular(factor, validation.T, lower=True)).sum(axis=0)
        residuals = (targets[: len(validation)] - validation @ weights) / (1 - leverage[:, None])

    held_out = indicators[: len(residuals)]
    sharpness, offsets = calibrate(held_out - residuals, held_out, offsets=True)
    biases = priors + BIAS_VARIANCE * weights.sum(axis=0) + offsets / sharpness
    return Readout(blend.peak * weights, biases, sharpness, noise)

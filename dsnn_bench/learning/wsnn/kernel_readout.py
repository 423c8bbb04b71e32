"""The weighted SNN's output layer: kernel ridge regression on the prototypes, then calibration."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from dsnn_bench.core.arrays import Floats, Ints, class_indicators, row_blocks
from dsnn_bench.learning.snn.calibration import calibrate
from dsnn_bench.learning.snn.readout import Readout
from dsnn_bench.learning.wsnn.evidence import BIAS_VARIANCE, Learned, invert
from dsnn_bench.table.table import Table

_MOST_ROWS_JUDGED = 3000


def fit_kernel_readout(table: Table, labels: Ints, places: Ints, learned: Learned) -> Readout:
    """`places` are the prototypes' rows, in order. The table must be shuffled."""
    blend, noise, _ = learned
    prototypes = table.take(places)
    indicators = class_indicators(labels)
    priors = indicators.mean(axis=0)
    targets = indicators - priors

    def covariance(rows: Table) -> Floats:
        return blend.peak * blend.between(rows, prototypes) + BIAS_VARIANCE

    gram = covariance(prototypes)
    diagonal = np.diag_indices_from(gram)
    if len(places) == len(table):
        gram[diagonal] += noise
        inverse, _ = invert(gram)
        weights = inverse @ targets
        residuals = weights / inverse.diagonal()[:, None]
    else:
        # Only some rows are prototypes (Nyström's method), but every row trains the output.
        gram *= noise
        moments = np.zeros((len(places), len(priors)))
        for block in row_blocks(len(table), len(places), 2**22):
            activations = covariance(table.take(block))
            gram += activations.T @ activations
            moments += activations.T @ targets[block]
        gram[diagonal] += 1e-13 * np.trace(gram)  # prototypes may be duplicates
        factor = cholesky(gram, lower=True, overwrite_a=True)
        weights = cho_solve((factor, True), moments)
        judged = covariance(table.take(slice(_MOST_ROWS_JUDGED)))
        leverage = np.square(solve_triangular(factor, judged.T, lower=True)).sum(axis=0)
        residuals = (targets[: len(judged)] - judged @ weights) / (1 - leverage[:, None])

    held_out = indicators[: len(residuals)]
    sharpness, offsets = calibrate(held_out - residuals, held_out, offsets=True)
    biases = priors + BIAS_VARIANCE * weights.sum(axis=0) + offsets / sharpness
    return Readout(blend.peak * weights, biases, sharpness, noise)

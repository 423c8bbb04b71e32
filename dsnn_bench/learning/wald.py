"""Wald's 95% intervals for the terms of a logistic or linear regression that has no penalty.

`design` is rows x weights, with a column of ones. Its columns may depend on each other, as one-hot
columns do. A term is a row of `contrasts`, which says how much of each weight it holds.
"""

import numpy as np
from scipy import special

from dsnn_bench.core.arrays import Bools, Floats

_UPPER_QUANTILE = 0.975
_CERTAIN = 1e-5
"""A row whose probability is this near 0 or 1 does not pin any coefficient down."""
_NEGLIGIBLE = 1e-11
"""An eigenvalue this far below the largest is a rounding error."""


def logistic_margins(design: Floats, contrasts: Floats, probabilities: Floats) -> Floats:
    """Return half the width of each term's interval, or NaN if the rows do not determine it.

    A level whose rows all have one class is not determined: its best coefficient is infinite.
    """
    variances = probabilities * (1 - probabilities)
    is_uncertain = variances > _CERTAIN
    errors, _ = _standard_errors(design[is_uncertain], contrasts, variances[is_uncertain])
    return special.ndtri(_UPPER_QUANTILE) * errors


def is_separated(design: Floats, probabilities: Floats) -> bool:
    """Whether some coefficient rests only on rows that are predicted with certainty."""
    is_uncertain = probabilities * (1 - probabilities) > _CERTAIN
    if is_uncertain.all():
        return False
    ranks = [
        _standard_errors(rows, design[:1], np.ones(len(rows)))[1]
        for rows in (design[is_uncertain], design)
    ]
    return ranks[0] < ranks[1]


def linear_margins(design: Floats, contrasts: Floats, residuals: Floats) -> Floats:
    """Return half the width of each term's interval for least squares, by Student's t."""
    errors, rank = _standard_errors(design, contrasts, np.ones(len(design)))
    degrees_of_freedom = len(design) - rank
    if degrees_of_freedom < 1:
        return np.full(len(contrasts), np.nan)
    residual_sd = np.sqrt(np.square(residuals).sum() / degrees_of_freedom)
    return special.stdtrit(degrees_of_freedom, _UPPER_QUANTILE) * residual_sd * errors


def _standard_errors(design: Floats, contrasts: Floats, row_weights: Floats) -> tuple[Floats, int]:
    """Return the terms' standard errors, NaN where undetermined, and the rank of the design."""
    sizes = np.abs(design).max(axis=0, initial=0)
    sizes[sizes == 0] = 1
    design, contrasts = design / sizes, contrasts / sizes
    eigenvalues, directions = np.linalg.eigh(design.T @ design)
    is_spanned = eigenvalues > _NEGLIGIBLE * eigenvalues.max()
    reduced_design = design @ directions[:, is_spanned]
    reduced_contrasts = contrasts @ directions[:, is_spanned]
    information = reduced_design.T @ (row_weights[:, None] * reduced_design)
    solved = np.linalg.solve(information, reduced_contrasts.T).T
    variances = (reduced_contrasts * solved).sum(axis=1)
    is_determined = _is_orthogonal_to(contrasts, directions[:, ~is_spanned])
    return np.where(is_determined, np.sqrt(variances), np.nan), int(is_spanned.sum())


def _is_orthogonal_to(contrasts: Floats, directions: Floats) -> Bools:
    """Whether each term stays the same when the weights move in these directions."""
    overlaps = np.square(contrasts @ directions).sum(axis=1)
    return overlaps <= _NEGLIGIBLE * np.square(contrasts).sum(axis=1)

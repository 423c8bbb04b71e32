"""What the parts of dates and texts share: the derived column, and a way to learn the target.

That way is a quick, cross-fitted ridge regression on sparse inputs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from dsnn_bench.core.arrays import Bools, Floats, Ints, quantile_bins
from dsnn_bench.core.seeds import generator
from dsnn_bench.learning.validation import fold_masks
from dsnn_bench.table.features import Circular, Compound, Discrete, Feature
from dsnn_bench.table.table import Table

_FOLDS = 10
"""Exact leave-one-out scores would be quicker, but reveal a row's own target where texts repeat."""
_RIDGES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1)
"""The ridge penalties to try in turn, for as long as the held-out error falls."""
_TOLERANCE, _MOST_STEPS = 1e-2, 40
"""The solver stops at this relative residual, or after this many iterations."""
_BINS = 12


@dataclass(frozen=True)
class Derived:
    """One plain column, such as a date's weekday."""

    name: str
    feature: Feature
    share: float
    """This column's share of the weight of the date or text."""


class CrossFit(NamedTuple):
    """A regression for each fold, which was trained on the other folds."""

    folds: Ints
    """Each row's fold."""
    weights: Floats
    """The coefficients, as inputs x folds x outputs."""
    residuals: Floats
    """The rows x outputs residuals, each from the regression that did not train on that row."""


def can_cross_fit(rows: Table) -> bool:
    return len(rows) >= _FOLDS and (rows.groups is None or len(np.unique(rows.groups)) > 1)


def cross_fit(inputs: sparse.csr_array, targets: Floats, groups: Ints | None) -> CrossFit:
    """Fit a ridge regression for each fold, with the penalty chosen by held-out error.

    A group's rows share a fold. The targets are standardised first.
    """
    rows = len(targets)
    order = generator("cross-fitting").permutation(rows)
    masks = fold_masks(rows, None if groups is None else groups[order], _FOLDS)
    folds = np.argmax(masks, axis=0)[order.argsort()]
    in_training = (folds[:, None] != np.arange(len(masks)))[:, :, None]
    means = (in_training * targets[:, None]).sum(axis=0) / in_training.sum(axis=0)
    centred = ((targets[:, None] - means) / (targets.std() or 1)).astype(np.float32)

    best, least_error = CrossFit(folds, np.empty(0), np.empty(0)), np.inf
    duals = np.zeros_like(centred)
    for ridge in _RIDGES:
        duals = _solve(inputs, centred, in_training, ridge, duals)
        weights = _times(inputs.T, duals)
        residuals = (centred - _times(inputs, weights))[np.arange(rows), folds]
        if (error := np.square(residuals).sum()) >= least_error:
            break
        best, least_error = CrossFit(folds, weights, residuals), error
    return best


def _solve(
    inputs: sparse.csr_array, targets: Floats, in_training: Bools, ridge: float, start: Floats
) -> Floats:
    """Return each row's dual weight in every fold's regression.

    Conjugate gradients need only products with the sparse inputs, so time and memory grow with the
    number of their entries. All folds and outputs are solved as one system, in one pass each step.
    """

    def product(flat: Floats) -> Floats:
        duals = flat.reshape(targets.shape)
        return (in_training * _times(inputs, _times(inputs.T, duals)) + ridge * duals).ravel()

    system = LinearOperator((targets.size, targets.size), product, dtype=np.float32)
    right_hand_side = (in_training * targets).ravel()
    duals, _ = cg(system, right_hand_side, start.ravel(), rtol=_TOLERANCE, maxiter=_MOST_STEPS)
    return duals.reshape(targets.shape)


def _times(matrix: sparse.sparray, stack: Floats) -> Floats:
    """Multiply a sparse matrix by a dense array along that array's first axis."""
    flat = stack.reshape(len(stack), np.prod(stack.shape[1:]))
    return (matrix @ flat).reshape(matrix.shape[0], *stack.shape[1:])


def plain_inputs(table: Table) -> sparse.csr_array:
    """One-hot encode the columns that are neither dates nor texts, with numbers cut into bins."""
    # The first block is the intercept.
    blocks = [_one_hot(np.zeros(len(table), dtype=int))]
    for feature, values in table.columns():
        if isinstance(feature, Compound) or not feature.weight:
            continue
        if isinstance(feature, Circular):
            values = values % feature.period
        if isinstance(feature, Discrete):
            _, codes = np.unique(values, return_inverse=True)
        else:
            codes = np.where(np.isnan(values), _BINS, quantile_bins(values, _BINS))
        blocks.append(_one_hot(codes))
    return sparse.hstack(blocks, format="csr")


def _one_hot(codes: Ints) -> sparse.csr_array:
    """One-hot encode the codes as a sparse matrix of 32-bit types.

    Wider types would spread to the far larger matrix of a text's n-grams when the two are joined.
    """
    starts = np.arange(len(codes) + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(len(codes), np.float32), codes.astype(np.int32), starts))

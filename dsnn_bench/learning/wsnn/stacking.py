"""The output: a weighted sum of the layers' scores, which is the logits or the number."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax

from dsnn_bench.core.arrays import Bools, Floats
from dsnn_bench.learning.snn.readout import SMOOTHING_ROWS
from dsnn_bench.table.table import Table

_EVENNESS = 3.0
"""The strength of the prior that pulls the layers' shares towards their mean."""
_OUTLIER_ERROR = 5
"""A row counts less if its error is more than this many times the mean absolute error."""


class Layer(Protocol):
    def scores(self, table: Table) -> Floats:
        """Return rows x outputs scores, on about the output's scale, and near 0 if uninformed."""


class TrainedLayer(NamedTuple):
    """A fitted layer, with the held-out scores of its training rows."""

    layer: Layer
    held_out: Floats
    """Each row's scores with its group left out, or NaN for a row that was not scored.

    The layer's similarity may still have been learned from all rows.
    """


@dataclass(frozen=True, eq=False)
class Stack:
    """Sums the layers' scores, each multiplied by its share, and adds an offset for each output."""

    layers: tuple[Layer, ...]
    shares: Floats
    offsets: Floats

    def scores(self, table: Table) -> Floats:
        total = np.tile(self.offsets, (len(table), 1))
        for layer, share in zip(self.layers, self.shares, strict=True):
            total += share * layer.scores(table)
        return total


def stack_for_classes(
    trained: list[TrainedLayer], indicators: Floats, row_weights: Floats
) -> Stack:
    """Fit the layers' shares by a logistic regression on their held-out scores.

    No share is negative. A prior pulls the shares towards being equal and summing to 1.
    """
    scores = np.array([held_out for _, held_out in trained])
    scored = ~np.isnan(scores).any(axis=(0, 2))
    scores, indicators = scores[:, scored], indicators[scored]
    row_weights = row_weights[scored, None]
    count, _, classes = scores.shape
    smoothing = (1 / classes - indicators) * SMOOTHING_ROWS / row_weights.sum()
    targets = row_weights * (indicators + smoothing)
    log_priors = np.log(targets.sum(axis=0) / row_weights.sum())

    def objective(point: Floats) -> tuple[float, Floats]:
        shares, shifts = np.split(point, [count])
        logits = np.tensordot(shares, scores, 1) + log_priors + shifts
        log_probabilities = log_softmax(logits, axis=1)
        error = row_weights * np.exp(log_probabilities) - targets
        excess, unevenness = shares.sum() - 1, shares - shares.mean()
        evenness_gradient = _EVENNESS * count * unevenness
        penalty = excess**2 + evenness_gradient @ unevenness + shifts @ shifts
        by_share = np.tensordot(scores, error) + excess + evenness_gradient
        gradient = np.r_[by_share, error.sum(axis=0) + shifts]
        return float(penalty / 2 - np.vdot(targets, log_probabilities)), gradient

    start = np.r_[np.full(count, 1 / count), np.zeros(classes)]
    bounds = [(0, None)] * count + [(None, None)] * classes
    result = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds)
    shares, shifts = np.split(result.x, [count])
    return _stack_of_used_layers(trained, shares, log_priors + shifts)


def stack_for_numbers(
    trained: list[TrainedLayer], y: Floats, row_weights: Floats, folds: list[Bools]
) -> tuple[Stack, Floats]:
    """Fit the layers' shares by non-negative least squares on their held-out scores.

    Also predict each fold from those scores, with shares that the other folds chose.
    """
    scores = np.hstack([held_out for _, held_out in trained])
    predicted = np.full(len(y), np.nan)
    for held in folds:
        shares, offsets = _shares_and_offsets(scores[~held], y[~held], row_weights[~held])
        predicted[held] = scores[held] @ shares + offsets
    stack = _stack_of_used_layers(trained, *_shares_and_offsets(scores, y, row_weights))
    return stack, predicted


def _shares_and_offsets(scores: Floats, y: Floats, row_weights: Floats) -> tuple[Floats, Floats]:
    scored = ~np.isnan(scores).any(axis=1)
    scores, y, row_weights = scores[scored], y[scored], row_weights[scored]
    # A few outliers must not decide the layers' proportions. They do count in full towards the
    # overall scale and the offset.
    errors = np.abs(scores.mean(axis=1) - y) + 1e-12
    outlier_weights = np.minimum(1, _OUTLIER_ERROR * errors.mean() / errors) ** 2
    shares = _least_squares(scores, y, row_weights * outlier_weights)
    shares *= _least_squares(scores @ shares[:, None], y, row_weights)
    return shares, np.array([np.average(y - scores @ shares, weights=row_weights)])


def _least_squares(scores: Floats, y: Floats, row_weights: Floats) -> Floats:
    """Return non-negative least-squares shares, under the prior of `stack_for_classes`."""
    count = scores.shape[1]
    scores_and_y = np.column_stack([scores, y])
    centred = scores_and_y - np.average(scores_and_y, axis=0, weights=row_weights)
    rows = centred * np.sqrt(row_weights[:, None])
    noise = np.sqrt(np.square(rows[:, :-1].mean(axis=1) - rows[:, -1]).sum() / row_weights.sum())
    # The prior enters as extra rows, which say that the shares sum to 1 and are all equal.
    evenness = np.sqrt(_EVENNESS * count) * (np.eye(count) - 1 / count)
    prior = np.vstack([np.ones(count + 1), np.column_stack([evenness, np.zeros(count)])])
    system = np.vstack([rows, noise * prior])
    return nnls(system[:, :-1], system[:, -1])[0]


def _stack_of_used_layers(trained: list[TrainedLayer], shares: Floats, offsets: Floats) -> Stack:
    kept = np.flatnonzero(shares)
    return Stack(tuple(trained[index].layer for index in kept), shares[kept], offsets)

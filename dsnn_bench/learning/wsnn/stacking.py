"""The output: a weighted sum of the layers' scores, which is the logits or the number."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax

from dsnn_bench.core.arrays import Bools, Floats
from dsnn_bench.table.table import Table

_EVENNESS = 3.0
"""How firmly the prior holds the layers' shares together."""
_WILD = 5
"""In mean absolute errors."""


class Layer(Protocol):
    def scores(self, table: Table) -> Floats:
        """Rows x outputs, on about the output's scale, and about 0 where nothing is known."""


class Trained(NamedTuple):
    layer: Layer
    held_out: Floats
    """Each row's scores without its group, at the similarity learned on all. NaN if unused."""


@dataclass(frozen=True, eq=False)
class Stack:
    layers: tuple[Layer, ...]
    shares: Floats
    offsets: Floats

    def scores(self, table: Table) -> Floats:
        total = np.tile(self.offsets, (len(table), 1))
        for layer, share in zip(self.layers, self.shares, strict=True):
            total += share * layer.scores(table)
        return total


def stack_for_classes(trained: list[Trained], indicators: Floats, worths: Floats) -> Stack:
    """A logistic regression on the held-out scores."""
    scores = np.array([held_out for _, held_out in trained])
    scored = ~np.isnan(scores).any(axis=(0, 2))
    scores, indicators, worths = scores[:, scored], indicators[scored], worths[scored, None]
    count, _, classes = scores.shape
    # Half a row of doubt keeps the probabilities off 0 and 1 when the classes separate.
    targets = worths * (indicators + (1 / classes - indicators) * 0.5 / worths.sum())
    usual = np.log(targets.sum(axis=0) / worths.sum())

    def objective(point: Floats) -> tuple[float, Floats]:
        shares, shifts = np.split(point, [count])
        log_probabilities = log_softmax(np.tensordot(shares, scores, 1) + usual + shifts, axis=1)
        error = worths * np.exp(log_probabilities) - targets
        excess, unevenness = shares.sum() - 1, shares - shares.mean()
        pull = _EVENNESS * count * unevenness
        penalty = excess**2 + pull @ unevenness + shifts @ shifts
        gradient = np.r_[np.tensordot(scores, error) + excess + pull, error.sum(axis=0) + shifts]
        return float(penalty / 2 - np.vdot(targets, log_probabilities)), gradient

    start = np.r_[np.full(count, 1 / count), np.zeros(classes)]
    bounds = [(0, None)] * count + [(None, None)] * classes
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds)
    shares, shifts = np.split(found.x, [count])
    return _of_those_with_a_share(trained, shares, usual + shifts)


def stack_for_numbers(trained: list[Trained], y: Floats, worths: Floats) -> Stack:
    """Least squares on the held-out scores."""
    scores = np.hstack([held_out for _, held_out in trained])
    return _of_those_with_a_share(trained, *_shares_and_offsets(scores, y, worths))


def held_out_numbers(
    trained: list[Trained], y: Floats, worths: Floats, folds: list[Bools]
) -> Floats:
    """Predict each fold from its held-out scores, with shares that the other folds chose."""
    scores, predicted = np.hstack([held_out for _, held_out in trained]), np.empty(len(y))
    for held in folds:
        shares, offsets = _shares_and_offsets(scores[~held], y[~held], worths[~held])
        predicted[held] = scores[held] @ shares + offsets
    return predicted


def _shares_and_offsets(scores: Floats, y: Floats, worths: Floats) -> tuple[Floats, Floats]:
    scored = ~np.isnan(scores).any(axis=1)
    scores, y, worths = scores[scored], y[scored], worths[scored]
    # A few wild rows must not choose among the layers, but they do count towards the mean.
    errors = np.abs(scores.mean(axis=1) - y) + 1e-12
    trust = np.minimum(1, _WILD * errors.mean() / errors) ** 2
    shares = _least_squares(scores, y, worths * trust)
    shares *= _least_squares(scores @ shares[:, None], y, worths)
    return shares, np.array([np.average(y - scores @ shares, weights=worths)])


def _least_squares(scores: Floats, y: Floats, worths: Floats) -> Floats:
    """Shares of at least 0, under the prior of `stack_for_classes`."""
    both, count = np.column_stack([scores, y]), scores.shape[1]
    rows = (both - np.average(both, axis=0, weights=worths)) * np.sqrt(worths[:, None])
    noise = np.sqrt(np.square(rows[:, :-1].mean(axis=1) - rows[:, -1]).sum() / worths.sum())
    # The prior, as further rows: the shares sum to 1, and each is their mean.
    evenness = np.sqrt(_EVENNESS * count) * (np.eye(count) - 1 / count)
    prior = np.vstack([np.ones(count + 1), np.column_stack([evenness, np.zeros(count)])])
    system = np.vstack([rows, noise * prior])
    return nnls(system[:, :-1], system[:, -1])[0]


def _of_those_with_a_share(trained: list[Trained], shares: Floats, offsets: Floats) -> Stack:
    kept = np.flatnonzero(shares)
    return Stack(tuple(trained[index].layer for index in kept), shares[kept], offsets)

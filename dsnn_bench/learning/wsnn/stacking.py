"""The output: a softmax over a weighted sum of the layers' scores."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from dsnn_bench.core.arrays import Floats
from dsnn_bench.table.table import Table

_EVENNESS = 3.0
"""How firmly the prior holds the layers' shares together."""


class Layer(Protocol):
    def scores(self, table: Table) -> Floats:
        """Rows x classes, on about the scale of logits, and about 0 where nothing is known."""


class Trained(NamedTuple):
    layer: Layer
    held_out: Floats
    """Each row's scores without its group, at the similarity learned on all. NaN if unused."""


@dataclass(frozen=True, eq=False)
class Stack:
    layers: tuple[Layer, ...]
    shares: Floats
    offsets: Floats

    def probabilities(self, table: Table) -> Floats:
        logits = np.tile(self.offsets, (len(table), 1))
        for layer, share in zip(self.layers, self.shares, strict=True):
            logits += share * layer.scores(table)
        return softmax(logits, axis=1)


def fit_stack(trained: list[Trained], indicators: Floats, worths: Floats) -> Stack:
    """A logistic regression on the held-out scores. Layers that it gives no share are dropped."""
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
    kept = np.flatnonzero(shares)
    return Stack(tuple(trained[index].layer for index in kept), shares[kept], usual + shifts)

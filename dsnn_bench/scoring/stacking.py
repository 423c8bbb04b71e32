"""Stacking: learn an ensemble's weights from its members' out-of-fold predictions."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from dsnn_bench.core.arrays import Floats
from dsnn_bench.tasks.predictions import Predictions, logarithms

_PRIOR_OF_THE_FIRST, _PRIOR_OF_ANOTHER = 3.0, 0.1
"""The counts of a Dirichlet prior. A few hundred rows can barely tell good models apart, so their
weights lean towards the first member. The prior fades as the rows grow."""
_LEAST_WEIGHT = 0.02
"""A member with less weight is not worth training for the final model."""
_LEAST_ERROR = 1e-12
"""This is added to a variance, so that a perfect member's logarithm stays finite."""

Loss = Callable[[Floats], tuple[float, Floats]]
"""For some weights, the mean negative log likelihood of the rows, and its gradient."""


def stacked_weights(members: Sequence[Predictions], rows: float) -> Floats:
    """Return the most probable weights, none negative and adding up to 1.

    `rows` is the effective number of different rows, as each repeat predicts a row again.
    """
    loss = _normal_loss(members) if members[0].scores is None else _log_loss(members)
    prior = np.array([_PRIOR_OF_THE_FIRST] + [_PRIOR_OF_ANOTHER] * (len(members) - 1))

    def objective(logits: Floats) -> tuple[float, Floats]:
        weights = softmax(logits)
        value, gradient = loss(weights)
        # These are the two parts of the gradient, with respect to the logits.
        of_the_rows = rows * weights * (gradient - weights @ gradient)
        of_the_prior = weights * prior.sum() - prior
        return rows * value - prior @ log_softmax(logits), of_the_rows + of_the_prior

    start = np.zeros(len(members))
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-12})
    weights = softmax(found.x)
    weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
    return weights / weights.sum()


def _log_loss(members: Sequence[Predictions]) -> Loss:
    """Return the loss of the geometric mean of the members' probabilities."""
    logs = logarithms([member.scores for member in members])
    truth, of_rows = members[0].truth, members[0].outcomes.relative_weights
    is_true = truth[:, None] == np.arange(logs.shape[2])

    def loss(weights: Floats) -> tuple[float, Floats]:
        pooled_logs = log_softmax(np.tensordot(weights, logs, 1), axis=1)
        errors = of_rows[:, None] * (np.exp(pooled_logs) - is_true)
        return -np.mean(of_rows * pooled_logs[is_true]), np.tensordot(logs, errors, 2) / len(truth)

    return loss


def _normal_loss(members: Sequence[Predictions]) -> Loss:
    """Return the loss of the members' mean, for normal errors of an unknown variance."""
    errors = np.array([member.predicted - member.truth for member in members], dtype=float)
    errors *= np.sqrt(members[0].outcomes.relative_weights)
    # The errors are put on a scale of about 1, so that `_LEAST_ERROR` suits a target in any unit.
    errors /= np.abs(errors).max(axis=1).min() or 1.0

    def loss(weights: Floats) -> tuple[float, Floats]:
        mixed = weights @ errors
        variance = np.mean(mixed**2) + _LEAST_ERROR
        return np.log(variance) / 2, errors @ mixed / len(mixed) / variance

    return loss

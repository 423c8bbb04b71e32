"""Estimate the columns' weights: by ReliefF, or by lowering the training loss of a small SNN."""

import numpy as np
from scipy.optimize import minimize

from dsnn_bench.core.arrays import Floats, Ints, class_indicators, largest_first
from dsnn_bench.core.seeds import sample_rows
from dsnn_bench.similarity.aggregation import activation, activation_slope
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.table.table import Table

_NEIGHBOURS = 10
_MOST_ROWS_PROBED = 1000

_MOST_ROWS, _MOST_PROTOTYPES, _MOST_CELLS = 800, 60, 2 * 10**7
_LEAST_ROWS = 30
"""However wide the table, the limit on cells never cuts the sample below this many rows."""
_RIDGE = 1.0
_PRIOR_SPREAD = 0.5
"""The standard deviation of the normal prior on each log-weight."""
_LOG_WEIGHT_BOUNDS = (-6, 6)
_OPTIONS = {"maxiter": 20}


def relief_scores(table: Table, y: Ints, gower: Gower, rng: np.random.Generator) -> Floats:
    """Return each column's ReliefF score.

    A column scores high if rows differ in it more from their nearest neighbours of other classes
    than from those of their own class. Rows of the same group do not count as neighbours.
    """
    probes = sample_rows(len(table), _MOST_ROWS_PROBED, rng)
    priors = np.bincount(y) / len(y)
    scores = np.zeros(len(table.names))
    groups = np.arange(len(table)) if table.groups is None else table.groups
    for block, similarity in gower.blocks(table.take(probes), table):
        rows = probes[block]
        similarity[groups[rows, None] == groups] = -1
        for class_index, prior in enumerate(priors):
            members = np.flatnonzero(y == class_index)
            near = members[largest_first(similarity[:, members], _NEIGHBOURS)]
            others_share = np.maximum(1 - priors[y[rows]], 1e-12)
            credit = np.where(y[rows] == class_index, -1, prior / others_share)
            for column, partial in enumerate(gower.partials):
                cells = table.values[:, column]
                difference = 1 - partial(cells[rows, None], cells[near])
                counted = ~np.isnan(difference) & (groups[near] != groups[rows, None])
                mean = difference.sum(axis=1, where=counted) / np.maximum(counted.sum(axis=1), 1)
                scores[column] += credit @ mean
    return scores / len(probes)


def relief_weights(table: Table, y: Ints, gower: Gower, rng: np.random.Generator) -> Floats:
    """Return the ReliefF scores, with negative ones set to 0, scaled to a mean of 1.

    If no score is positive, the weights are equal.
    """
    scores = np.maximum(relief_scores(table, y, gower, rng), 0) * (gower.weights > 0)
    return scores / scores.mean() if scores.any() else np.ones_like(scores)


class TrainingLoss:
    """The ridge output's loss as a function of the log-weights, with a normal prior on them."""

    def __init__(self, partials: Floats, declared: Floats, y: Ints, p: float) -> None:
        self._compared = ~np.isnan(partials) * declared[:, None, None]
        self._summands = np.nan_to_num(partials) * self._compared
        targets = class_indicators(y)
        self._targets = targets - targets.mean(axis=0)
        self._p = p

    def __call__(self, log_weights: Floats) -> tuple[float, Floats]:
        """Return the loss and its gradient."""
        weights, rows = np.exp(log_weights), len(self._targets)
        # The tiny constants give a similarity of 0.5 to rows that have no column in common.
        compared = np.tensordot(weights, self._compared, 1) + 1e-12
        similarity = (np.tensordot(weights, self._summands, 1) + 0.5e-12) / compared
        hidden = activation(similarity, self._p)
        hidden -= hidden.mean(axis=0)
        gram = hidden.T @ hidden + _RIDGE * np.eye(hidden.shape[1])
        output = np.linalg.solve(gram, hidden.T @ self._targets)
        residuals = self._targets - hidden @ output
        loss = np.square(residuals).sum() + _RIDGE * np.square(output).sum() + 1e-9

        # The output layer is at its optimum, so only the hidden layer's change counts.
        by_hidden = -2 * (residuals @ output.T)
        by_sum = by_hidden * activation_slope(similarity, self._p) / compared
        slope = np.tensordot(self._summands, by_sum)
        slope -= np.tensordot(self._compared, by_sum * similarity)
        prior_gradient = log_weights / _PRIOR_SPREAD**2
        value = rows / 2 * np.log(loss) + prior_gradient @ log_weights / 2
        return float(value), rows / 2 * weights * slope / loss + prior_gradient


def learned_weights(
    table: Table, y: Ints, gower: Gower, p: float, rng: np.random.Generator
) -> Floats:
    """Return learned factors for the declared column weights, with a mean of 1."""
    columns = len(table.names)
    affordable = max(_LEAST_ROWS, _MOST_CELLS // (columns * _MOST_PROTOTYPES))
    rows = sample_rows(len(table), min(_MOST_ROWS, affordable), rng)
    prototypes = sample_rows(len(table), _MOST_PROTOTYPES, rng)
    partials = gower.by_column(table.take(rows), table.take(prototypes))
    loss = TrainingLoss(partials, gower.weights, y[rows], p)
    start, bounds = np.zeros(columns), [_LOG_WEIGHT_BOUNDS] * columns
    result = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=_OPTIONS)
    weights = np.exp(result.x)
    return weights / weights.mean()

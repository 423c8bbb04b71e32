"""ReliefF over our own partial similarities."""

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, largest_first
from dsnn_bench.core.seeds import sample_rows
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.table.table import Table

_NEIGHBOURS = 10
_MOST_ROWS_PROBED = 1000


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

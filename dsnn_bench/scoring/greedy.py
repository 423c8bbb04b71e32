"""Greedy ensemble selection with replacement (Caruana and others, 2004)."""

from collections.abc import Callable, Sequence

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.scoring.selection import COMPARED_DECIMALS
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.predictions import Predictions, averaged

ROUNDS = 20


def greedy_weights(
    candidates: Sequence[Predictions],
    metric: Metric,
    loss: Metric,
    decide: Callable[[Predictions], Predictions] | None = None,
) -> Floats:
    """Return a weight for each candidate, by greedy selection with replacement.

    Each round adds the candidate that makes the average score best, and the rounds up to the best
    one are kept. A candidate's weight is the share of those rounds in which it was added. A metric
    such as accuracy often ties, and then `loss` decides. If a threshold sets the classes, `decide`
    applies it to an average before that is scored.
    """
    counts = np.zeros(len(candidates))
    average = candidates[0]  # Any will do, as the first round gives this a weight of 0.
    best_counts, best_merit = counts, None
    for size in range(ROUNDS):
        shares = [size / (size + 1), 1 / (size + 1)]
        trials = [averaged([average, candidate], shares) for candidate in candidates]
        scores = [_merit(metric, decide(trial) if decide else trial) for trial in trials]
        leaders = np.flatnonzero(np.array(scores) == max(scores)).tolist()
        merits = [(scores[index], _merit(loss, trials[index])) for index in leaders]
        chosen = leaders[merits.index(max(merits))]
        counts[chosen] += 1
        average = trials[chosen]
        if best_merit is None or max(merits) > best_merit:
            best_counts, best_merit = counts.copy(), max(merits)
    return best_counts / best_counts.sum()


def _merit(metric: Metric, predictions: Predictions) -> float:
    """Return the score, signed so that higher is better.

    The score is rounded, so that floating-point errors break no tie.
    """
    score = metric.of(predictions)
    if np.isnan(score):
        return -np.inf
    return float(metric.sign * metric.rounded(score, COMPARED_DECIMALS))

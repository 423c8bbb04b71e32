"""Greedy ensemble selection with replacement (Caruana and others, 2004)."""

from collections.abc import Callable, Sequence

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.predictions import Predictions, averaged

ROUNDS = 20


def greedy_weights(
    candidates: Sequence[Predictions],
    metric: Metric,
    loss: Metric,
    decide: Callable[[Predictions], Predictions] | None = None,
) -> Floats:
    """Each round adds the candidate that makes the average best. The best round is kept.

    A metric such as accuracy often ties, and then `loss` decides. A candidate's weight is its
    share of the rounds that were kept. `decide` gives an average its classes, if a threshold does.
    """
    counts = np.zeros(len(candidates))
    average, best_counts, best_merit = candidates[0], counts, None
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
    """Higher is better. It is rounded, so that rounding errors break no tie."""
    score = metric.of(predictions)
    return -np.inf if np.isnan(score) else float(metric.sign * metric.rounded(score, 9))

"""Permutation importance: how much worse a fitted model does when one column is shuffled."""

import numpy as np
import pandas as pd

from dsnn_bench.core.seeds import generator
from dsnn_bench.models.base import Learner
from dsnn_bench.scoring.metrics import mean_of_known
from dsnn_bench.scoring.predictions import Predictions
from dsnn_bench.scoring.tasks.catalogue import Task

SHUFFLES = 5


def permutation_importance(
    estimator: Learner, task: Task, rows: pd.DataFrame, intact: Predictions, seed: int
) -> dict[str, list[float]]:
    """By every metric, so that a run can be judged again. All models get the same shuffles."""
    copies = np.arange(SHUFFLES * len(rows)).reshape(SHUFFLES, -1)
    repeated = np.tile(np.arange(len(rows)), SHUFFLES)
    stacked, truth = rows.iloc[repeated].reset_index(drop=True), intact.truth[repeated]
    metrics = {name: task.metric(name) for name in task.metric_names}
    before = {name: metric.of(intact) for name, metric in metrics.items()}
    losses: dict[str, list[float]] = {name: [] for name in metrics}
    for column in rows:
        order = generator(seed, "importance", column).permuted(copies, axis=1).ravel()
        shuffled = stacked.copy(deep=False)
        shuffled[column] = stacked[column].array.take(order)
        found = task.predict(estimator, shuffled, truth)
        each = [found.take(copy) for copy in copies]
        for name, metric in metrics.items():
            after = mean_of_known(np.array(list(map(metric.of, each))))
            losses[name].append(metric.sign * (before[name] - after))
    return losses

"""Permutation importance: how much worse a fitted model does when one column is shuffled."""

import numpy as np
import pandas as pd

from dsnn_bench.core.seeds import generator
from dsnn_bench.models.base import Learner
from dsnn_bench.scoring.out_of_fold import Split
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.metrics import mean_of_known, metrics_of
from dsnn_bench.tasks.predictions import Predictions

SHUFFLES = 5


def permutation_importance(
    estimator: Learner, dataset: Dataset, frame: pd.DataFrame, split: Split, intact: Predictions
) -> dict[str, list[float]]:
    """Return, for each metric, how much the score worsens when each column is shuffled.

    Metrics that the spec does not list are measured too, so that a run can be judged again. All
    models get the same shuffles. A column that the estimator was not given has a loss of zero.

    `frame` holds the dataset's cells as the estimator reads them, and `intact` holds the
    estimator's predictions for the split's test rows before any shuffle.
    """
    task, count = dataset.task, len(split.test)
    # Within one site or one period a column may hardly vary, and a shuffle there would change
    # nothing. Such a fold takes its new values from the whole dataset.
    donors = split.test if dataset.is_split_by_row else np.arange(len(frame))
    copies = np.arange(SHUFFLES * count).reshape(SHUFFLES, -1)
    stacked = frame.iloc[np.tile(split.test, SHUFFLES)].reset_index(drop=True)
    outcomes = dataset.outcomes.take(np.tile(split.test, SHUFFLES))
    metrics = {one.name: one for one in metrics_of(task.name) if not one.needs_two_classes}
    before = {name: metric.of(intact) for name, metric in metrics.items()}
    losses: dict[str, list[float]] = {name: [] for name in metrics}
    for column in dataset.frame:
        if column not in frame:
            for name, value in before.items():
                losses[name].append(np.nan if np.isnan(value) else 0.0)
            continue
        rng = generator(split.seed, "importance", column)
        order = rng.permuted(np.tile(donors, (SHUFFLES, 1)), axis=1)[:, :count].ravel()
        shuffled = stacked.copy(deep=False)
        shuffled[column] = frame[column].array.take(order)
        predictions = task.predict(estimator, shuffled, outcomes)
        per_shuffle = [predictions.take(copy) for copy in copies]
        for name, metric in metrics.items():
            after = mean_of_known(np.array(list(map(metric.of, per_shuffle))))
            losses[name].append(metric.sign * (before[name] - after))
    return losses

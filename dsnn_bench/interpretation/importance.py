"""Permutation importance: how much worse a model scores when one column is shuffled."""

from typing import NamedTuple, Self

import numpy as np

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.interpretation.changes import Change, Predict, predict_changed
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.metrics import metrics_of

_MOST_SHUFFLES = 5
_PREDICTIONS, _MORE_FOR_EACH_ROW = 15_000, 2
"""All the columns share so many predictions. More rows train longer, and so allow more."""
_LEAST_ROWS = 400
"""Each column is shuffled in this many rows, however wide the table is."""


class Shuffling(NamedTuple):
    """How thoroughly importance is measured."""

    times: int
    share: float
    """The share of each test fold's rows that is used."""

    @classmethod
    def of(cls, dataset: Dataset, *, is_quick: bool) -> Self:
        if not is_quick:
            return cls(_MOST_SHUFFLES, 1.0)
        rows, columns = dataset.frame.shape
        for_a_column = max((_PREDICTIONS + _MORE_FOR_EACH_ROW * rows) / columns, _LEAST_ROWS)
        times = int(np.clip(for_a_column // rows, 1, _MOST_SHUFFLES))
        return cls(times, min(for_a_column / rows, 1.0))


def permutation_importance(
    shuffling: Shuffling, seed: int, dataset: Dataset, predict: Predict, tested: Ints
) -> dict[str, list[float]]:
    """Return, for each metric, how much the tested rows' score worsens with each column shuffled.

    Metrics that the spec does not list are measured too, so that a run can be judged again. All
    models get the same shuffles.
    """
    frame, rng = dataset.frame, generator(seed, "importance", int(tested[0]))
    sample = _stratified_sample(rng.permutation(tested), dataset.strata, shuffling.share)
    rows = np.tile(sample, shuffling.times)

    def shuffled(column: str) -> Change:
        # Within one site or one period a column may hardly vary, and a shuffle there would change
        # nothing. So the new cells come from the whole dataset.
        donors = rng.choice(len(frame), len(rows), replace=len(rows) > len(frame))
        return Change(column, rows, frame[column].iloc[donors])

    metrics = [one for one in metrics_of(dataset.task.name) if not one.needs_two_classes]
    metrics += dataset.task.own_metrics
    intact = predict(frame.iloc[sample], sample).take(np.arange(len(rows)) % len(sample))
    before = {metric: metric.of(intact) for metric in metrics}
    losses: dict[str, list[float]] = {metric.name: [] for metric in metrics}
    for predictions in predict_changed(frame, predict, map(shuffled, frame)):
        for metric in metrics:
            losses[metric.name].append(metric.sign * (before[metric] - metric.of(predictions)))
    return losses


def _stratified_sample(shuffled: Ints, strata: Ints, share: float) -> Ints:
    """Take a share of each stratum's rows, rounded up so that a rare class is never lost."""
    by_stratum = [shuffled[strata[shuffled] == one] for one in np.unique(strata[shuffled])]
    return np.concatenate([rows[: int(np.ceil(share * len(rows)))] for rows in by_stratum])

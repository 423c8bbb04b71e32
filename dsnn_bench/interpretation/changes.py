"""Predict rows in which one column's cells are replaced."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.tasks.predictions import Predictions

_MOST_CELLS_AT_ONCE = 2**21

Predict = Callable[[pd.DataFrame, Ints], Predictions]
"""Predicts some cells, given the dataset's row that each line of them came from. A row is always
predicted by a model that was not trained on it."""


class Change(NamedTuple):
    """Some of the dataset's rows, with a new cell for each in one column."""

    column: str
    rows: Ints
    cells: pd.Series


def predict_changed(
    frame: pd.DataFrame, predict: Predict, changes: Iterable[Change]
) -> Iterator[Predictions]:
    """Yield each change's predictions. Small changes share a call, as a call is slow to start."""
    for batch in _batches(changes, _MOST_CELLS_AT_ONCE // frame.shape[1]):
        rows = np.concatenate([change.rows for change in batch])
        ends = np.cumsum([len(change.rows) for change in batch])
        places = np.split(np.arange(len(rows)), ends[:-1])
        changed = frame.iloc[rows].reset_index(drop=True)
        for (column, _, cells), end in zip(batch, ends, strict=True):
            parts = [changed[column][: end - len(cells)], cells, changed[column][end:]]
            changed[column] = pd.concat([part for part in parts if len(part)], ignore_index=True)
        yield from map(predict(changed, rows).take, places)


def _batches(changes: Iterable[Change], most_rows: int) -> Iterator[list[Change]]:
    batch: list[Change] = []
    for change in changes:
        if batch and sum(len(one.rows) for one in (*batch, change)) > most_rows:
            yield batch
            batch = []
        batch.append(change)
    if batch:
        yield batch

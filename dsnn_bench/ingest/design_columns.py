"""The columns that say how to split the rows: their group, their time and their fold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.core.errors import SettingError
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.dates_and_texts import are_dates
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dataset import NEVER_TESTED
from dsnn_bench.table.dates import AmbiguousDates, read_dates
from dsnn_bench.table.features import Date, Feature

_TRAINING_SET = {"train", "training"}


def read_groups(reader: CellReader, column: RawColumn) -> pd.Categorical:
    return _for_every_row(reader, column, "group")


def read_folds(reader: CellReader, column: RawColumn, groups: Ints | None) -> Ints:
    """From 0. As in scikit-learn's PredefinedSplit, rows of fold -1 only ever train."""
    folds = _for_every_row(reader, column, "fold")
    if _TRAINING_SET & set(folds.categories.str.casefold()):
        raise SettingError(
            f"{column.name!r} parts training rows from test rows, and each would test the other; "
            "move the test rows to a file of their own, and name it in `dataset.test`"
        )
    tested = folds.remove_categories(folds.categories.intersection([str(NEVER_TESTED)]))
    if len(tested.categories) < 2:
        raise SettingError(f"{column.name!r} has fewer than two folds; for one, use `dataset.test`")
    codes = tested.codes.astype(int)
    if groups is not None:
        strays = codes != pd.Series(codes).groupby(groups).transform("first").to_numpy()
        if strays.any():
            problem = "this row's group is also in another fold; move it, or drop `cv.group`"
            raise reader.row_error(column, int(strays.argmax()), problem)
    return codes


def read_times(reader: CellReader, column: RawColumn, feature: Feature | None = None) -> Ints:
    """Each row's rank in time. Equal times share one. `feature` is the column's, if it has one."""
    _for_every_row(reader, column, "time")
    values: Array
    if isinstance(feature, Date):
        values, _ = reader.dates(column, feature)
    elif column.ordered and isinstance(column.declared, tuple):
        values = pd.Index(column.declared).get_indexer(column.texts()).astype(float)
    elif is_number(column.cells[0]) and not are_dates(column.cells):
        values = reader.numbers(column)
    else:
        with reader.locating(column):
            values = _dates_in_any_order(column.cells)[column.indices]
    if np.isnan(values).any():
        problem = "this row has no time; give every row one"
        raise reader.row_error(column, int(np.isnan(values).argmax()), problem)
    return _ranks(values)


def _dates_in_any_order(cells: Sequence[str]) -> Array:
    """Whether the day or the month comes first is of no matter if the rows sort alike."""
    try:
        return read_dates(cells)[0]
    except AmbiguousDates as error:
        first, *others = error.readings.values()
        if all(np.array_equal(_ranks(first), _ranks(other)) for other in others):
            return first
        raise


def _ranks(values: Array) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _for_every_row(reader: CellReader, column: RawColumn, role: str) -> pd.Categorical:
    levels = reader.levels(column)
    if levels.isna().any():
        problem = f"this row has no {role}; give every row one"
        raise reader.row_error(column, int(levels.isna().argmax()), problem)
    return levels

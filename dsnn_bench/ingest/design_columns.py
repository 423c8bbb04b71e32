"""The columns that say how to split the rows: their group, their time and their fold."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dataset import NEVER_TESTED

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


def read_times(reader: CellReader, column: RawColumn) -> Ints:
    """Each row's rank in time. Equal times share one."""
    levels = _for_every_row(reader, column, "time")
    if column.ordered and isinstance(column.declared, tuple):
        values = pd.Index(column.declared).get_indexer(column.texts()).astype(float)
    elif is_number(column.cells[0]):
        _refuse_packed_dates(reader, column)
        values = reader.numbers(column)
    else:
        values = _dates(reader, column, levels)
    if np.isnan(values).any():
        problem = "this is no number, or no date in a form that can be read; write it as 2020-12-31"
        raise reader.row_error(column, int(np.isnan(values).argmax()), problem)
    return np.unique(values, return_inverse=True)[1]


def _refuse_packed_dates(reader: CellReader, column: RawColumn) -> None:
    """As numbers, 31012020 would come after 01022020."""
    if all(re.fullmatch(r"[0-3]?\d[0-3]\d(19|20)\d\d", cell) for cell in column.cells):
        problem = "these look like dates with the year last; write them as 2020-12-31"
        raise reader.row_error(column, 0, problem)


def _dates(reader: CellReader, column: RawColumn, levels: pd.Categorical) -> Floats:
    """Ranks, NaN where a cell is no date. The order of day and month is never guessed."""
    cells = levels.categories

    def ranks(form: str) -> pd.Series:
        return pd.Series(pd.to_datetime(cells, format=form, errors="coerce", utc=True)).rank()

    readings = [ranks("ISO8601")]
    if readings[0].isna().all():
        with warnings.catch_warnings(action="ignore"):
            forms = [guess_datetime_format(column.cells[0], dayfirst=first) for first in (0, 1)]
        readings += [ranks(form) for form in forms if form]
    whole = [reading for reading in readings if reading.notna().all()]
    if len(whole) > 1 and not whole[0].equals(whole[1]):
        raise InputError(
            f"{reader.table.source}, column {column.name!r}: in dates such as {column.cells[0]!r} "
            "either the day or the month may come first; write them as 2020-12-31"
        )
    return max(readings, key=pd.Series.count).to_numpy()[levels.codes]


def _for_every_row(reader: CellReader, column: RawColumn, role: str) -> pd.Categorical:
    levels = reader.levels(column)
    if levels.isna().any():
        problem = f"this row has no {role}; give every row one"
        raise reader.row_error(column, int(levels.isna().argmax()), problem)
    return levels

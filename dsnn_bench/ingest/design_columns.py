"""The columns that say how to split the rows: their group, their time and their fold."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import CellError, SettingError
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.dates_and_texts import are_dates
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dataset import NEVER_TESTED
from dsnn_bench.table.dates import AmbiguousDates, read_dates, seconds_of
from dsnn_bench.table.features import Date, Feature, Numeric, Ordinal
from dsnn_bench.table.profile import Timeline

_TRAINING_SET = {"train", "training"}
_PERIODS = [
    re.compile(r"(?P<year>(19|20)\d\d)\.(?P<period>[1-9]|[1-4]\d|5[0-3])"),
    re.compile(r"(?P<period>0?[1-9]|1[0-2])\.(?P<year>[0-3]\d|9\d)"),
    re.compile(r"(?P<period>0?[1-9]|1[0-2])(?P<year>(19|20)\d\d)"),
]
_YEAR_LAST = re.compile(r"(0?[1-9]|1[0-2])\.(19|20)\d\d")
_CELLS_EXAMINED = 200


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


def read_times(
    reader: CellReader, column: RawColumn, feature: Feature | None = None
) -> tuple[Ints, Timeline]:
    """Each row's rank in time. Equal times share one. `feature` is the column's, if it has one."""
    _for_every_row(reader, column, "time")
    with reader.locating(column):
        if isinstance(feature, Date):
            feature = reader.dates(column, feature)[1]
        elif column.ordered and isinstance(column.declared, tuple):
            feature = Ordinal(levels=column.declared)
        elif is_number(column.cells[0]) and not _are_numbers_that_are_dates(column.cells):
            if feature is None:
                _refuse_periods(column.cells)
            feature = Numeric()
        else:
            feature = Date(format=_format_in_any_order(column.cells))
    values = times_as(reader, column, feature)
    if np.isnan(values).any():
        problem = "this row has no time; give every row one"
        raise reader.row_error(column, int(np.isnan(values).argmax()), problem)
    return _ranks(values), Timeline(column.name, feature, float(values.max()))


def times_as(reader: CellReader, column: RawColumn, feature: Feature) -> Floats:
    """Each row's time as a number, which can be compared between files."""
    if isinstance(feature, Date):
        return seconds_of(reader.dates(column, feature)[0])
    if isinstance(feature, Ordinal):
        levels = reader.levels(column)
        with reader.locating(column):
            return np.append(feature.codes(levels.categories.tolist()), np.nan)[levels.codes]
    return reader.numbers(column)


def _are_numbers_that_are_dates(cells: Sequence[str]) -> bool:
    """If only most of them are, reading them as dates will name the cell that is not."""
    sample = cells[:_CELLS_EXAMINED]
    return are_dates(cells) or 2 * sum(map(bool, map(_YEAR_LAST.fullmatch, sample))) > len(sample)


def _refuse_periods(cells: Sequence[str]) -> None:
    """Read as numbers, 12.19 would come after 01.20, and week 2019.10 before 2019.2."""
    for pattern in _PERIODS:
        if not all(found := [pattern.fullmatch(cell) for cell in cells[:_CELLS_EXAMINED]]):
            continue
        periods, years = ({one[part] for one in found if one} for part in ("period", "year"))
        # A measurement would have many more different decimals than there are years.
        has_few_years = len(years) < len(found) / 3
        is_whole_year = {"2", "9", "11"} <= {period.lstrip("0") for period in periods}
        if is_whole_year and has_few_years:
            raise CellError(
                cells[0],
                "may be a year with a month or a week, which does not sort as a number. Write it "
                "as 2019-11, or list the column in `features`: as a date with its `format`, or as "
                "numeric if it is a number",
            )


def _format_in_any_order(cells: Sequence[str]) -> str | None:
    """Whether the day or the month comes first is of no matter if the rows sort alike."""
    try:
        return read_dates(cells)[1]
    except AmbiguousDates as error:
        (form, first), *others = error.readings.items()
        if all(np.array_equal(_ranks(first), _ranks(other)) for _, other in others):
            return form
        raise


def _ranks(values: Array) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _for_every_row(reader: CellReader, column: RawColumn, role: str) -> pd.Categorical:
    levels = reader.levels(column)
    if levels.isna().any():
        problem = f"this row has no {role}; give every row one"
        raise reader.row_error(column, int(levels.isna().argmax()), problem)
    return levels

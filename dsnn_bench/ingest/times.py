"""Read the column that puts the rows in time order, and refuse one that would sort wrongly."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import CellError
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.inference import are_dates
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dataset import Timeline
from dsnn_bench.table.dates import AmbiguousDates, read_dates, seconds_of
from dsnn_bench.table.features import Date, Feature, Numeric, Ordinal

# A year with a week or a month, written as one number: 2019.10, 12.19 and 122019.
_PERIODS = [
    re.compile(r"(?P<year>(19|20)\d\d)\.(?P<period>[1-9]|[1-4]\d|5[0-3])"),
    re.compile(r"(?P<period>0?[1-9]|1[0-2])\.(?P<year>[0-3]\d|9\d)"),
    re.compile(r"(?P<period>0?[1-9]|1[0-2])(?P<year>(19|20)\d\d)"),
]
_YEAR_LAST = re.compile(r"(0?[1-9]|1[0-2])\.(19|20)\d\d")
_CELLS_PER_YEAR = 3
"""A column of months or weeks has more than this many different cells for each year."""


def read_times(
    reader: CellReader, column: RawColumn, feature: Feature | None
) -> tuple[Ints, Timeline]:
    """Return each row's rank in time, and the `Timeline` that describes the column.

    Equal times share a rank. `feature` is the column's type, if the spec lists it as a feature.
    """
    with reader.locating(column):
        timeline = Timeline(column.name, _type_of_times(reader, column, feature), last=np.nan)
    values = times_of(reader, timeline)
    reader.refuse_gaps(column, np.isnan(values), "time")
    return _ranks(values), replace(timeline, last=float(values.max()))


def _type_of_times(reader: CellReader, column: RawColumn, feature: Feature | None) -> Feature:
    if column.values.dtype.kind == "M":
        return feature if isinstance(feature, Date) else Date()
    reader.refuse_gaps(column, reader.levels(column).isna(), "time")
    if isinstance(feature, Date):
        return reader.dates(column, feature)[1]
    if isinstance(column.declared, Ordinal):
        return column.declared
    if not is_number(column.cells[0]) or _are_numbers_that_are_dates(column):
        return Date(format=_format_in_any_order(column.cells))
    if feature is None:
        _refuse_periods(column.sample)
        _refuse_six_digits(column.sample)
    return Numeric()


def times_of(reader: CellReader, timeline: Timeline) -> Floats:
    """Return each row's time as a number that can be compared between files."""
    column, feature = reader.find(timeline.column), timeline.feature
    if isinstance(feature, Date):
        # Only UTC puts the times of several zones in order.
        return seconds_of(reader.dates(column, replace(feature, utc=True))[0])
    if isinstance(feature, Ordinal):
        levels = reader.levels(column)
        with reader.locating(column):
            return np.append(feature.codes(levels.categories.tolist()), np.nan)[levels.codes]
    return reader.numbers(column)


def _are_numbers_that_are_dates(column: RawColumn) -> bool:
    """Return whether a column of numbers should be read as dates.

    It is enough that most cells look like 12.2020. Reading the column as dates then names the cell
    that does not.
    """
    sample = column.sample
    with_year_last = sum(1 for cell in sample if _YEAR_LAST.fullmatch(cell))
    return are_dates(column.cells) or 2 * with_year_last > len(sample)


def _refuse_periods(cells: Sequence[str]) -> None:
    """Refuse numbers that look like a year with a month or a week.

    Read as numbers, 12.19 would come after 01.20, and week 2019.10 before 2019.2.
    """
    for pattern in _PERIODS:
        matches = [pattern.fullmatch(cell) for cell in cells]
        if not all(matches):
            continue
        periods = {match["period"] for match in matches if match}
        years = {match["year"] for match in matches if match}
        # A measurement would have many more different decimals than there are years.
        has_few_years = len(years) < len(matches) / _CELLS_PER_YEAR
        is_whole_year = {"2", "9", "11"} <= {period.lstrip("0") for period in periods}
        if is_whole_year and has_few_years:
            raise CellError(
                cells[0],
                "may be a year with a month or a week, which does not sort as a number. Write it "
                "as 2019-11, or list the column in `features`: as a date with its `format`, or as "
                "numeric if it is a number",
            )


def _refuse_six_digits(cells: Sequence[str]) -> None:
    """Refuse numbers that all look like dates that end in their year, as 311215 does."""
    padded = [cell.zfill(6) if len(cell) > 4 else "" for cell in cells]
    fitting = [
        f'"{form}"'
        for form in ("%y%m%d", "%d%m%y", "%m%d%y")
        if all(re.fullmatch(r"\d{6}", cell) for cell in padded)
        and pd.to_datetime(padded, format=form, errors="coerce").notna().all()
    ]
    if fitting not in ([], ['"%y%m%d"']):
        raise CellError(
            cells[0],
            "may be a date that does not sort as a number. Write it as 2020-12-31, or list the "
            f"column in `features`: as a date with its `format`, which is {' or '.join(fitting)}, "
            "or as numeric if it is a number",
        )


def _format_in_any_order(cells: Sequence[str]) -> str | None:
    """Return the format of a column of dates that only has to put the rows in order.

    It may be unclear whether the day or the month comes first. That is accepted if every reading
    sorts the rows alike.
    """
    try:
        return read_dates(cells)[1]
    except AmbiguousDates as error:
        (form, first), *others = error.readings.items()
        if all(np.array_equal(_ranks(first), _ranks(other)) for _, other in others):
            return form
        raise


def _ranks(values: Array) -> Ints:
    return np.unique(values, return_inverse=True)[1]

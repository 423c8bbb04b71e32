"""Identifiers that are used as features, and subjects whose rows a split may separate."""

import re
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Bools, Ints
from dsnn_bench.core.levels import in_order, plainly
from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.copies import codes_of, partners
from dsnn_bench.ingest.dates_and_texts import are_dates
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.leakage import cuts_tell_class, equals_tell_class
from dsnn_bench.ingest.findings.repeated_measures import marks_subjects
from dsnn_bench.ingest.findings.spelling import label_keys
from dsnn_bench.ingest.identifiers import REPEATING, is_postal, names_a_subject, why_an_identifier
from dsnn_bench.ingest.numbers import is_number, is_whole, read_number
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.dates import MONTH_NAME
from dsnn_bench.table.features import Feature, Nominal, Numeric
from dsnn_bench.table.table import Table, known

_FEW_ROWS_A_SUBJECT = 10
"""With more rows for each value and no other sign, an identifier is likely a category's code."""
_LEAST_SUBJECTS = 5
_MOST_ROWS_A_SUBJECT = 500
_CELLS_EXAMINED = 10_000
_SUBJECTS_EXAMINED = 100
_COLUMNS_EXAMINED = 100
# Whole numbers look like codes if their mean gap is below this, or if all have this many digits.
_WIDEST_MEAN_GAP = 3
_DIGITS_OF_A_CODE = 4
_WEEKDAY = "(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
_OF_THE_CALENDAR = re.compile(
    rf"(1[6-9]|20)\d\d|{MONTH_NAME}|{_WEEKDAY}|\d\d?/\d\d?", re.IGNORECASE
)


class Subjects(NamedTuple):
    """A column that identifies the subject of each row."""

    column: str
    groups: Ints
    is_person: bool
    """Its name says that it identifies subjects such as patients, and not just records."""
    is_named: bool
    """Its name says that it is an identifier. Otherwise only the data does."""
    has_gaps: bool
    """Some rows have no value in the column."""
    is_feature: bool
    are_folds_given: bool

    def finding(self) -> Finding:
        sizes = np.bincount(self.groups)
        problem = (
            f"{REPEATING} ({len(sizes):,} values in {sizes.sum():,} rows), so models are tested "
            "on subjects that they trained on"
        )
        if self.is_feature and not self.is_named:
            problem = f"it acts as {problem}, unless its values are kinds that new rows have too"
        if self.are_folds_given:
            return Finding(problem, "give the rows of each subject one fold", self.column)
        remedy = "move it to `cv.group`" if self.is_feature else "name it in `cv.group`"
        if self.has_gaps:
            remedy = f"give every row one, and {remedy}"
        return Finding(problem, remedy, self.column)


def repeated_subjects(
    reader: CellReader, dataset: Dataset, together: Ints | None
) -> list[Subjects]:
    """Return the columns of subjects whose rows a split may separate, the likeliest first.

    Rows that have the same code in `together` always stay on the same side of a split.
    """
    ranked = []
    table = cache(dataset.table)  # The table is built only if some column needs it.
    names = [*_may_be_codes(dataset), *dataset.ignored]
    for name, column in zip(names, reader.find_all(names), strict=True):
        values = known_counts(column, reader.missing)
        is_feature = name in dataset.features
        is_named = bool(why_an_identifier(column, values)) and not column.is_index
        if column.is_index or column.is_nested or not _may_be_subjects(values, is_named):
            continue
        groups, is_known = _groups_of(column, values)
        if not partners([groups], together).any():
            continue
        is_person = is_named and names_a_subject(column, values)
        has_signs = (is_named or not is_feature) and _act_as_subjects(
            column, groups, dataset, together, is_named=is_named
        )
        if is_person or has_signs or _shows_in_the_data(column, values, dataset, table, name):
            has_gaps = not is_known.all()
            are_folds_given = dataset.folds is not None
            subjects = Subjects(
                name, groups, is_person, is_named, has_gaps, is_feature, are_folds_given
            )
            ranked.append((not is_person, not is_named, len(values), name, subjects))
    return [subjects for *_, subjects in sorted(ranked)]


def _may_be_subjects(values: dict[str, int], is_named: bool) -> bool:
    """Return False for a column that plainly holds no repeated subjects. This check is quick.

    It rules out a column in which no label repeats under any spelling, and the categories and
    counts of a long table, which have too many rows for each value.
    """
    rows = sum(values.values())
    if len(values) == rows:
        first = list(islice(values, _CELLS_EXAMINED))
        return len(set(label_keys(first))) < len(first)
    return is_named or rows <= _MOST_ROWS_A_SUBJECT * len(values)


def _groups_of(column: RawColumn, values: dict[str, int]) -> tuple[Ints, Bools]:
    """Return each row's subject, however it is spelt, and whether the row has one.

    A row with no subject forms a group of its own.
    """
    is_known = np.array([cell in values for cell in column.cells])[column.indices]
    subjects = codes_of(np.array(label_keys(column.cells), dtype=object))[column.indices]
    return codes_of(np.where(is_known, subjects, -1 - np.arange(len(is_known)))), is_known


def _shows_in_the_data(
    column: RawColumn,
    values: dict[str, int],
    dataset: Dataset,
    table: Callable[[], Table],
    name: str,
) -> bool:
    """Return whether the data shows a column's values to be subjects, whatever its name.

    Only the rows of its first values are examined, which is enough and is quick.
    """
    if not _are_labels(values, dataset.features.get(name)):
        return False
    first = pd.Index(in_order(values)[:_SUBJECTS_EXAMINED])
    levels = first.get_indexer(column.cells)[column.indices]
    rows = np.flatnonzero(levels >= 0)
    other_names = tuple(other for other in table().names[:_COLUMNS_EXAMINED] if other != name)
    others = table().take(rows).select(other_names)
    y = dataset.y[rows]
    if dataset.task.classes:
        y = y == np.bincount(y).argmax()
    return marks_subjects(levels[rows], others, y.astype(float), _may_be_measured(first))


def _may_be_measured(cells: pd.Index) -> bool:
    """Return whether these are short numbers with wide gaps. Codes are dense, or else long."""
    if not all(cell.isdecimal() for cell in cells):
        return False
    numbers = list(map(int, cells))
    is_dense = max(numbers) - min(numbers) < _WIDEST_MEAN_GAP * len(numbers)
    return not is_dense and min(map(len, cells)) < _DIGITS_OF_A_CODE


def _are_labels(values: dict[str, int], feature: Feature | None) -> bool:
    """Return whether the cells are words or whole numbers, and not times or ordered levels."""
    cells = list(islice(values, _SUBJECTS_EXAMINED))
    if not (feature is None or isinstance(feature, Numeric | Nominal)) or are_dates(cells):
        return False
    numbers = list(filter(is_number, cells))
    is_time = all(_OF_THE_CALENDAR.fullmatch(plainly(cell)) for cell in cells)
    return all(map(is_whole, numbers)) and not is_time


def identifiers_as_features(reader: CellReader, dataset: Dataset) -> list[Finding]:
    """Report the features that are identifiers, and postal codes that are read as numbers.

    The column of `cv.order` is a time and not an identifier, though it may rise row by row.
    """
    findings = []
    time_column = reader.find(dataset.timeline.column) if dataset.timeline else None
    names = _may_be_codes(dataset)
    for name, column in zip(names, reader.find_all(names), strict=True):
        feature = dataset.features[name]
        values = known_counts(column, reader.missing, feature.missing)
        if column is not time_column and (reason := why_an_identifier(column, values)):
            problem = f"used as a feature, though it is {reason}"
            findings.append(Finding(problem, "move it to `dataset.ignore`", name))
        elif is_postal(column) and isinstance(feature, Numeric) and _are_codes(values):
            remedy = "make it nominal, or move it to `dataset.ignore`"
            findings.append(Finding("postal codes are read as quantities", remedy, name))
    return findings


def _may_be_codes(dataset: Dataset) -> list[str]:
    """Return the names of the features that are not dates and have no fractions.

    This skips the columns with the most different cells, which are the slowest to examine.
    """

    def has_fractions(column: pd.Series) -> bool:
        return column.dtype == float and bool(np.modf(known(column.to_numpy()))[0].any())

    columns = dataset.frame.select_dtypes(exclude="datetime").items()
    return [name for name, column in columns if not has_fractions(column)]


def _are_codes(values: dict[str, int]) -> bool:
    return all(cell.isdecimal() for cell in values)


def _act_as_subjects(
    column: RawColumn, groups: Ints, dataset: Dataset, together: Ints | None, *, is_named: bool
) -> bool:
    """Return whether the rows of each value are related, as the rows of one subject are.

    A column that is named as an identifier needs one sign: a shared class or, if no rows are
    grouped yet, few rows for each value or a shared feature. Any other column needs both a shared
    class and a shared feature.
    """
    share_class = _share_class(column, groups, dataset, together)
    if not is_named:
        return share_class and _share_features(groups, dataset)
    if share_class or together is not None:
        return share_class
    is_small = len(groups) <= _FEW_ROWS_A_SUBJECT * (groups.max() + 1)
    return bool(is_small) or _share_features(groups, dataset)


def _share_class(column: RawColumn, groups: Ints, dataset: Dataset, together: Ints | None) -> bool:
    """Return whether the rows of each group nearly always have the same class."""
    strata = dataset.strata
    if groups.max() + 1 < _LEAST_SUBJECTS or not equals_tell_class(groups, strata, together):
        return False
    if not all(is_number(cell) for cell in column.cells if cell):
        return True
    # Numbers that the target was cut from also share their class, but they are not subjects.
    numbers = np.array([read_number(cell, ".") for cell in column.cells], dtype=float)
    return not cuts_tell_class(numbers[column.indices], strata)


def _share_features(groups: Ints, dataset: Dataset) -> bool:
    """Return whether some feature varies much less within a group than within a class."""
    features = pd.DataFrame(dataset.table().values)
    within_group, within_class = (
        features.groupby(by).var().mean() for by in (groups, dataset.strata)
    )
    return bool((within_group < within_class / 2).any())

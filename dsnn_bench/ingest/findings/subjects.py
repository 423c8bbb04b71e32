"""Identifiers that are used as features, and those that repeat while their rows are parted."""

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
"""More rows to an identifier, with no other sign, suggest the code of a kind."""
_LEAST_SUBJECTS, _MOST_ROWS_A_SUBJECT = 5, 500
_CELLS_EXAMINED, _SUBJECTS_EXAMINED, _COLUMNS_EXAMINED = 10_000, 100, 100
_WIDEST_MEAN_GAP, _DIGITS_OF_A_CODE = 3, 4
_WEEKDAY = "(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
_OF_THE_CALENDAR = re.compile(
    rf"(1[6-9]|20)\d\d|{MONTH_NAME}|{_WEEKDAY}|\d\d?/\d\d?", re.IGNORECASE
)


class Subjects(NamedTuple):
    """A column that says whom each row is of."""

    column: str
    groups: Ints
    is_person: bool
    is_named: bool
    """Its name says that it is an identifier. Otherwise only the data does."""
    has_gaps: bool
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
    """Those whose rows a split may part, the likeliest first."""
    found, table = [], cache(dataset.table)
    names = [*_may_be_codes(dataset), *dataset.ignored]
    for name, column in zip(names, reader.find_all(names), strict=True):
        values, is_feature = known_counts(column, reader.missing), name in dataset.features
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
            has_gaps, are_folds_given = not is_known.all(), dataset.folds is not None
            subjects = Subjects(
                name, groups, is_person, is_named, has_gaps, is_feature, are_folds_given
            )
            found.append((not is_person, not is_named, len(values), name, subjects))
    return [subjects for *_, subjects in sorted(found)]


def _may_be_subjects(values: dict[str, int], is_named: bool) -> bool:
    """A quick way to rule out a long table's kinds and counts, and what never repeats."""
    if len(values) == (rows := sum(values.values())):
        first = list(islice(values, _CELLS_EXAMINED))
        return len(set(label_keys(first))) < len(first)
    return is_named or rows <= _MOST_ROWS_A_SUBJECT * len(values)


def _groups_of(column: RawColumn, values: dict[str, int]) -> tuple[Ints, Bools]:
    """Each row's subject, however it is spelt, and whether it has one. If not, it stands alone."""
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
    """It is judged on its first values alone, which is enough and is quick."""
    if not _are_labels(values, dataset.features.get(name)):
        return False
    first = pd.Index(in_order(values)[:_SUBJECTS_EXAMINED])
    levels = first.get_indexer(column.cells)[column.indices]
    rows = np.flatnonzero(levels >= 0)
    others = (
        table().take(rows).select(tuple(n for n in table().names[:_COLUMNS_EXAMINED] if n != name))
    )
    y = dataset.y[rows]
    if dataset.task.classes:
        y = y == np.bincount(y).argmax()
    return marks_subjects(levels[rows], others, y.astype(float), _may_be_measured(first))


def _may_be_measured(cells: pd.Index) -> bool:
    """Whether these are short numbers with wide gaps between them. Codes are dense, or long."""
    if not all(cell.isdecimal() for cell in cells):
        return False
    numbers = list(map(int, cells))
    is_dense = max(numbers) - min(numbers) < _WIDEST_MEAN_GAP * len(numbers)
    return not is_dense and min(map(len, cells)) < _DIGITS_OF_A_CODE


def _are_labels(values: dict[str, int], feature: Feature | None) -> bool:
    """Words or whole numbers that repeat, and that are no times and have no known order."""
    cells = list(islice(values, _SUBJECTS_EXAMINED))
    if not (feature is None or isinstance(feature, Numeric | Nominal)) or are_dates(cells):
        return False
    numbers = list(filter(is_number, cells))
    is_time = all(_OF_THE_CALENDAR.fullmatch(plainly(cell)) for cell in cells)
    return all(map(is_whole, numbers)) and not is_time


def identifiers_as_features(reader: CellReader, dataset: Dataset) -> list[Finding]:
    """The column of `cv.order` is a time, though it may rise row by row."""
    findings, times = [], reader.find(dataset.timeline.column) if dataset.timeline else None
    names = _may_be_codes(dataset)
    for name, column in zip(names, reader.find_all(names), strict=True):
        feature = dataset.features[name]
        values = known_counts(column, reader.missing, feature.missing)
        if column is not times and (reason := why_an_identifier(column, values)):
            problem = f"used as a feature, though it is {reason}"
            findings.append(Finding(problem, "move it to `dataset.ignore`", name))
        elif is_postal(column) and isinstance(feature, Numeric) and _are_codes(values):
            remedy = "make it nominal, or move it to `dataset.ignore`"
            findings.append(Finding("postal codes are read as quantities", remedy, name))
    return findings


def _may_be_codes(dataset: Dataset) -> list[str]:
    """The features that are no dates and have no fractions. That spares the largest columns."""

    def has_fractions(column: pd.Series) -> bool:
        return column.dtype == float and bool(np.modf(known(column.to_numpy()))[0].any())

    columns = dataset.frame.select_dtypes(exclude="datetime").items()
    return [name for name, column in columns if not has_fractions(column)]


def _are_codes(values: dict[str, int]) -> bool:
    return all(cell.isdecimal() for cell in values)


def _act_as_subjects(
    column: RawColumn, groups: Ints, dataset: Dataset, together: Ints | None, *, is_named: bool
) -> bool:
    """One sign is enough for what is named as an identifier. Any other column needs two."""
    share_class = _share_class(column, groups, dataset, together)
    if not is_named:
        return share_class and _share_features(groups, dataset)
    if share_class or together is not None:
        return share_class
    is_small = len(groups) <= _FEW_ROWS_A_SUBJECT * (groups.max() + 1)
    return bool(is_small) or _share_features(groups, dataset)


def _share_class(column: RawColumn, groups: Ints, dataset: Dataset, together: Ints | None) -> bool:
    strata = dataset.strata
    if groups.max() + 1 < _LEAST_SUBJECTS or not equals_tell_class(groups, strata, together):
        return False
    if not all(map(is_number, filter(None, column.cells))):
        return True
    # Unless these are the numbers that the target was cut from.
    numbers = np.array([read_number(cell, ".") for cell in column.cells], dtype=float)
    return not cuts_tell_class(numbers[column.indices], strata)


def _share_features(groups: Ints, dataset: Dataset) -> bool:
    """Whether some feature varies much less within a group than within a class."""
    features = pd.DataFrame(dataset.table().values)
    within_group, within_class = (
        features.groupby(by).var().mean() for by in (groups, dataset.strata)
    )
    return bool((within_group < within_class / 2).any())

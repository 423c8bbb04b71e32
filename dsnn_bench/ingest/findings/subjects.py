"""Identifiers that are used as features, and those that repeat while their rows are parted."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.copies import codes_of, partners
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.leakage import cuts_tell_class, equals_tell_class
from dsnn_bench.ingest.identifiers import REPEATING, is_postal, names_a_subject, why_an_identifier
from dsnn_bench.ingest.numbers import is_number, read_number
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Numeric
from dsnn_bench.table.table import known

_MOST_ROWS_A_SUBJECT = 10
"""More rows to an identifier, with no other sign, suggest the code of a kind."""
_LEAST_SUBJECTS = 5


class Subjects(NamedTuple):
    """A column that says whom each row is of."""

    column: str
    groups: Ints
    is_person: bool
    has_gaps: bool
    is_feature: bool
    are_folds_given: bool

    def finding(self) -> Finding:
        sizes = np.bincount(self.groups)
        problem = (
            f"{REPEATING} ({len(sizes):,} values in {sizes.sum():,} rows), so models are tested "
            "on subjects that they trained on"
        )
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
    found = []
    names = [*_may_be_codes(dataset), *dataset.ignored]
    for name, column in zip(names, reader.find_all(names), strict=True):
        values, is_feature = known_counts(column, reader.missing), name in dataset.features
        is_named = bool(why_an_identifier(column, values)) and not column.is_index
        if len(values) == sum(values.values()) or (is_feature and not is_named):
            continue
        is_known = np.array([cell in values for cell in column.cells])[column.indices]
        groups = codes_of(np.where(is_known, column.indices, -1 - np.arange(len(is_known))))
        if not partners([groups], together).any():
            continue
        is_person = is_named and names_a_subject(column, values)
        if is_person or _act_as_subjects(column, groups, dataset, together, is_named=is_named):
            has_gaps, are_folds_given = not is_known.all(), dataset.folds is not None
            subjects = Subjects(name, groups, is_person, has_gaps, is_feature, are_folds_given)
            found.append((not is_person, len(values), name, subjects))
    return [subjects for *_, subjects in sorted(found)]


def identifiers_as_features(
    reader: CellReader, dataset: Dataset, order: str | None
) -> list[Finding]:
    """The column that gives the `order` is a time, though it may rise row by row."""
    findings, times = [], reader.find(order) if order else None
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
    is_small = len(groups) <= _MOST_ROWS_A_SUBJECT * (groups.max() + 1)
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

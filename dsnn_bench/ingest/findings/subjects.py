"""Identifiers that are used as features, and those that repeat while their rows are parted."""

from typing import NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Ints
from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.copies import codes_of, partners
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.leakage import cuts_tell_class, equals_tell_class
from dsnn_bench.ingest.identifiers import FEW, is_postal, names_a_subject, why_an_identifier
from dsnn_bench.ingest.numbers import is_number, read_number
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Numeric

_MOST_ROWS_A_SUBJECT = 50
"""More rows to an identifier, with no other sign, suggest the code of a kind."""


class Subjects(NamedTuple):
    """A column that says whom each row is of."""

    column: str
    groups: Ints
    is_person: bool
    has_gaps: bool
    is_feature: bool

    def finding(self) -> Finding:
        sizes = np.bincount(self.groups)
        problem = (
            f"an identifier that repeats ({len(sizes):,} values in {sizes.sum():,} rows), so "
            "models are tested on subjects that they trained on"
        )
        steps = ["give every row one"] * self.has_gaps + [
            "take it out of `features`"
        ] * self.is_feature
        return Finding(problem, ", and ".join([*steps, "name it in `cv.group`"]), self.column)


def repeated_subjects(
    reader: CellReader, dataset: Dataset, together: Ints | None
) -> list[Subjects]:
    """Those whose rows a split may part, the likeliest first."""
    found = []
    names = [*dataset.features, *dataset.ignored]
    for name, column in zip(names, reader.find_all(names), strict=True):
        values, is_feature = known_counts(column, reader.missing), name in dataset.features
        is_named = bool(why_an_identifier(column, values)) and not column.is_index
        if len(values) == sum(values.values()) or not (is_named or not is_feature):
            continue
        is_known = np.array([cell in values for cell in column.cells])[column.indices]
        groups = codes_of(np.where(is_known, column.indices, -1 - np.arange(len(is_known))))
        if not partners([groups], together).any():
            continue
        is_person = is_named and names_a_subject(column, values)
        is_small = together is None and len(groups) <= _MOST_ROWS_A_SUBJECT * len(values)
        if (
            is_person
            or (is_named and is_small)
            or _acts_as_subject(column, groups, dataset, together)
        ):
            subjects = Subjects(name, groups, is_person, not is_known.all(), is_feature)
            found.append((not is_person, len(values), name, subjects))
    return [subjects for *_, subjects in sorted(found)]


def identifiers_as_features(
    reader: CellReader, dataset: Dataset, order: str | None
) -> list[Finding]:
    """The column that gives the `order` is a time, though it may rise row by row."""
    findings, times = [], reader.find(order) if order else None
    columns = reader.find_all(list(dataset.features))
    for (name, feature), column in zip(dataset.features.items(), columns, strict=True):
        values = known_counts(column, reader.missing, feature.missing)
        if column is not times and (reason := why_an_identifier(column, values)):
            problem = f"{reason}, is used as a feature"
            findings.append(Finding(problem, "list it under `dataset.ignore`", name))
        elif is_postal(column) and isinstance(feature, Numeric) and _are_codes(values):
            remedy = "make it nominal, or list it under `dataset.ignore`"
            findings.append(Finding("postal codes are read as quantities", remedy, name))
    return findings


def _are_codes(values: dict[str, int]) -> bool:
    return all(cell.isdecimal() for cell in values)


def _acts_as_subject(
    column: RawColumn, groups: Ints, dataset: Dataset, together: Ints | None
) -> bool:
    """Its rows share their class, and a detail of the features by which a model can know them."""
    if groups.max() < FEW or not equals_tell_class(groups, dataset.y, together):
        return False
    if all(map(is_number, filter(None, column.cells))):
        numbers = np.array([read_number(cell, ".") for cell in column.cells], dtype=float)
        if cuts_tell_class(numbers[column.indices], dataset.y):  # what the target was made from
            return False
    details = (values for values in dataset.table().values.T if codes_of(values).max() >= FEW)
    return any(codes_of(groups, values).max() == groups.max() for values in details)

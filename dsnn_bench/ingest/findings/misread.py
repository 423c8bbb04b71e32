"""Cells that may be read as something that they are not.

An identifier may be read as a feature, a date as a number, two spellings as two values, and a mark
for missing as a class or a group.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import known
from dsnn_bench.core.errors import counted
from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.identifiers import (
    FEW,
    FEW_ROWS_A_SUBJECT,
    RISING,
    are_serial_codes,
    is_postal,
    names_people,
    why_an_identifier,
)
from dsnn_bench.ingest.inference import are_dates
from dsnn_bench.ingest.numbers import NOT_A_NUMBER, is_number, is_placeholder, read_each
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Discrete, Nominal, Numeric

GROUP_LOOKALIKES = {"group_lookalikes": True}

_SERIALS = 25_569, 55_153
"""A spreadsheet stores a date as a count of days. These counts span 1970 to 2050."""
_NAME_OF_A_DATE = re.compile(r"(?<![a-z])(date|day)(?![a-z])", re.IGNORECASE)
"""A count of days looks just like an income, so only the column's name can show it is a date."""
_CELLS_EXAMINED_FIRST = 20
_MEND = "if they are one, spell them alike in the file"
_TIMES_THE_NEXT = 5
"""The largest group is suspect if it has over this many times the rows of the next largest."""


def identifiers_as_features(reader: CellReader, dataset: Dataset) -> Iterator[Finding]:
    """Report the features that are identifiers, and postal codes that are read as numbers.

    The column of `cv.order` is a time and not an identifier, though it may rise row by row.
    """
    time_column = reader.find(dataset.timeline.column) if dataset.timeline else None
    names = may_be_codes(dataset)
    for name, column in zip(names, reader.find_all(names), strict=True):
        feature = dataset.features[name]
        values = known_counts(column, reader.missing, feature.missing)
        if column is not time_column and (reason := why_an_identifier(column, values)):
            problem = f"used as a feature, though it is {reason}"
            remedy, fix = "move it to `dataset.ignore`", {"ignore": [name]}
            yield Finding(problem, remedy, name, fix=fix, is_private=reason != RISING)
        elif isinstance(feature, Nominal) and _name_individuals(column, values):
            problem = f"its {len(values):,} levels each have few rows, and may identify people"
            remedy, fix = "if so, move it to `dataset.ignore`", {"ignore": [name]}
            yield Finding(problem, remedy, name, fix=fix, is_private=True)
        elif isinstance(feature, Numeric) and is_postal(column, values):
            remedy = "make it nominal, or move it to `dataset.ignore`"
            yield Finding("postal codes are read as quantities", remedy, name)


def _name_individuals(column: RawColumn, values: dict[str, int]) -> bool:
    """Return whether many levels are mostly unique, or are rare names, addresses or codes."""
    are_addresses = all("@" in cell for cell in values)
    is_hinted = are_addresses or names_people(column) or are_serial_codes(values)
    mean_rows = sum(values.values()) / max(len(values), 1)
    return len(values) > 2 * FEW and mean_rows < (FEW_ROWS_A_SUBJECT if is_hinted else 2)


def may_be_codes(dataset: Dataset) -> list[str]:
    """Return the names of the features that are not dates and have no fractions.

    This skips the columns with the most different cells, which are the slowest to examine.
    """

    def has_fractions(column: pd.Series) -> bool:
        return column.dtype == float and bool(np.modf(known(column.to_numpy()))[0].any())

    columns = dataset.frame.select_dtypes(exclude="datetime").items()
    return [name for name, column in columns if not has_fractions(column)]


def dates_read_as_numbers(reader: CellReader, dataset: Dataset) -> Iterator[Finding]:
    """Report each numeric feature whose cells look like dates."""
    names = [name for name, feature in dataset.features.items() if isinstance(feature, Numeric)]
    for name, column in zip(names, reader.find_all(names), strict=True):
        # Most columns are ruled out by their first cells, which spares reading the rest.
        if are_dates(list(filter(is_number, column.sample[:_CELLS_EXAMINED_FIRST]))):
            cells = list(filter(is_number, known_counts(column, reader.missing)))
            if are_dates(cells):
                problem = f"cells such as {cells[0]!r} look like dates, but are read as numbers"
                yield Finding(problem, "list it in `features` as `date`", name)
        elif _NAME_OF_A_DATE.search(name) and dataset.frame[name].dropna().between(*_SERIALS).all():
            problem = f"cells such as {column.sample[0]!r} may be a spreadsheet's numbers for dates"
            yield Finding(problem, "if so, format them as dates and save again", name)


def doubtful_classes(dataset: Dataset, target: str) -> Iterator[Finding]:
    """Report the classes that may mean missing, and two classes that look alike."""
    remedy = "add it to `target.missing` if it is not"
    classes = dataset.event_codes.levels if dataset.event_codes else dataset.task.classes
    for name in classes:
        if name.casefold() in NOT_A_NUMBER:
            fix = {"missing": [name]}
            yield Finding(f"{name!r} counts as a class", remedy, target, stops=True, fix=fix)
    if pair := _lookalikes(classes):
        problem = "{!r} and {!r} count as different classes".format(*pair)
        # Short labels, such as the genotypes Aa and aa, may well be classes of their own.
        yield Finding(problem, _MEND, target, stops=len(pair[0]) > 2)


def lookalike_levels(dataset: Dataset) -> Iterator[Finding]:
    """Report each feature that has two levels that look alike.

    A feature whose `levels` are listed is skipped, because whoever listed them has seen them.
    """
    for name, feature in dataset.features.items():
        is_learned = isinstance(feature, Discrete) and not feature.levels
        if is_learned and (pair := _lookalikes(dataset.frame[name].cat.categories)):
            remedy = _MEND
            if pair[0].casefold() == pair[1].casefold():
                remedy += ", or list its `levels`"
            yield Finding("{!r} and {!r} count as different values".format(*pair), remedy, name)


def doubtful_labels(levels: pd.Categorical, name: str, noun: str) -> Iterator[Finding]:
    """Report the labels of groups or folds that look alike, are missing or may mean missing.

    `name` is the column's name, and `noun` is "group" or "fold".
    """
    sizes = levels.value_counts().sort_values(ascending=False)
    labels = levels.categories.tolist()
    if pair := _first_pair(labels, label_keys(labels)):
        problem = "{!r} and {!r} count as different {}s".format(*pair, noun)
        fix = GROUP_LOOKALIKES if noun == "group" else {}
        yield Finding(problem, _MEND, name, stops=bool(fix), fix=fix)
    if count := int(levels.isna().sum()):
        problem = f"{counted(count, 'row has', 'rows have')} no group, and each counts as its own"
        yield Finding(problem, "give every row one", name, stops=True)
    unknown = list(filter(is_placeholder, sizes.index.tolist()))
    # A code for missing, such as 0 or -999, has far more rows than any true subject.
    if noun == "group" and len(sizes) > FEW and sizes.iloc[0] > _TIMES_THE_NEXT * sizes.iloc[1]:
        numbers = read_each(sizes.index.tolist(), ".")
        if numbers[0] in (numbers.min(), numbers.max()):
            unknown.append(sizes.index[0])
    for label in unknown:
        rows = counted(int(sizes[label]), "row")
        problem = f"{label!r} counts as one {noun} of {rows}, but may mean missing"
        yield Finding(problem, f"if so, give those rows their true {noun}s", name)


def label_keys(labels: Sequence[str]) -> list[str]:
    """Return a key for each label that is equal for different spellings of one identifier.

    Programs pad identifiers with zeros, and people punctuate them. There may be millions of labels,
    so they are joined and rewritten as one text.

    >>> label_keys(["P-007", "p7", "1-11", "11-1", "1.05", "A-"])
    ['p7', 'p7', '1-11', '11-1', '1.05', 'a-']
    """
    text = _without_accents("\0".join(labels)).casefold()
    # Drop the separators that stand beside a letter, and then the leading zeros of whole numbers.
    text = re.sub(r"[ _-](?:(?<=[^\W\d].)[ _-]*(?=[^\W_])|(?<=\d.)[ _-]*(?=[^\W\d_]))", "", text)
    return re.sub(r"0(?<![\d.]0)0*(?=\d)", "", text).split("\0")[: len(labels)]


def _lookalikes(levels: Sequence[str]) -> tuple[str, str] | None:
    return _first_pair(levels, [_without_slips(level) or level for level in levels])


def _first_pair(levels: Sequence[str], keys: Sequence[str]) -> tuple[str, str] | None:
    """Return the first two different levels that have the same key, if there are any."""
    seen: dict[str, str] = {}
    for level, key in zip(levels, keys, strict=True):
        other = seen.setdefault(key, level)
        if other != level:
            return other, level
    return None


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u0337]", "", unicodedata.normalize("NFKD", text))


def _without_slips(level: str) -> str:
    """Normalise a level's case, accents, separators between words, and final full stop.

    >>> [_without_slips(level) for level in ("São  Paulo.", "sao-paulo", "A-", "1-2")]
    ['sao paulo', 'sao paulo', 'a-', '1-2']
    """
    plain = _without_accents(level)
    return re.sub(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])", " ", plain.casefold()).rstrip(".")

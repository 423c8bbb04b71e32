"""Find a column that names each row's subject, whose rows a split may separate.

Its name can say so, and so can the data. Subjects have **traits**: other columns that stay nearly
the same within each one. Or they form a **panel**: each is measured once at each of some occasions.
Or the rows of each have a **shared class**, or a target that **jumps** from one number to the next.
"""

import re
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Bools, Ints
from dsnn_bench.core.levels import in_order, trimmed
from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.findings.duplicates import codes_of, partners
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.leakage import cuts_tell_class, equals_tell_class
from dsnn_bench.ingest.findings.misread import label_keys, may_be_codes
from dsnn_bench.ingest.identifiers import (
    FEW,
    FEW_ROWS_A_SUBJECT,
    REPEATING,
    are_even,
    are_serial_codes,
    names_a_subject,
    why_an_identifier,
)
from dsnn_bench.ingest.inference import are_dates, is_measured
from dsnn_bench.ingest.numbers import is_number, is_whole, read_each
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.dates import MONTH_NAME, WEEKDAY_NAME
from dsnn_bench.table.features import Date, Feature, Nominal, Numeric
from dsnn_bench.table.table import Table

_MOST_ROWS_TO_BE_SURE = 20
_LEAST_SUBJECTS = 5
_MOST_ROWS_A_SUBJECT = 500
_CELLS_EXAMINED = 10_000
_SUBJECTS_EXAMINED = 100
_COLUMNS_EXAMINED = 100
# Whole numbers look like codes if their mean gap is below this, or if all have this many digits.
_WIDEST_MEAN_GAP = 3
_DIGITS_OF_A_CODE = 4
_NO_FIRST_NUMBER = range(2, 100)
"""Subjects are numbered from 0 or 1, or with many digits. Ages and sizes start in between."""
_ENDS_OF_THE_CALENDAR = (31, 52, 53, 365, 366)
"""Numbers that end here may be days or weeks, whose target also jumps, as it does on a holiday."""
_OF_THE_CALENDAR = re.compile(
    rf"(1[6-9]|20)\d\d|{MONTH_NAME}|{WEEKDAY_NAME}|\d\d?/\d\d?", re.IGNORECASE
)
_LEAST_OCCASIONS = 3
_LEAST_WITH_TRAITS = 10
"""Traits are judged only if at least this many subjects have more than one row."""
_TAKEN_TWICE = 0.05
"""This share of a panel's rows may repeat a subject's occasion."""
_LEAST_MEAN_ROWS = 1.5
"""Subjects have at least this many rows each, on average."""
_LARGEST_SHARE = 0.25
"""Traits are judged only if no subject has more than this share of the rows."""
_STEADY = 0.1
"""A trait varies within a subject by at most this share of its variance."""
_ROUGH = 0.5
"""A roughness above this means that values show no trend in their order. See `_roughness`."""
_LEVEL = 0.001
"""The significance level of the F-test that subjects differ."""


class Subjects(NamedTuple):
    """A column that identifies the subject of each row."""

    groups: Ints
    is_person: bool
    """Its name says that it identifies subjects such as patients, and not just records."""
    finding: Finding


def repeated_subjects(
    reader: CellReader, dataset: Dataset, together: Ints | None
) -> list[Subjects]:
    """Return the columns of subjects whose rows a split may separate, the likeliest first.

    Rows that have the same code in `together` always stay on the same side of a split.
    """
    ranked = []
    table = cache(dataset.table)  # The table is built only if some column needs it.
    names = [*may_be_codes(dataset), *dataset.ignored]
    for name, column in zip(names, reader.find_all(names), strict=True):
        if column.is_index or column.is_nested or is_measured(column):
            continue
        values = known_counts(column, reader.missing)
        is_feature = name in dataset.features
        is_named = bool(why_an_identifier(column, values))
        if not _may_be_subjects(values, is_named):
            continue
        groups, is_known = _groups_of(column, values)
        if not partners([groups], together).any():
            continue
        is_person = is_named and names_a_subject(column, values)
        may_be_related = is_named or not is_feature
        are_labels = _are_labels(values, dataset.features.get(name))
        is_serial = (are_labels or is_named) and are_serial_codes(values)
        is_coded = is_serial and _share_target(groups, dataset)
        is_coded |= are_labels and _jumps_between_numbers(column, values, is_known, dataset)
        if (
            is_person
            or is_coded
            or (may_be_related and _rows_are_related(column, groups, dataset, together, is_named))
            or (are_labels and _shows_in_the_data(name, column, values, dataset, table()))
        ):
            may_stop = is_coded or (is_named and _share_target(groups, dataset))
            stops = is_person or (may_stop and _are_surely_subjects(name, groups, dataset))
            finding = _finding(name, groups, dataset, is_named, is_known, stops)
            subjects = Subjects(groups, is_person, finding)
            ranked.append((not is_person, not stops, not is_named, len(values), name, subjects))
    return [subjects for *_, subjects in sorted(ranked)]


def _are_surely_subjects(name: str, groups: Ints, dataset: Dataset) -> bool:
    """Tell codes of subjects from those of kinds, such as diagnoses, which new rows have too.

    It takes two of three signs: few rows each, even numbers of rows, and a shared feature.
    """
    sizes = np.bincount(groups)
    are_few = sizes.mean() <= _MOST_ROWS_TO_BE_SURE
    return int(are_few) + are_even(sizes.tolist()) + _share_features(groups, dataset, name) >= 2


def _finding(
    name: str, groups: Ints, dataset: Dataset, is_named: bool, is_known: Bools, stops: bool
) -> Finding:
    problem = (
        f"{REPEATING} ({groups.max() + 1:,} values in {len(groups):,} rows), so models are tested "
        "on subjects that they trained on"
    )
    if name in dataset.features and not is_named:
        problem = f"it acts as {problem}, unless its values are kinds that new rows have too"
    if dataset.folds is not None or dataset.written_groups is not None:
        unit = "group" if dataset.folds is None else "fold"
        return Finding(problem, f"give the rows of each subject one {unit}", name, stops)
    remedy = "move it to `cv.group`" if name in dataset.features else "name it in `cv.group`"
    if not is_known.all():
        remedy = f"give every row one, and {remedy}"
    return Finding(problem, remedy, name, stops, fix={"group": name})


def _target_ranks(dataset: Dataset) -> pd.Series:
    """Rank a numeric target, or whether each row is of the commonest class."""
    y = dataset.y == np.bincount(dataset.y).argmax() if dataset.task.classes else dataset.y
    return pd.Series(y, dtype=float).rank()


def _share_target(groups: Ints, dataset: Dataset) -> bool:
    """Return whether the targets of a group's rows are more alike than chance would make them."""
    ranks = _target_ranks(dataset)
    return _subjects_differ(ranks - ranks.mean(), groups, np.zeros_like(groups))


def _jumps_between_numbers(
    column: RawColumn, values: dict[str, int], is_known: Bools, dataset: Dataset
) -> bool:
    """Return whether many numbers each have a target of their own, unlike the next number's.

    An age or a count has an effect that changes smoothly. A subject's number does not.
    """
    are_many = 2 * FEW < len(values) <= is_known.sum() / 2
    if not (are_many and all(map(str.isdecimal, values))) or _may_be_measured(pd.Index(values)):
        return False
    if min(map(int, values)) in _NO_FIRST_NUMBER or max(map(int, values)) in _ENDS_OF_THE_CALENDAR:
        return False
    # The copies of a row share its target too, and they have a finding of their own.
    rows = is_known & ~dataset.frame.duplicated().to_numpy()
    levels = np.unique(read_each(column.cells, ".")[column.indices[rows]], return_inverse=True)[1]
    ranks = _target_ranks(dataset)[rows]
    from_pair = ranks - ranks.groupby(levels // 2).transform("mean")
    is_rough = len(levels) > levels.max() + 1 and _roughness(ranks.groupby(levels).mean()) > _ROUGH
    return bool(is_rough) and _subjects_differ(from_pair, levels, np.zeros_like(levels))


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
    name: str, column: RawColumn, values: dict[str, int], dataset: Dataset, table: Table
) -> bool:
    """Return whether the data shows a column's values to be subjects, whatever its name.

    Only the rows of its first values are examined, which is enough and is quick.
    """
    first = pd.Index(in_order(values)[:_SUBJECTS_EXAMINED])
    levels = first.get_indexer(column.cells)[column.indices]
    rows = np.flatnonzero(levels >= 0)
    other_names = tuple(other for other in table.names[:_COLUMNS_EXAMINED] if other != name)
    levels, others = levels[rows], table.take(rows).select(other_names)
    if len(first) < _LEAST_SUBJECTS or len(rows) < _LEAST_MEAN_ROWS * len(first):
        return False
    target = _target_ranks(dataset).iloc[rows].rank()
    # A column that may be measured, as an altitude is, needs half of the features as its traits.
    least_traits = len(other_names) / 2 if _may_be_measured(first) else 0
    return _has_traits(levels, others, least_traits) or _forms_a_panel(levels, others, target)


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
    is_time = all(_OF_THE_CALENDAR.fullmatch(trimmed(cell)) for cell in cells)
    return all(map(is_whole, numbers)) and not is_time


def _rows_are_related(
    column: RawColumn, groups: Ints, dataset: Dataset, together: Ints | None, is_named: bool
) -> bool:
    """Return whether the rows of each value are related, as the rows of one subject are.

    A column that is named as an identifier needs one sign: a shared class or, if no rows are
    grouped yet, few rows for each value or a shared feature. Any other column needs both a shared
    class and a shared feature.
    """
    if _share_class(column, groups, dataset, together):
        return is_named or _share_features(groups, dataset, column.name)
    is_small = len(groups) <= FEW_ROWS_A_SUBJECT * (groups.max() + 1)
    return (
        is_named
        and together is None
        and (is_small or _share_features(groups, dataset, column.name))
    )


def _share_class(column: RawColumn, groups: Ints, dataset: Dataset, together: Ints | None) -> bool:
    """Return whether the rows of each group nearly always have the same class."""
    strata = dataset.strata
    if groups.max() + 1 < _LEAST_SUBJECTS or not equals_tell_class(groups, strata, together):
        return False
    if not all(is_number(cell) for cell in column.cells if cell):
        return True
    # Numbers that the target was cut from also share their class, but they are not subjects.
    return not cuts_tell_class(read_each(column.cells, ".")[column.indices], strata)


def _share_features(groups: Ints, dataset: Dataset, name: str) -> bool:
    """Return whether some feature but `name` varies much less within a group than in a class."""
    table = dataset.table()
    features = pd.DataFrame(table.values, columns=table.names).drop(columns=name, errors="ignore")
    within_group, within_class = (
        features.groupby(by).var().mean() for by in (groups, dataset.strata)
    )
    return bool((within_group < within_class / 2).any())


def _has_traits(levels: Ints, others: Table, least_traits: float) -> bool:
    """Return whether other columns stay steady within each level and jump between levels.

    The jumps matter: an age also fixes an age band, but the band changes smoothly with the age.
    """
    sizes = np.bincount(levels)
    has_huge_subject = sizes.max() > _LARGEST_SHARE * len(levels)
    if np.count_nonzero(sizes > 1) < _LEAST_WITH_TRAITS or has_huge_subject:
        return False
    is_repeated = sizes[levels] > 1
    values = pd.DataFrame(others.values[is_repeated])
    by_level = values.groupby(levels[is_repeated])
    means = by_level.mean()
    freedom = (by_level.count() - 1).clip(lower=0).sum()
    within = np.square(values - by_level.transform("mean")).sum() / freedom.where(freedom > FEW)
    is_trait = (within < _STEADY * values.var()) & (_roughness(means) > _ROUGH)
    signs = 0
    for column in np.flatnonzero(is_trait):
        subject_means = means[column].dropna()
        is_number = isinstance(others.features[column], Numeric | Date)
        is_relabelling = subject_means.is_unique and (
            not is_number or np.ptp(subject_means) == len(subject_means) - 1
        )
        if is_relabelling:  # The trait only labels the same subjects in another way.
            continue
        # A trait with many different numbers is enough by itself. Any other is a weak sign,
        # because a category may belong to a broader one, as a town does to a region.
        signs += 2 if is_number and subject_means.nunique() > FEW else 1
    return bool(signs >= 2 and is_trait.sum() >= least_traits)


def _forms_a_panel(levels: Ints, others: Table, target: pd.Series) -> bool:
    """Return whether each level is measured about once at each value of some other column.

    Of two such crossed columns, the occasion is the one along which the target changes smoothly.
    """
    count, rows = levels.max() + 1, len(levels)
    if rows < _LEAST_OCCASIONS * count:
        return False
    for feature, values in others.columns():
        first_subject = values[levels == 0]
        if 2 * len(np.unique(first_subject)) <= len(first_subject):
            continue  # One subject's occasions seldom repeat, which rules out most columns quickly.
        occasions = np.unique(values, return_inverse=True)[1]
        is_dense = 2 * rows >= count * (occasions.max() + 1)
        if not is_dense or codes_of(levels, occasions).max() + 1 < (1 - _TAKEN_TWICE) * rows:
            continue
        residuals = target - target.groupby(occasions).transform("mean")
        subject_roughness = _roughness(residuals.groupby(levels).mean())
        occasion_roughness = _roughness(target.groupby(occasions).mean())
        if not feature.ordered and not occasion_roughness < _ROUGH:
            continue  # Words are occasions only if they sort along a trend, as `visit 2` does.
        if subject_roughness > max(_ROUGH, occasion_roughness) and _subjects_differ(
            residuals, levels, occasions
        ):
            return True
    return False


def _roughness(means: pd.Series | pd.DataFrame) -> pd.Series:
    """Return half of von Neumann's ratio: near 0 along a trend, and near 1 in a random order."""
    variance = means.var()
    return np.square(means.diff()).mean() / 2 / np.where(variance > 0, variance, np.nan)


def _subjects_differ(residuals: pd.Series, levels: Ints, occasions: Ints) -> bool:
    """Return whether an F-test finds that some subjects stay above others across occasions."""
    from scipy import special  # It is slow to import, and `init` seldom gets this far.

    means = residuals.groupby(levels).transform("mean")
    between, within = np.square(means).sum(), np.square(residuals - means).sum()
    df_between = levels.max()
    df_within = len(levels) - levels.max() - occasions.max() - 1
    if df_within < 1 or not within:
        return bool(between)
    f_statistic = between / df_between / (within / df_within)
    return bool(special.fdtrc(df_between, df_within, f_statistic) < _LEVEL)

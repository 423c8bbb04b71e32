"""Read what a row has beside its features: its target, weight, group, time, fold and subgroups."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Bools, Floats, Ints, known
from dsnn_bench.core.errors import CellError, InputError, SettingError, counted, under
from dsnn_bench.core.levels import as_text, match_all, match_levels
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.inference import are_dates, guess_types
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.ingest.source import Source
from dsnn_bench.ingest.target import amounts, read_target, read_target_as_in
from dsnn_bench.ingest.time_to_event import read_time_to_event
from dsnn_bench.table.dataset import NEVER_TESTED, Dataset, Timeline
from dsnn_bench.table.dates import AmbiguousDates, read_dates, seconds_of
from dsnn_bench.table.features import Date, Discrete, Feature, Fuzzy, Numeric, Ordinal
from dsnn_bench.tasks.outcomes import Outcomes

log = logging.getLogger(__name__)

ORDER = "the order"
"""A column with this role may also be a feature, because a row's time is known in advance."""

OF_THE_TARGET = ("the target", "the follow-up time")
_WEIGHT = "the weight"
_TRAINING_SET = {"train", "training"}
# A year with a week or a month, written as one number: 2019.10, 12.19 and 122019.
_PERIODS = [
    re.compile(r"(?P<year>(19|20)\d\d)\.(?P<period>[1-9]|[1-4]\d|5[0-3])"),
    re.compile(r"(?P<period>0?[1-9]|1[0-2])\.(?P<year>[0-3]\d|9\d)"),
    re.compile(r"(?P<period>0?[1-9]|1[0-2])(?P<year>(19|20)\d\d)"),
]
_YEAR_LAST = re.compile(r"(0?[1-9]|1[0-2])\.(19|20)\d\d")
_CELLS_PER_YEAR = 3
"""A column of months or weeks has more than this many different cells for each year."""

MISSING_LEVEL = "(missing)"
_MOST_LEVELS = 100
_MOST_NUMBERS_AS_LEVELS = 12
"""A column of numbers with more values than this is cut at its quartiles."""


def read_roles(
    reader: CellReader,
    source: Source,
    group: str | None = None,
    order: str | None = None,
    fold_column: str | None = None,
    training: Dataset | None = None,
) -> tuple[CellReader, dict[str, str], dict[str, Any]]:
    """Read the roles of a training file's rows, or those of a test file's if `training` is given.

    Return a reader of only the rows that have a target and no weight of 0, each role in words by
    its column's name, and the fields of `Dataset` that do not concern the features.

    `group`, `order` and `fold_column` are the column names that the spec gives under `cv`. A new
    role takes one more `with role(...)` block here, and a field of `Outcomes`.
    """
    raw = reader.table
    columns: dict[str, str] = {}

    @contextmanager
    def role(words: str, name: str, *keys: str) -> Iterator[RawColumn]:
        # An error in a test file is not the fault of the spec's key that names the column.
        with nullcontext() if training else under(*keys):
            column = reader.find(name)
            if (taken := columns.get(column.name)) in (*OF_THE_TARGET, _WEIGHT):
                raise SettingError(f"{name!r} is {taken}; name another column")
            columns[column.name] = words
            yield column

    positions = np.arange(len(raw.lines))
    weights = times = timeline = written_groups = groups = folds = None
    if source.weights:
        with role(_WEIGHT, source.weights, "dataset", "weights") as column:
            positions = np.flatnonzero(amounts(reader, column, "weight"))
            if not len(positions):
                raise SettingError(f"every weight in {column.name!r} is 0")
        reader = replace(reader, table=raw.take(positions))
    with_codes = replace(reader, missing=(*reader.missing, *(source.target.missing or ())))
    if source.target.time:
        with role("the follow-up time", source.target.time, "dataset", "target", "time") as time:
            follow_up = amounts(with_codes, time, "time")
    with role("the target", source.target.column, "dataset", "target") as column:
        if source.target.time:
            codes = training.event_codes if training else None
            target = read_time_to_event(with_codes, column, follow_up, source.target, codes)
        elif training:
            target = read_target_as_in(training, with_codes, column)
        else:
            target = read_target(with_codes, column, source.target)
    positions = positions[target.is_known]
    if not len(positions):
        raise InputError(
            f"{raw.source}: no row has a {column.name!r}; to label rows, use `predict`"
        )
    if left_out := len(raw.lines) - len(positions):
        needed = " or no ".join(map(repr, columns))
        log.warning("%s: left out %s with no %s", raw.source, counted(left_out, "row"), needed)
    reader = replace(reader, table=raw.take(positions))

    if source.weights:
        weights = amounts(reader, column := reader.find(source.weights), "weight")
        _refuse_gaps(reader, column, np.isnan(weights), "weight")
    if order:
        with role(ORDER, order, "cv", "order") as column:
            feature = _feature_named(order, source.features or {})
            times, timeline = _read_times(reader, column, feature)
    if group:
        with role("the group", group, "cv", "group") as column:
            written_groups = reader.levels(column)
            groups, has_none = written_groups.codes.astype(int), written_groups.isna()
            if not source.has_reviewed(group):
                _refuse_gaps(reader, column, has_none, "group")
            groups[has_none] = len(written_groups.categories) + np.arange(has_none.sum())
    if fold_column:
        with role("the fold", fold_column, "cv", "fold_column") as column:
            folds = _read_folds(reader, column, groups)
    fields = {
        "outcomes": Outcomes(
            target.y, groups, times, weights, target.follow_up, target.is_censored
        ),
        "task": target.task,
        "cuts": target.cuts,
        "event_codes": target.event_codes,
        "written_groups": written_groups,
        "timeline": timeline,
        "folds": folds,
        "lines": reader.table.lines,
        "positions": positions,
        "rows_left_out": left_out,
    }
    return reader, columns, fields


def _feature_named(name: str, features: Mapping[str, Feature]) -> Feature | None:
    (index,) = match_all([name], list(features))
    return None if index is None else list(features.values())[index]


def _read_folds(reader: CellReader, column: RawColumn, groups: Ints | None) -> Ints:
    """Return each row's fold, numbered from 0.

    As in scikit-learn's PredefinedSplit, rows of fold -1 are only ever used for training.
    """
    folds = reader.levels(column)
    _refuse_gaps(reader, column, folds.isna(), "fold")
    if _TRAINING_SET & set(folds.categories.str.casefold()):
        raise SettingError(
            f"{column.name!r} separates training rows from test rows, and as folds each would be "
            "used to test the other; move the test rows to a file of their own, and name it in "
            "`dataset.test`"
        )
    tested = folds.remove_categories(folds.categories.intersection([str(NEVER_TESTED)]))
    if len(tested.categories) < 2:
        raise SettingError(f"{column.name!r} has fewer than two folds; for one, use `dataset.test`")
    codes = tested.codes.astype(int)
    if groups is not None:
        is_in_other_fold = codes != pd.Series(codes).groupby(groups).transform("first").to_numpy()
        if is_in_other_fold.any():
            problem = "this row's group is also in another fold; move it, or drop `cv.group`"
            raise reader.row_error(column, is_in_other_fold, problem)
    return codes


def _read_times(
    reader: CellReader, column: RawColumn, feature: Feature | None
) -> tuple[Ints, Timeline]:
    """Return each row's rank in time, and the `Timeline` that describes the column.

    Equal times share a rank. `feature` is the column's type, if the spec lists it as a feature.
    """
    with reader.locating(column):
        timeline = Timeline(column.name, _type_of_times(reader, column, feature), last=np.nan)
    values = times_of(reader, timeline)
    _refuse_gaps(reader, column, np.isnan(values), "time")
    return _ranks(values), replace(timeline, last=float(values.max()))


def _type_of_times(reader: CellReader, column: RawColumn, feature: Feature | None) -> Feature:
    if column.values.dtype.kind == "M":
        return feature if isinstance(feature, Date) else Date()
    _refuse_gaps(reader, column, reader.levels(column).isna(), "time")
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


def _refuse_gaps(reader: CellReader, column: RawColumn, has_none: Bools, role: str) -> None:
    if has_none.any():
        raise reader.row_error(column, has_none, f"this row has no {role}; give every row one")


def read_subgroups(
    reader: CellReader, names: Sequence[str], training: Dataset, training_reader: CellReader
) -> dict[str, pd.Categorical]:
    """Return each row's level in each of the named columns.

    `reader` holds the rows to label, which are the training file's or a test file's.
    `training_reader` always holds the training file's. A test file's levels begin with the training
    file's, so that equal levels get equal names.
    """
    subgroups = {}
    features = dict(zip(training.schema().names, training.schema().features, strict=True))
    for name in names:
        column = reader.find(name)
        feature = _feature_named(name, features) or _type_if_measured(training_reader, name)
        if isinstance(feature, Numeric | Fuzzy):
            training_values = training_reader.numbers(training_reader.find(name), feature.missing)
            levels = _levels_of_numbers(reader.numbers(column, feature.missing), training_values)
        else:
            levels = reader.levels(column, feature.missing if feature else ())
        if levels.isna().any():
            names_so_far = dict.fromkeys([*levels.categories, MISSING_LEVEL])
            levels = levels.set_categories(list(names_so_far)).fillna(MISSING_LEVEL)
        if name in training.subgroups:
            levels = _named_as(levels, training.subgroups[name].categories.tolist())
        elif isinstance(feature, Discrete):
            levels = _named_as(levels, feature.levels)
        if (count := len(levels.remove_unused_categories().categories)) > _MOST_LEVELS:
            raise SettingError(
                f"{name!r} has {count:,} different values in {reader.table.source}, and a subgroup "
                f"column may have {_MOST_LEVELS}; add a column of broader levels to the file"
            )
        subgroups[name] = levels
    return subgroups


def _type_if_measured(reader: CellReader, name: str) -> Feature | None:
    """Return a numeric type for a column that is not a feature, if it holds measurements.

    Consecutive numbers from 0 or 1 are taken for codes, such as those of sites, and give None.
    """
    column = reader.find(name)
    (guess,) = guess_types([column], reader.missing).values()
    if not isinstance(guess.feature, Numeric):
        return None
    distinct = np.unique(known(reader.numbers(column, guess.feature.missing)))
    are_codes = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    return None if are_codes else guess.feature


def _levels_of_numbers(values: Floats, training: Floats) -> pd.Categorical:
    """Make each number a level, or cut at the training rows' quartiles if they have many values."""
    if len(np.unique(known(training))) <= _MOST_NUMBERS_AS_LEVELS:
        levels = pd.Categorical(values)
        return levels.rename_categories(list(map(as_text, levels.categories)))
    cuts = np.unique(np.nanquantile(training, [0.25, 0.5, 0.75], method="lower"))
    ends = list(map(as_text, cuts))
    between = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
    names = [f"up to {ends[0]}", *between, f"over {ends[-1]}"]
    return pd.cut(values, [-np.inf, *cuts, np.inf], labels=names, ordered=False)


def _named_as(levels: pd.Categorical, names: Sequence[str]) -> pd.Categorical:
    """Respell each level as its match among `names`. Levels with no match come last."""
    current_names = levels.categories.tolist()
    spelt = [
        level if index is None else names[index]
        for level, index in zip(current_names, match_levels(current_names, names), strict=True)
    ]
    categories = pd.Index(dict.fromkeys([*names, *spelt]), dtype=object)
    return pd.Categorical.from_codes(categories.get_indexer(spelt)[levels.codes], categories)

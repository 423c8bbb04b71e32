"""Read what a row has beside its features: its target, weight, group, time and fold."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import InputError, SettingError, counted, under
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.ingest.source import Source
from dsnn_bench.ingest.target import amounts, read_target, read_target_as_in
from dsnn_bench.ingest.time_to_event import read_time_to_event
from dsnn_bench.ingest.times import read_times
from dsnn_bench.table.dataset import NEVER_TESTED, Dataset
from dsnn_bench.table.features import (
    feature_named,
)
from dsnn_bench.tasks.outcomes import Outcomes

log = logging.getLogger(__name__)

ORDER = "the order"
"""A column with this role may also be a feature, because a row's time is known in advance."""

OF_THE_TARGET = ("the target", "the follow-up time")
_WEIGHT = "the weight"
_TRAINING_SET = {"train", "training"}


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
        reader.refuse_gaps(column, np.isnan(weights), "weight")
    if order:
        with role(ORDER, order, "cv", "order") as column:
            feature = feature_named(order, source.features or {})
            times, timeline = read_times(reader, column, feature)
    if group:
        with role("the group", group, "cv", "group") as column:
            written_groups = reader.levels(column)
            groups, has_none = written_groups.codes.astype(int), written_groups.isna()
            if not source.has_reviewed(group):
                reader.refuse_gaps(column, has_none, "group")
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


def _read_folds(reader: CellReader, column: RawColumn, groups: Ints | None) -> Ints:
    """Return each row's fold, numbered from 0.

    As in scikit-learn's PredefinedSplit, rows of fold -1 are only ever used for training.
    """
    folds = reader.levels(column)
    reader.refuse_gaps(column, folds.isna(), "fold")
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

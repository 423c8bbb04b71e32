"""Give a file's columns the roles and types that a spec declares."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Bools, Ints
from dsnn_bench.core.errors import SettingError, counted, listing, under
from dsnn_bench.core.levels import match_all
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.copies import joined_with_duplicates
from dsnn_bench.ingest.design_columns import read_folds, read_groups, read_times
from dsnn_bench.ingest.inference import DATES, FREE_TEXT, guess_types
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.second_header import refuse_second_header
from dsnn_bench.ingest.source import Source
from dsnn_bench.ingest.target import read_target
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Date, Feature
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.regression import Regression

log = logging.getLogger(__name__)

_ORDER = "the order"
"""A column with this role may also be a feature, because a row's time is known in advance."""


def load_dataset(
    source: Source,
    raw: RawTable,
    group: str | None = None,
    order: str | None = None,
    fold_column: str | None = None,
) -> Dataset:
    """Read the target, the columns that decide the splits, and the features of a raw table.

    `group`, `order` and `fold_column` are the column names that the spec gives under `cv`.
    """
    if raw.may_lack_columns:
        source = _without_withheld(source, raw)
    reader = CellReader(raw, source.missing, source.decimal)
    with under("dataset", "target"):
        column = reader.find(source.target.column)
        refuse_second_header(reader, column)
        target = read_target(reader, column, source.target)
    reader, positions = with_target(reader, column, target.is_known)

    roles = {reader.find(source.target.column): "the target"}
    with under("dataset", "ignore"):
        roles = dict.fromkeys(reader.find_all(source.ignore), "ignored") | roles
    design = _read_design(reader, roles, source, group, order, fold_column)

    with under("dataset", "features"):
        typed = _typed(reader, roles, source)
        if not typed:
            raise SettingError(
                f"{raw.source} has no column left to learn from; list at least one here"
            )
        values, features, values_by_column = {}, {}, {}
        for name, (column, feature) in typed.items():
            with under(name):
                if isinstance(feature, Date):
                    values[name], feature = reader.dates(column, feature)
                else:
                    values[name] = values_by_column[column] = reader.read(
                        column, feature, learning=True
                    )
            features[name] = feature
    used = [column for column, _ in typed.values()]
    unused = [column for column in reader.table.columns if column not in used]
    if isinstance(target.task, Regression):  # A test file's target must be read in the same way.
        values_by_column[reader.find(source.target.column)] = target.y
    return Dataset(
        frame=pd.DataFrame(values, copy=False),
        features=features,
        ignored=tuple(other.name for other in unused if roles.get(other, "ignored") == "ignored"),
        outcomes=Outcomes(target.y, design.pop("groups", None), design.pop("times", None)),
        task=target.task,
        cuts=target.cuts,
        lines=reader.table.lines,
        positions=positions,
        sha256=raw.sha256,
        conventions=reader.conventions(values_by_column),
        **design,
    )


def with_duplicates_grouped(dataset: Dataset) -> Dataset:
    groups = joined_with_duplicates(dataset, dataset.outcomes.groups)
    return replace(dataset, outcomes=replace(dataset.outcomes, groups=groups))


def _without_withheld(source: Source, raw: RawTable) -> Source:
    """Remove from `features` and `ignore` the names that the table lacks.

    OpenML holds back the columns that it marks as ignored, or as the rows' identifier.
    """
    features = source.features or {}
    listed = [*features, *source.ignore]
    indices = match_all(listed, raw.names)
    absent = [name for name, index in zip(listed, indices, strict=True) if index is None]
    # If features are declared, an absent name under `ignore` needs no warning. Were it misspelt,
    # the column that it meant would be unlisted, and so refused.
    to_report = [name for name in absent if name in features or not features]
    if to_report:
        message = "%s: has no %s; OpenML withholds columns that it marks as ignored or as a row id"
        log.warning(message, raw.source, listing(map(repr, to_report)))
    kept = {name: feature for name, feature in features.items() if name not in absent}
    ignore = tuple(name for name in source.ignore if name not in absent)
    return source.model_copy(update={"features": source.features and kept, "ignore": ignore})


def with_target(reader: CellReader, target: RawColumn, known: Bools) -> tuple[CellReader, Ints]:
    """Return a reader of only the rows that have a target, and the positions of those rows."""
    positions = np.flatnonzero(known)
    raw = reader.table
    if known.all():
        return reader, positions
    left_out = counted(int((~known).sum()), "row")
    log.warning("%s: left out %s with no %r", raw.source, left_out, target.name)
    return replace(reader, table=raw.take(positions)), positions


def _read_design(
    reader: CellReader,
    roles: dict[RawColumn, str],
    source: Source,
    group: str | None,
    order: str | None,
    fold_column: str | None,
) -> dict[str, Any]:
    """Return the fields of `Dataset` that splitting needs, and add their columns to `roles`."""

    def claim(name: str, role: str) -> RawColumn:
        column = reader.find(name)
        if roles.get(column) == "the target":
            raise SettingError(f"{name!r} is the target; name another column")
        roles[column] = role
        return column

    design: dict[str, Any] = {}
    if order:
        with under("cv", "order"):
            features = source.features or {}
            (index,) = match_all([order], list(features))
            feature = None if index is None else list(features.values())[index]
            design["times"], design["timeline"] = read_times(reader, claim(order, _ORDER), feature)
    if group:
        with under("cv", "group"):
            groups = read_groups(reader, claim(group, "the group"))
        design |= {"groups": groups.codes.astype(int), "written_groups": groups}
    if fold_column:
        with under("cv", "fold_column"):
            column = claim(fold_column, "the fold")
            design["folds"] = read_folds(reader, column, design.get("groups"))
    return design


Typed = dict[str, tuple[RawColumn, Feature]]


def _typed(reader: CellReader, roles: dict[RawColumn, str], source: Source) -> Typed:
    """Return the raw column and the type of each feature, by name.

    The declared features come in the spec's order, so that the file's order changes no result.
    """
    features = source.features or {}
    roles = dict(roles)
    typed = {}
    for name, feature in features.items():
        with under(name):
            column = reader.find(name)
            if roles.get(column, _ORDER) != _ORDER:
                raise SettingError(f"this column is already {roles[column]}; keep one of the two")
        typed[name] = (column, feature)
        roles[column] = f"listed as {name!r}"
    unlisted = [column for column in reader.table.columns if column not in roles]
    if source.infer_rest or source.features is None:
        return typed | _inferred(reader, unlisted, with_dates_and_texts=bool(source.infer_rest))
    if unlisted:
        raise SettingError(
            f"{reader.table.source} also has {listing(repr(column.name) for column in unlisted)}; "
            "give each a type here, or list it under `ignore`, or set `infer_rest: true`"
        )
    return typed


def _inferred(reader: CellReader, columns: list[RawColumn], *, with_dates_and_texts: bool) -> Typed:
    """Guess the types of these columns, and warn of each one that is left out.

    They are returned in the order of their names, so that the file's order changes no result.
    """
    guesses = guess_types(columns, reader.missing, with_dates_and_texts=with_dates_and_texts)
    typed = {}
    for column in sorted(columns, key=lambda column: (column.name.casefold(), column.name)):
        guess = guesses[column.name]
        where = f"{reader.table.source}, column {column.name!r}"
        if guess.feature is None:
            log.warning("%s: left out (%s); %s", where, guess.note, _how_to_use(guess.note))
            continue
        if column.doubt:
            log.warning("%s: %s", where, column.doubt)
        if guess.feature.missing:
            log.warning("%s: read %s as missing", where, listing(map(repr, guess.feature.missing)))
        typed[column.name] = (column, guess.feature)
    return typed


def _how_to_use(note: str) -> str:
    for start, name in {DATES: "date", FREE_TEXT: "text"}.items():
        if note.startswith(start):
            return f"to use it, list it in `features` as `{name}`, and set `infer_rest: true`"
    return "list it in `features` to use it"

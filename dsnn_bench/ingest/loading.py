"""Give a file's columns their roles and types: a training file's, a test file's or new rows'."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError, SettingError, listing, under
from dsnn_bench.core.levels import match_all
from dsnn_bench.ingest.cells import CellReader, has_clock_times
from dsnn_bench.ingest.findings.duplicates import codes_of, joined_with_duplicates
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.further_rows import differences, other_numbers, shared_people
from dsnn_bench.ingest.findings.misread import doubtful_labels, label_keys
from dsnn_bench.ingest.identifiers import surely_names_people
from dsnn_bench.ingest.inference import guess_types
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.roles import OF_THE_TARGET, ORDER, read_roles
from dsnn_bench.ingest.source import Source
from dsnn_bench.ingest.subgroups import read_subgroups
from dsnn_bench.table.dataset import Dataset, Extent, Profile
from dsnn_bench.table.features import Circular, Date, Feature
from dsnn_bench.table.schema import Schema
from dsnn_bench.tasks.regression import Regression

log = logging.getLogger(__name__)

Typed = dict[str, tuple[RawColumn, Feature]]


def load_dataset(
    source: Source,
    raw: RawTable,
    group: str | None = None,
    order: str | None = None,
    fold_column: str | None = None,
    subgroups: Sequence[str] = (),
) -> Dataset:
    """Read the roles, the features and the subgroups of a training file's rows.

    `group`, `order` and `fold_column` are the column names that the spec gives under `cv`.
    """
    if raw.may_lack_columns:
        source = _without_withheld(source, raw)
    reader = CellReader(raw, source.missing, source.decimal)
    reader, roles, fields = read_roles(reader, source, group, order, fold_column)
    with under("dataset", "ignore"):
        ignored = {column.name: "ignored" for column in reader.find_all(source.ignore)}
    with under("dataset", "features"):
        typed = _typed(reader, ignored | roles, source)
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
                    values[name] = reader.read(column, feature, learning=True)
                    values_by_column[column] = values[name]
            features[name] = feature
    used = {*roles, *(column.name for column, _ in typed.values())}
    if isinstance(fields["task"], Regression):  # A test file's target must be read alike.
        values_by_column[reader.find(source.target.column)] = fields["outcomes"].y
    for name in filter(None, [source.weights, source.target.time]):
        values_by_column[reader.find(name)] = reader.numbers(reader.find(name))
    dataset = Dataset(
        frame=pd.DataFrame(values, copy=False),
        features=features,
        ignored=tuple(name for name in raw.names if name not in used),
        conventions=reader.conventions(values_by_column),
        sha256=raw.sha256 or raw.content_hash(),
        **fields,
    )
    if not subgroups:
        return dataset
    with under("subgroups"):
        columns = reader.find_all(subgroups)
        if any(roles.get(column.name) in OF_THE_TARGET for column in columns):
            raise SettingError("the target cannot be a subgroup; name a feature or another column")
        if len(set(columns)) < len(columns):
            raise SettingError("a column is listed twice")
        return replace(dataset, subgroups=read_subgroups(reader, subgroups, dataset, reader))


def with_groups_joined(
    dataset: Dataset, lookalikes: bool | None, duplicates: bool | None
) -> Dataset:
    """Join the groups whose labels look alike, and those that have rows with equal features."""
    groups, written = dataset.outcomes.groups, dataset.written_groups
    if lookalikes and written is not None and groups is not None:
        keys = codes_of(np.array(label_keys(written.categories.tolist()), dtype=object))
        groups = codes_of(np.where(written.isna(), groups, keys[written.codes]))
    if duplicates:
        groups = joined_with_duplicates(dataset, groups)
    if groups is dataset.outcomes.groups:
        return dataset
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


def _typed(reader: CellReader, roles: dict[str, str], source: Source) -> Typed:
    """Return the raw column and the type of each feature, by name.

    The declared features come in the spec's order, so that the file's order changes no result.
    """
    roles = dict(roles)
    typed = {}
    for name, feature in (source.features or {}).items():
        with under(name):
            column = reader.find(name)
            role = roles.get(column.name)
            if role not in (None, ORDER):
                raise SettingError(f"this column is already {role}; keep one of the two")
        if isinstance(feature, Date) and has_clock_times(column):
            feature = Circular(period=24, weight=feature.weight, missing=feature.missing)
        typed[name] = (column, feature)
        roles[column.name] = f"listed as {name!r}"
    unlisted = [column for column in reader.table.columns if column.name not in roles]
    if source.infer_rest or source.features is None:
        return typed | _inferred(reader, unlisted)
    if unlisted:
        raise SettingError(
            f"{reader.table.source} also has {listing(repr(column.name) for column in unlisted)}; "
            "give each a type here, or list it under `ignore`, or set `infer_rest: true`"
        )
    return typed


def _inferred(reader: CellReader, columns: list[RawColumn]) -> Typed:
    """Guess the types of these columns, and warn of each one that is left out.

    They are returned in the order of their names, so that the file's order changes no result.
    """
    guesses = guess_types(columns, reader.missing)
    typed = {}
    for column in sorted(columns, key=lambda column: (column.name.casefold(), column.name)):
        guess = guesses[column.name]
        where = f"{reader.table.source}, column {column.name!r}"
        if guess.feature is None:
            log.warning("%s: left out (%s); list it in `features` to use it", where, guess.note)
            continue
        if column.doubt:
            log.warning("%s: %s", where, column.doubt)
        if guess.feature.missing:
            log.warning("%s: read %s as missing", where, listing(map(repr, guess.feature.missing)))
        typed[column.name] = (column, guess.feature)
    return typed


def read_further_rows(
    reader: CellReader, schema: Schema, profile: Profile | None
) -> tuple[pd.DataFrame, list[Finding]]:
    """Read the features of a test file or of rows to predict.

    Also return the findings on how they differ from the training rows.
    """
    features = dict(zip(schema.names, schema.features, strict=True))
    columns = reader.find_all(schema.names)
    values = {}
    for (name, feature), column in zip(features.items(), columns, strict=True):
        values[name] = reader.read(column.as_needed_by(feature), feature, learning=False)
    rows = pd.DataFrame(values)
    return rows, list(differences(reader, rows, features, profile))


def load_test_set(
    source: Source,
    raw: RawTable,
    training: Dataset,
    group: str | None,
    training_raw: RawTable,
) -> tuple[Dataset, list[Finding]]:
    """Read a test file as the training file was read, and return it with its findings."""
    if raw.sha256 == training.sha256:
        raise InputError(
            f"{raw.source}: the test file is the training file itself; name another file in "
            "`dataset.test`, or drop that key"
        )
    reader = CellReader(raw, source.missing, source.decimal, training.conventions)
    reader, _, fields = read_roles(reader, source, group, training=training)
    if training.timeline and raw.has_column(training.timeline.column):
        fields["timeline"] = training.timeline
    frame, findings = read_further_rows(reader, training.schema(), training.profile())
    trained_on = replace(reader, table=training_raw.take(training.positions))
    if training.subgroups:
        fields["subgroups"] = read_subgroups(reader, list(training.subgroups), training, trained_on)
    test_set = replace(
        training, frame=frame, settled=training.schema(), sha256=raw.sha256, **fields
    )
    if isinstance(training.task, Regression):
        target = reader.find(source.target.column).name
        findings += other_numbers(reader, target, test_set.y, Extent.of(training.y))
    if group:
        findings += doubtful_labels(test_set.written_groups, group, "group")
    for name in filter(surely_names_people, training.ignored):
        if raw.has_column(name):
            findings += shared_people(name, reader, trained_on)
    return test_set, [
        replace(finding, problem=f"in the test file, {finding.problem}") for finding in findings
    ]

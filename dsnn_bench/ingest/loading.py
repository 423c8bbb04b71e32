"""Give a file's columns the roles and types that a spec declares."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import InputError, SettingError, listing, under
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.inference import guess_type
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.source import Source
from dsnn_bench.ingest.target import read_classes
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Feature

log = logging.getLogger(__name__)


def load_dataset(source: Source, raw: RawTable, group: str | None = None) -> Dataset:
    reader = CellReader(raw, source.missing, source.decimal)
    with under("dataset", "target"):
        target = reader.find(source.target.column)
        classes = read_classes(reader, target, source.target.bins)
    if unlabelled := int(classes.isna().sum()):
        log.warning("%s: left out %d rows with no %r", raw.source, unlabelled, target.name)
    if len(classes.categories) < 2:
        raise InputError(
            f"{raw.source}, column {target.name!r}: only one class or none "
            f"({listing(classes.categories)}); a comparison needs at least two"
        )
    if unlabelled:
        rows = np.flatnonzero(classes.notna())
        raw = raw.take(rows)
        reader, classes = replace(reader, table=raw), classes[rows]

    roles = {reader.find(source.target.column): "the target"}
    with under("dataset", "ignore"):
        roles = dict.fromkeys(reader.find_all(source.ignore), "ignored") | roles
    groups = None
    if group:
        with under("cv", "group"):
            column = reader.find(group)
        groups, roles[column] = _read_groups(reader, column), "the group"

    with under("dataset", "features"):
        typed = (
            _inferred(reader, roles)
            if source.features is None
            else _declared(reader, roles, source)
        )
        if not typed:
            raise SettingError(f"{raw.source} has no column left to learn from")
        values = {}
        for name, (column, feature) in typed.items():
            with under(name):
                values[name] = reader.read(column, feature, learning=True)
    features = {name: feature for name, (_, feature) in typed.items()}
    used = [column for column, _ in typed.values()]
    ignored = tuple(
        c.name for c in raw.columns if roles.get(c, "ignored") == "ignored" and c not in used
    )
    y, names = classes.codes.astype(int), tuple(classes.categories)
    return Dataset(
        pd.DataFrame(values),
        features,
        ignored,
        y,
        names,
        groups,
        raw.lines,
        raw.sha256,
        reader.has_decimal_commas,
    )


Typed = dict[str, tuple[RawColumn, Feature]]


def _declared(reader: CellReader, roles: dict[RawColumn, str], source: Source) -> Typed:
    """In the spec's order, so that the file's order changes no number."""
    features, roles, typed = source.features or {}, dict(roles), {}
    for name, feature in features.items():
        with under(name):
            column = reader.find(name)
            if column in roles:
                raise SettingError(f"this column is already {roles[column]}; keep one of the two")
        typed[name], roles[column] = (column, feature), f"listed as {name!r}"
    if unlisted := [column.name for column in reader.table.columns if column not in roles]:
        raise SettingError(
            f"{reader.table.source} also has {listing(map(repr, unlisted))}; "
            "give each a type here, or list it under `ignore`"
        )
    return typed


def _inferred(reader: CellReader, roles: dict[RawColumn, str]) -> Typed:
    typed = {}
    for index, column in enumerate(reader.table.columns):
        if column in roles:
            continue
        guess = guess_type(column, reader.missing, is_first=index == 0)
        where = f"{reader.table.source}, column {column.name!r}"
        if guess.feature is None:
            log.warning("%s: left out (%s); list `features` to use it", where, guess.note)
            continue
        if guess.feature.missing:
            log.warning("%s: read %s as missing", where, listing(map(repr, guess.feature.missing)))
        typed[column.name] = (column, guess.feature)
    return typed


def _read_groups(reader: CellReader, column: RawColumn) -> Ints:
    groups = reader.levels(column)
    if groups.isna().any():
        line = reader.table.lines[groups.isna().argmax()]
        raise InputError(
            f"{reader.table.source}, line {line}, column {column.name!r}: "
            "this row has no group; give every row one"
        )
    return groups.codes.astype(int)

"""Read further rows with what a training file settled: its types, levels, marks and classes."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.core.levels import loosely, match_all, match_levels
from dsnn_bench.ingest.cells import CellReader, has_percent_signs
from dsnn_bench.ingest.design_columns import read_groups
from dsnn_bench.ingest.loading import with_target
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.source import Source
from dsnn_bench.ingest.target import TargetValues, class_levels, classes_by_cuts, target_numbers
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import UNSEEN, Nominal
from dsnn_bench.table.schema import Schema
from dsnn_bench.table.table import known
from dsnn_bench.tasks.regression import Regression

log = logging.getLogger(__name__)


def read_features(reader: CellReader, schema: Schema) -> pd.DataFrame:
    columns = {}
    for name, feature, column in zip(
        schema.names, schema.features, reader.find_all(schema.names), strict=True
    ):
        columns[name] = values = reader.read(column, feature, learning=False)
        where = f"{reader.table.source}, column {name!r}"
        in_percent = reader.training.in_percent.get(loosely(name))
        if in_percent not in (None, has_percent_signs(column)) and pd.notna(values).any():
            whose = "the training file's" if in_percent else "these"
            message = "%s: only %s numbers have a percent sign; 85%% is read as 85, and not 0.85"
            log.warning(message, where, whose)
        if isinstance(feature, Nominal) and isinstance(values, pd.Categorical):
            levels = values.categories
            if len(unseen := levels[feature.codes(levels.tolist()) == UNSEEN]):
                log.warning("%s: training never saw %s", where, listing(map(repr, unseen)))
    return pd.DataFrame(columns)


def load_test_set(source: Source, raw: RawTable, training: Dataset, group: str | None) -> Dataset:
    if raw.sha256 == training.sha256:
        raise InputError(f"{raw.source}: the test file is the training file itself")
    reader = CellReader(raw, source.missing, source.decimal, training.conventions)
    target = reader.find(source.target.column)
    values = _target_as_in(training, reader, target)
    reader, positions = with_target(reader, target, values.is_known)
    if not len(positions):
        raise InputError(
            f"{raw.source}: no row has a {target.name!r}; to label rows, use `predict`"
        )
    groups = read_groups(reader, reader.find(group)) if group else None
    schema = training.schema()
    return replace(
        training,
        frame=read_features(reader, schema),
        settled=schema,
        y=values.y,
        lines=reader.table.lines,
        positions=positions,
        sha256=raw.sha256,
        groups=None if groups is None else groups.codes.astype(int),
        group_names=() if groups is None else tuple(groups.categories),
        times=None,
        folds=None,
    )


def _target_as_in(training: Dataset, reader: CellReader, column: RawColumn) -> TargetValues:
    if isinstance(training.task, Regression):
        numbers = target_numbers(reader, column)
        return TargetValues(training.task, known(numbers), ~np.isnan(numbers))
    codes = _known_classes(reader, column, training)
    return TargetValues(training.task, codes[codes >= 0], codes >= 0)


def _known_classes(reader: CellReader, column: RawColumn, training: Dataset) -> Ints:
    """Indices among the training file's classes, and -1 for a row with no target."""
    if training.cuts:
        return classes_by_cuts(target_numbers(reader, column), training.cuts).codes.astype(int)
    levels, classes = class_levels(reader, column), training.task.classes
    indices = match_levels(levels.categories.tolist(), classes)
    if None in indices:
        stranger = levels.categories[indices.index(None)]
        (undotted,) = match_all([stranger.rstrip(".")], classes)
        remedy = (
            "spell it as that file does, or add it to `missing` to leave its rows out"
            if undotted is None
            else "remove the full stop from the classes in this file"
        )
        problem = f"{stranger!r} is not a class of the training file ({listing(classes)})"
        raise reader.row_error(column, int((levels == stranger).argmax()), f"{problem}; {remedy}")
    return np.array([*indices, -1])[levels.codes]

"""Read further rows with what a training file settled: its types, levels, marks and classes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.core.levels import loosely, match_all, match_levels
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.design_columns import read_groups
from dsnn_bench.ingest.findings.design import doubtful_labels
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.further_rows import differences, other_numbers
from dsnn_bench.ingest.loading import with_target
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.source import Source
from dsnn_bench.ingest.target import TargetValues, class_levels, classes_by_cuts, target_numbers
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.profile import Extent, Profile
from dsnn_bench.table.schema import Schema
from dsnn_bench.table.table import known
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.regression import Regression


def read_further_rows(
    reader: CellReader, schema: Schema, profile: Profile | None
) -> tuple[pd.DataFrame, list[Finding]]:
    """Read the features of a test file or of rows to predict.

    Also return the findings on how they differ from the training rows.
    """
    features = dict(zip(schema.names, schema.features, strict=True))
    columns = zip(features.items(), reader.find_all(schema.names), strict=True)
    rows = pd.DataFrame(
        {name: reader.read(column, feature, learning=False) for (name, feature), column in columns}
    )
    return rows, list(differences(reader, rows, features, profile))


def load_test_set(
    source: Source, raw: RawTable, training: Dataset, group: str | None
) -> tuple[Dataset, list[Finding]]:
    """Read a test file as the training file was read, and return it with its findings."""
    if raw.sha256 == training.sha256:
        raise InputError(
            f"{raw.source}: the test file is the training file itself; name another file in "
            "`dataset.test`, or drop that key"
        )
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
    frame, findings = read_further_rows(reader, schema, training.profile())
    if isinstance(training.task, Regression):
        findings += other_numbers(reader, target.name, values.y, Extent.of(training.y))
    if group and groups is not None:
        findings += doubtful_labels(groups, group, "group")
    has_times = training.timeline and match_all([training.timeline.column], raw.names) != [None]
    reviewed = set(map(loosely, source.reviewed))
    findings = [
        replace(finding, problem=f"in the test file, {finding.problem}")
        for finding in findings
        if loosely(finding.column or "") not in reviewed
    ]
    test_set = replace(
        training,
        frame=frame,
        settled=schema,
        outcomes=Outcomes(values.y, None if groups is None else groups.codes.astype(int)),
        lines=reader.table.lines,
        positions=positions,
        sha256=raw.sha256,
        written_groups=groups,
        timeline=training.timeline if has_times else None,
        folds=None,
    )
    return test_set, findings


def _target_as_in(training: Dataset, reader: CellReader, column: RawColumn) -> TargetValues:
    if isinstance(training.task, Regression):
        numbers = target_numbers(reader, column)
        return TargetValues(training.task, known(numbers), ~np.isnan(numbers))
    codes = _known_classes(reader, column, training)
    return TargetValues(training.task, codes[codes >= 0], codes >= 0)


def _known_classes(reader: CellReader, column: RawColumn, training: Dataset) -> Ints:
    """Return each row's index among the training file's classes, or -1 if it has no target."""
    if training.cuts:
        return classes_by_cuts(target_numbers(reader, column), training.cuts).codes.astype(int)
    levels, classes = class_levels(reader, column), training.task.classes
    indices = match_levels(levels.categories.tolist(), classes)
    if None in indices:
        unknown_class = levels.categories[indices.index(None)]
        (undotted,) = match_all([unknown_class.rstrip(".")], classes)
        remedy = (
            "spell it as that file does, or add it to `missing` to leave its rows out"
            if undotted is None
            else "remove the full stop from the classes in this file"
        )
        problem = f"{unknown_class!r} is not a class of the training file ({listing(classes)})"
        raise reader.row_error(
            column, int((levels == unknown_class).argmax()), f"{problem}; {remedy}"
        )
    return np.array([*indices, -1])[levels.codes]

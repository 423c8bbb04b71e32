"""Read further rows with what a training file settled: its types, levels, marks and classes."""

from dataclasses import replace

import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.levels import loosely, match_all
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.further_rows import differences, other_numbers
from dsnn_bench.ingest.findings.spelling import doubtful_labels
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.ingest.roles import read_roles, read_subgroups
from dsnn_bench.ingest.source import Source
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.profile import Extent, Profile
from dsnn_bench.table.schema import Schema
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
    if training.timeline and match_all([training.timeline.column], raw.names) != [None]:
        fields["timeline"] = training.timeline
    frame, findings = read_further_rows(reader, training.schema(), training.profile())
    if training.subgroups:
        trained_on = replace(reader, table=training_raw.take(training.positions))
        fields["subgroups"] = read_subgroups(reader, list(training.subgroups), training, trained_on)
    test_set = replace(
        training, frame=frame, settled=training.schema(), sha256=raw.sha256, **fields
    )
    if isinstance(training.task, Regression):
        target = reader.find(source.target.column).name
        findings += other_numbers(reader, target, test_set.y, Extent.of(training.y))
    if group:
        findings += doubtful_labels(test_set.written_groups, group, "group")
    reviewed = set(map(loosely, source.reviewed))
    findings = [
        replace(finding, problem=f"in the test file, {finding.problem}")
        for finding in findings
        if loosely(finding.column or "") not in reviewed
    ]
    return test_set, findings

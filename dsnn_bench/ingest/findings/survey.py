"""Run every check on a dataset, and collect the findings."""

from dataclasses import dataclass

from dsnn_bench.core.errors import under
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.duplicates import (
    duplicate_rows,
    duplicates_chain,
    joined,
    joined_with_duplicates,
    partners,
)
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.leakage import leaking_columns
from dsnn_bench.ingest.findings.missing_codes import codes_for_missing, doubtful_times
from dsnn_bench.ingest.findings.mistyped import dates_read_as_numbers, identifiers_as_features
from dsnn_bench.ingest.findings.spelling import doubtful_classes, doubtful_labels, lookalike_levels
from dsnn_bench.ingest.findings.subjects import Subjects, repeated_subjects
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.ingest.roles import times_of
from dsnn_bench.ingest.source import Source
from dsnn_bench.table.dataset import Dataset


@dataclass(frozen=True)
class Survey:
    """All findings about a dataset.

    `subjects` and `duplicates` are kept apart from the rest, because `init` applies their remedies.
    """

    subjects: list[Subjects]
    duplicates: list[Finding]
    of_columns: list[Finding]

    @property
    def findings(self) -> list[Finding]:
        return [*(column.finding for column in self.subjects), *self.duplicates, *self.of_columns]


def survey(
    source: Source,
    raw: RawTable,
    dataset: Dataset,
    group: str | None = None,
    fold: str | None = None,
) -> Survey:
    """Examine a dataset, and return its findings.

    Each check assumes that the remedies of the earlier ones were applied, so that one cause is
    reported once. `group` and `fold` name the columns of `cv.group` and `cv.fold_column`, if any.
    """
    reader = CellReader(raw.take(dataset.positions), source.missing, source.decimal)
    with under("dataset", "reviewed"):
        reviewed = reader.find_all(source.reviewed)

    def is_unreviewed(column: str | None) -> bool:
        return not reviewed or reader.find(column or "") not in reviewed

    # Rows that have the same code in `together` always stay on the same side of a split.
    together = dataset.outcomes.groups if dataset.folds is None else dataset.folds + 1
    subjects: list[Subjects] = []
    for candidate in repeated_subjects(reader, dataset, together):
        is_still_split = candidate.is_person and partners([candidate.groups], together).any()
        if is_unreviewed(candidate.column) and (not subjects or is_still_split):
            subjects.append(candidate)
            together = joined(candidate.groups, together)
    duplicates = duplicate_rows(dataset, together)
    if duplicates and not duplicates_chain(dataset, together):
        together = joined_with_duplicates(dataset, together)

    # A column that is reported as a subject or an identifier is not also reported as a leak.
    reported = {candidate.column for candidate in subjects}
    identifiers = [
        finding
        for finding in identifiers_as_features(reader, dataset)
        if finding.column not in reported
    ]
    reported |= {finding.column or "" for finding in identifiers}
    timeline = dataset.timeline
    of_columns = [
        *(doubtful_labels(dataset.written_groups, group, "group") if group else ()),
        *(doubtful_labels(reader.levels(reader.find(fold)), fold, "fold") if fold else ()),
        *(doubtful_times(times_of(reader, timeline), timeline) if timeline else ()),
        *identifiers,
        *(
            finding
            for finding in leaking_columns(dataset, together)
            if finding.column not in reported
        ),
        *doubtful_classes(dataset, source.target.column),
        *lookalike_levels(dataset),
        *dates_read_as_numbers(reader, dataset),
        *codes_for_missing(dataset, source.target.column),
    ]
    return Survey(
        subjects, duplicates, [finding for finding in of_columns if is_unreviewed(finding.column)]
    )

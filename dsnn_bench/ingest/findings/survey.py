"""Run every check on a dataset, and collect the findings."""

from typing import NamedTuple

from dsnn_bench.core.errors import under
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings import duplicates, misread
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.leakage import leaking_columns
from dsnn_bench.ingest.findings.missing_codes import codes_for_missing, doubtful_times
from dsnn_bench.ingest.findings.subjects import Subjects, repeated_subjects
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.ingest.roles import times_of
from dsnn_bench.ingest.source import Source
from dsnn_bench.table.dataset import Dataset


class Survey(NamedTuple):
    """All findings about a dataset, and again the two kinds whose remedies `init` applies."""

    findings: list[Finding]
    subjects: list[Subjects]
    duplicates: list[Finding]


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
        return not (reviewed and column) or reader.find(column) not in reviewed

    # Rows that have the same code in `together` always stay on the same side of a split.
    together = dataset.outcomes.groups if dataset.folds is None else dataset.folds + 1
    subjects: list[Subjects] = []
    for candidate in repeated_subjects(reader, dataset, together):
        is_still_split = duplicates.partners([candidate.groups], together).any()
        is_further_person = candidate.is_person and is_still_split
        if is_unreviewed(candidate.column) and (not subjects or is_further_person):
            subjects.append(candidate)
            together = duplicates.joined(candidate.groups, together)
    copies = duplicates.duplicate_rows(dataset, together)
    if copies and not duplicates.duplicates_chain(dataset, together):
        together = duplicates.joined_with_duplicates(dataset, together)

    findings = [*(subject.finding for subject in subjects), *copies]
    if group:
        findings += misread.doubtful_labels(dataset.written_groups, group, "group")
    if fold:
        findings += misread.doubtful_labels(reader.levels(reader.find(fold)), fold, "fold")
    if dataset.timeline:
        findings += doubtful_times(times_of(reader, dataset.timeline), dataset.timeline)
    # A column that is reported as a subject or an identifier is not also reported as a leak.
    reported: set[str | None] = {subject.column for subject in subjects}
    identifiers = misread.identifiers_as_features(reader, dataset)
    for finding in (*identifiers, *leaking_columns(dataset, together)):
        if finding.column not in reported:
            reported.add(finding.column)
            findings.append(finding)
    findings += misread.doubtful_classes(dataset, source.target.column)
    findings += misread.lookalike_levels(dataset)
    findings += misread.dates_read_as_numbers(reader, dataset)
    findings += codes_for_missing(dataset, source.target.column)
    unreviewed = [finding for finding in findings if is_unreviewed(finding.column)]
    return Survey(unreviewed, subjects, copies)

"""Run every check on a dataset, and collect the findings."""

from pathlib import Path

from dsnn_bench.core.errors import under
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings import duplicates, misread, missing_codes
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.follow_up import follow_up_as_features
from dsnn_bench.ingest.findings.leakage import leaking_columns
from dsnn_bench.ingest.findings.subjects import Subjects, repeated_subjects
from dsnn_bench.ingest.findings.weights import sampling_weights
from dsnn_bench.ingest.numbers import is_whole
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.ingest.source import Source
from dsnn_bench.ingest.target import target_numbers
from dsnn_bench.ingest.times import times_of
from dsnn_bench.table.dataset import Dataset


def survey(
    source: Source,
    raw: RawTable,
    dataset: Dataset,
    group: str | None = None,
    fold: str | None = None,
) -> list[Finding]:
    """Examine a dataset, and return its findings, also those that the spec has reviewed.

    Each check assumes that the remedies of the earlier ones were applied, so that one cause is
    reported once. `group` and `fold` name the columns of `cv.group` and `cv.fold_column`, if any.
    """
    reader = CellReader(raw.take(dataset.positions), source.missing, source.decimal)
    files = [Path(name).name for name in (raw.source, source.test) if name]
    with under("dataset", "reviewed"):
        reader.find_all([name for name in source.reviewed if name not in files])

    # Rows that have the same code in `together` always stay on the same side of a split.
    together = dataset.outcomes.groups if dataset.folds is None else dataset.folds + 1
    subjects: list[Subjects] = []
    findings, reviewed = [], []
    for candidate in repeated_subjects(reader, dataset, together):
        is_still_split = duplicates.partners([candidate.groups], together).any()
        is_further_person = candidate.is_person and is_still_split
        if source.has_reviewed(candidate.finding.column):
            findings.append(candidate.finding)
            reviewed.append(candidate)
        elif not subjects or is_further_person:
            subjects.append(candidate)
            # The user may ignore a warning, so later checks assume these groups only after a stop.
            if candidate.finding.stops:
                together = duplicates.joined(candidate.groups, together)
    copies = duplicates.duplicate_rows(dataset, together)
    if copies:
        chains = duplicates.duplicates_chain(dataset, together)
        together = duplicates.joined_with_duplicates(dataset, None if chains else together)
    # Otherwise, a column that is constant within each reviewed subject would be taken for a leak.
    for subject in reviewed[:1]:
        together = duplicates.joined(subject.groups, together)

    findings += [*(subject.finding for subject in subjects), *copies]
    reported = {finding.column: finding.stops for finding in findings}
    if raw.has_weights:
        problem = "the file gives its rows weights, which are not used: each row counts once"
        remedy = "move them to a column, and name it in `dataset.weights`"
        findings.append(Finding(problem, remedy, stops=True, file=files[0]))
    if group:
        findings += misread.doubtful_labels(dataset.written_groups, group, "group")
    if fold:
        findings += misread.doubtful_labels(reader.levels(reader.find(fold)), fold, "fold")
    if dataset.timeline:
        times = times_of(reader, dataset.timeline)
        findings += missing_codes.doubtful_times(times, dataset.timeline)
    # A column is reported once, unless a finding that can stop a command follows a mere warning.
    identifiers = misread.identifiers_as_features(reader, dataset)
    of_follow_up = follow_up_as_features(reader, dataset, source.target, together)
    for finding in (*identifiers, *of_follow_up, *leaking_columns(dataset, together)):
        is_graver = (finding.stops or finding.is_private) and not reported.get(finding.column)
        if finding.column not in reported or is_graver:
            reported[finding.column] = finding.stops
            findings.append(finding)
    findings += sampling_weights(reader, dataset)
    findings += misread.doubtful_classes(dataset, source.target.column)
    findings += misread.lookalike_levels(dataset)
    findings += misread.dates_read_as_numbers(reader, dataset)
    findings += missing_codes.codes_for_missing(dataset)
    if not dataset.task.classes:
        findings += missing_codes.codes_in_target(dataset.y, source.target.column)
    elif dataset.cuts or all(map(is_whole, dataset.task.classes)):
        numbers = target_numbers(reader, reader.find(source.target.column))
        findings += missing_codes.codes_in_target(numbers, source.target.column)
    return findings

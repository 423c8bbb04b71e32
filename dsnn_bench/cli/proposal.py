"""What `init` makes of a table: its target, its columns' types, its folds and its findings."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.subjects import Subjects
from dsnn_bench.ingest.findings.survey import survey
from dsnn_bench.ingest.inference import Guess, guess_types
from dsnn_bench.ingest.loading import load_dataset, with_duplicates_grouped
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.second_header import refuse_second_header
from dsnn_bench.ingest.source import Source, Target, TaskName
from dsnn_bench.ingest.target import looks_continuous, read_target
from dsnn_bench.scoring.designs import CrossValidation, make_splits
from dsnn_bench.scoring.splits import lopsided_sizes
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Date

MISSING = ("?",)
LARGE = 2_500
"""A table with more rows gets one repeat and smaller grids, to keep its first run short."""
_VERY_LARGE = 10_000
"""A table with more rows also gets five folds in place of eight."""


@dataclass(frozen=True)
class Proposal:
    target: Target
    guesses: dict[str, Guess]
    dataset: Dataset
    cv: CrossValidation
    remedied: list[Finding]
    """The findings that the proposed `cv` deals with."""
    findings: list[Finding]
    """The findings that are left, of which `check` and `run` will warn again."""

    @property
    def dates(self) -> list[str]:
        return [name for name, guess in self.guesses.items() if isinstance(guess.feature, Date)]

    def advice_on(self, column: str | None) -> list[str]:
        return [finding.advice for finding in self.findings if finding.column == column]


def propose(raw: RawTable, target_name: str, task: TaskName | None, decimal: Any) -> Proposal:
    """Guess a spec for a table.

    The table is then read by that spec, so that a cell that `run` would refuse is refused now.
    """
    target, guesses = _guess(CellReader(raw, MISSING, decimal), target_name, task)
    source = Source(
        path=raw.source,
        target=target,
        decimal=decimal,
        ignore=tuple(name for name, guess in guesses.items() if not guess.feature),
        features={name: guess.feature for name, guess in guesses.items() if guess.feature},
    )
    dataset = load_dataset(source, raw)
    surveyed = survey(source, raw, dataset)
    # A feature that acts as a subject may also be a treatment, so only the user can move it.
    subjects = [
        subject for subject in surveyed.subjects[:1] if not (subject.has_gaps or subject.is_feature)
    ]
    # Try to keep both subjects and duplicates together, and then each alone.
    for subject, duplicates in product([*subjects, None], [surveyed.duplicates, []]):
        if subject or duplicates:
            with suppress(SettingError):  # There are too few groups to split.
                if proposal := _grouped(raw, source, dataset, guesses, subject, duplicates):
                    return proposal
    return Proposal(target, guesses, dataset, _sized(dataset), [], surveyed.findings)


def _grouped(
    raw: RawTable,
    source: Source,
    dataset: Dataset,
    guesses: dict[str, Guess],
    subject: Subjects | None,
    duplicates: list[Finding],
) -> Proposal | None:
    """Propose folds that keep these rows together, or return None if they come out lopsided."""
    group = subject.column if subject else None
    remedied = [subject.finding()] if subject else []
    if subject:
        dataset = load_dataset(source, raw, group)
    if duplicates:
        dataset = with_duplicates_grouped(dataset)
    cv = _sized(dataset, group=group, group_duplicates=bool(duplicates) or None)
    splits = make_splits(dataset, cv)
    if lopsided_sizes(splits):
        return None
    cv = cv.model_copy(update={"repeats": splits[-1].repeat + 1})
    left = survey(source, raw, dataset, group).findings
    return Proposal(source.target, guesses, dataset, cv, remedied + duplicates, left)


def _guess(
    reader: CellReader, target_name: str, task: TaskName | None
) -> tuple[Target, dict[str, Guess]]:
    raw, column = reader.table, _find_target(reader, target_name)
    refuse_second_header(reader, column)
    is_cut = task != "regression" and looks_continuous(reader, column)
    target = Target(column=column.name, bins=2 if is_cut else None, task=task)
    labelled = raw.take(np.flatnonzero(read_target(reader, column, target).is_known))
    others = [other for other in labelled.columns if other.name != column.name]
    guesses = guess_types(others, MISSING, with_dates_and_texts=True)
    if not any(guess.feature for guess in guesses.values()):
        raise InputError(f"{raw.source}: no column besides the target is usable as a feature")
    return target, guesses


def _find_target(reader: CellReader, target: str) -> RawColumn:
    table = reader.table
    if target not in table.names and target.isdecimal() and 0 < int(target) <= len(table.columns):
        return table.columns[int(target) - 1]
    if table.numbered and target not in table.names:
        last = table.names[-1]
        raise InputError(
            f"{table.source} has no header, so its columns are column_1 to {last}; "
            f"name the target as in --target {last}"
        )
    return reader.find(target)


def _sized(dataset: Dataset, **remedies: Any) -> CrossValidation:
    """Choose numbers of folds and repeats that suit the dataset's size."""
    rows = len(dataset.y)
    units = dataset.outcomes.group_count or rows
    folds = max(2, min(8 if rows <= _VERY_LARGE else 5, units))
    return CrossValidation(folds=folds, repeats=2 if rows <= LARGE else 1, **remedies)

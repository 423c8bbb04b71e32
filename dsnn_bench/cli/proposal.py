"""What `init` proposes for a table: its task, types and folds, with its findings mended."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dsnn_bench.cli.lineup import Lineup
from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.duplicates import GROUP_COPIES, SPLIT_COPIES
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.survey import survey
from dsnn_bench.ingest.inference import Guess, guess_types
from dsnn_bench.ingest.loading import load_dataset, with_groups_joined
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.roles import read_roles
from dsnn_bench.ingest.source import Source, Target, TaskName
from dsnn_bench.ingest.target import class_levels, is_a_quantity, looks_continuous
from dsnn_bench.ingest.time_to_event import likeliest_codes
from dsnn_bench.scoring.designs import CrossValidation, lopsided_sizes, make_splits
from dsnn_bench.spec.fixes import left_by, way_to_pass, with_keys
from dsnn_bench.table.dataset import Dataset

MISSING = ("?",)


@dataclass(frozen=True)
class Proposal:
    raw: RawTable
    source: Source
    guesses: dict[str, Guess]
    dataset: Dataset
    cv: CrossValidation
    lineup: Lineup
    findings: list[Finding]
    """The findings that are left, of which `check` and `run` will warn again."""
    mended: Sequence[Finding] = ()
    passed: Sequence[Finding] = ()
    """The findings that would stop a run, and that only a change to the file can mend."""

    def advice_on(self, column: str | None) -> list[str]:
        return [finding.advice for finding in self.findings if finding.column == column]


class _Change(NamedTuple):
    """The keys of a spec that would mend a finding, or else let it pass."""

    finding: Finding
    keys: Mapping[str, Any]
    mends: bool


class Question(NamedTuple):
    """The options of `init` that say what to predict."""

    target: str
    task: TaskName | None = None
    weights: str | None = None
    time: str | None = None
    horizon: float | None = None


def propose(raw: RawTable, question: Question, decimal: Any, budget: float | None) -> Proposal:
    """Guess a spec for a table, and change it until no finding stops it.

    The table is read by that spec, so that a cell that `run` would refuse is refused now.
    """
    reader = CellReader(raw, MISSING, decimal)
    weights = question.weights and reader.find(question.weights).name
    source = Source(
        path=raw.source, target=_target(reader, question), weights=weights, decimal=decimal
    )
    labelled, roles, _ = read_roles(reader, source)
    others = [other for other in labelled.table.columns if other.name not in roles]
    guesses = guess_types(others, MISSING)
    if not any(guess.feature for guess in guesses.values()):
        reasons = "; ".join(f"{name!r}: {guess.note}" for name, guess in guesses.items())
        raise InputError(
            f"{raw.source}: no column besides the target is usable as a feature "
            f"({reasons or 'the table has no other'})"
        )
    ignore = tuple(name for name, guess in guesses.items() if not guess.feature)
    source = source.model_copy(update={"ignore": ignore})
    proposal = _examined(raw, guesses, source, CrossValidation(), budget)
    dataset = proposal.dataset
    if dataset.task.classes:  # Some fold tests a row of the rarest class, and trains without it.
        y = dataset.outcomes.counted_y
        dataset.task.check_training_rows(np.delete(y, np.argmax(y == np.bincount(y).argmin())))
    return _settled(proposal)


def _target(reader: CellReader, question: Question) -> Target:
    column, task = _find_target(reader, question.target), question.task
    if question.time or question.horizon:
        if not (question.time and question.horizon) or task == "regression":
            raise InputError("a time to an event needs both --time and --horizon, and no --task")
        time = reader.find(question.time)
        codes = likeliest_codes(column.name, class_levels(reader, column))
        return Target(event=column.name, time=time.name, horizon=question.horizon, **codes)
    if task is None and is_a_quantity(reader, column):
        task = "regression"
    is_cut = task == "classification" and looks_continuous(reader, column)
    return Target(column=column.name, bins=2 if is_cut else None, task=task)


def _settled(proposal: Proposal) -> Proposal:
    """Make one change at a time, as each may settle other findings or bring up new ones.

    No change is tried twice, and a table allows only so many, so this ends.
    """
    tried: list[_Change] = []
    mended: list[Finding] = []
    passed: list[Finding] = []
    while change := next((one for one in _changes(proposal) if one not in tried), None):
        tried.append(change)
        source, cv = with_keys(proposal.source, proposal.cv, change.keys)
        with suppress(InputError):  # No feature or class is left, or the groups cannot be split.
            proposal = _examined(proposal.raw, proposal.guesses, source, cv, proposal.lineup.budget)
            (mended if change.mends else passed).append(change.finding)
    return replace(proposal, mended=mended, passed=passed)


def _changes(proposal: Proposal) -> Iterator[_Change]:
    """Yield the changes for each finding that stops a run, or whose fix loses no feature."""
    for finding in proposal.findings:
        if column := finding.fix.get("group"):
            if finding.stops or column in proposal.source.ignore:
                yield _Change(finding, _grouping_by(column, proposal), mends=True)
        elif finding.fix == GROUP_COPIES and proposal.cv.group_duplicates is None:
            yield _Change(finding, GROUP_COPIES, mends=True)
            yield _Change(finding, SPLIT_COPIES, mends=False)
        elif finding.stops and finding.fix not in ({}, way_to_pass(finding)):
            yield _Change(finding, finding.fix, mends=True)
        if finding.stops:
            yield _Change(finding, way_to_pass(finding), mends=False)


def _grouping_by(column: str, proposal: Proposal) -> dict[str, Any]:
    keys: dict[str, Any] = {"group": column, "ignore": [column]}
    reader = CellReader(proposal.raw.take(proposal.dataset.positions), MISSING, None)
    if reader.levels(reader.find(column)).isna().any():
        # `reviewed` lets each row with no subject be a group of its own. It also lets lookalike
        # labels pass, so those are joined.
        keys |= {"reviewed": [column], "group_lookalikes": True}
    return keys


def _examined(
    raw: RawTable,
    guesses: dict[str, Guess],
    source: Source,
    cv: CrossValidation,
    budget: float | None,
) -> Proposal:
    """Read and examine the table by these keys, with folds and repeats that suit its size."""
    features = {name: guess.feature for name, guess in guesses.items() if name not in source.ignore}
    source = source.model_copy(update={"features": features})
    dataset = load_dataset(source, raw, cv.group)
    dataset = with_groups_joined(dataset, cv.group_lookalikes, cv.group_duplicates)
    rows, groups = len(dataset.y), dataset.outcomes.group_count
    lineup = Lineup.for_table(dataset, budget)
    folds = max(2, min(lineup.folds, groups or rows))
    cv = cv.model_copy(update={"folds": folds, "repeats": lineup.repeats, "seed": 0})
    if groups:
        splits = make_splits(dataset, cv)
        if lopsided_sizes(splits):
            raise SettingError("the folds are lopsided")
        cv = cv.model_copy(update={"repeats": splits[-1].repeat + 1})
    found = left_by(cv, survey(source, raw, dataset, cv.group))
    findings = [finding for finding in found if not source.has_reviewed(finding.reviewed_as)]
    return Proposal(raw, source, guesses, dataset, cv, lineup, findings)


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

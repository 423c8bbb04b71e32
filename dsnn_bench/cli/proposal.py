"""What `init` proposes for a table: its task, types and folds, with its findings mended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.duplicates import GROUP_COPIES, SPLIT_COPIES
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.survey import survey
from dsnn_bench.ingest.inference import Guess, guess_types
from dsnn_bench.ingest.loading import load_dataset, with_groups_joined
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.source import Source, Target, TaskName
from dsnn_bench.ingest.target import is_a_quantity, looks_continuous, read_target
from dsnn_bench.scoring.designs import CrossValidation, lopsided_sizes, make_splits
from dsnn_bench.spec.fixes import left_by, way_to_pass, with_keys
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Date

MISSING = ("?",)
LARGE = 2_500
"""A table with more rows gets one repeat and smaller grids, to keep its first run short."""
_VERY_LARGE = 10_000
"""A table with more rows also gets five folds in place of eight."""


@dataclass(frozen=True)
class Proposal:
    raw: RawTable
    source: Source
    guesses: dict[str, Guess]
    dataset: Dataset
    cv: CrossValidation
    findings: list[Finding]
    """The findings that are left, of which `check` and `run` will warn again."""
    mended: Sequence[Finding] = ()
    passed: Sequence[Finding] = ()
    """The findings that would stop a run, and that only a change to the file can mend."""

    @property
    def dates(self) -> list[str]:
        features = self.source.features or {}
        return [name for name, feature in features.items() if isinstance(feature, Date)]

    def advice_on(self, column: str | None) -> list[str]:
        return [finding.advice for finding in self.findings if finding.column == column]


def propose(raw: RawTable, target_name: str, task: TaskName | None, decimal: Any) -> Proposal:
    """Guess a spec for a table, and change it until no finding stops it.

    The table is read by that spec, so that a cell that `run` would refuse is refused now.
    """
    reader = CellReader(raw, MISSING, decimal)
    column = _find_target(reader, target_name)
    if task is None and is_a_quantity(reader, column):
        task = "regression"
    is_cut = task == "classification" and looks_continuous(reader, column)
    target = Target(column=column.name, bins=2 if is_cut else None, task=task)
    labelled = raw.take(np.flatnonzero(read_target(reader, column, target).is_known))
    others = [other for other in labelled.columns if other.name != column.name]
    guesses = guess_types(others, MISSING)
    if not any(guess.feature for guess in guesses.values()):
        raise InputError(f"{raw.source}: no column besides the target is usable as a feature")
    ignore = tuple(name for name, guess in guesses.items() if not guess.feature)
    source = Source(path=raw.source, target=target, decimal=decimal, ignore=ignore)
    proposal = _tried(raw, guesses, source, CrossValidation())
    if (
        proposal.dataset.task.classes
    ):  # Some fold tests a row of the rarest class, and trains without it.
        y = proposal.dataset.y
        proposal.dataset.task.check_training_rows(
            np.delete(y, np.argmax(y == np.bincount(y).argmin()))
        )
    hopeless: list[Finding] = []
    while finding := next(
        (one for one in proposal.findings if _acts(one, proposal, hopeless)), None
    ):
        if mended := _mended(proposal, finding):
            proposal = mended
        elif finding.stops or finding.fix == GROUP_COPIES:
            keys = SPLIT_COPIES if finding.fix == GROUP_COPIES else way_to_pass(finding)
            proposal = replace(_with(proposal, keys), passed=[*proposal.passed, finding])
        hopeless.append(finding)
    return proposal


def _acts(finding: Finding, proposal: Proposal, tried: list[Finding]) -> bool:
    """Return whether to act on a finding: one that stops a run, or whose fix loses no feature."""
    groups_by_ignored = "group" in finding.fix and finding.column in proposal.source.ignore
    groups_copies = finding.fix == GROUP_COPIES and proposal.cv.group_duplicates is None
    return finding.stops or (finding not in tried and (groups_by_ignored or groups_copies))


def _mended(proposal: Proposal, finding: Finding) -> Proposal | None:
    """Apply a finding's fix, or return None if there is none that leaves a usable spec."""
    is_second_group = "group" in finding.fix and proposal.cv.group
    if not finding.fix or is_second_group or finding in proposal.mended:
        return None
    keys = dict(finding.fix)
    if "group" in keys:
        keys["ignore"] = [finding.column]
        if CellReader(proposal.raw, MISSING, None).levels(_named(proposal, finding)).isna().any():
            keys["reviewed"] = [finding.column]  # Each row with no subject is then its own group.
    try:
        return replace(_with(proposal, keys), mended=[*proposal.mended, finding])
    except SettingError:  # No feature is left, or the groups are too few or too uneven to split.
        return None


def _named(proposal: Proposal, finding: Finding) -> RawColumn:
    raw = proposal.raw.take(proposal.dataset.positions)
    return raw.columns[raw.names.index(str(finding.column))]


def _with(proposal: Proposal, keys: Mapping[str, Any]) -> Proposal:
    source, cv = with_keys(proposal.source, proposal.cv, keys)
    changed = _tried(proposal.raw, proposal.guesses, source, cv)
    return replace(changed, mended=proposal.mended, passed=proposal.passed)


def _tried(
    raw: RawTable, guesses: dict[str, Guess], source: Source, cv: CrossValidation
) -> Proposal:
    """Read and examine the table by these keys, with folds and repeats that suit its size."""
    features = {name: guess.feature for name, guess in guesses.items() if name not in source.ignore}
    source = source.model_copy(update={"features": features})
    dataset = load_dataset(source, raw, cv.group)
    dataset = with_groups_joined(dataset, cv.group_lookalikes, cv.group_duplicates)
    rows, groups = len(dataset.y), dataset.outcomes.group_count
    folds = max(2, min(8 if rows <= _VERY_LARGE else 5, groups or rows))
    cv = cv.model_copy(update={"folds": folds, "repeats": 2 if rows <= LARGE else 1, "seed": 0})
    if groups:
        splits = make_splits(dataset, cv)
        if lopsided_sizes(splits):
            raise SettingError("the folds are lopsided")
        cv = cv.model_copy(update={"repeats": splits[-1].repeat + 1})
    found = left_by(cv, survey(source, raw, dataset, cv.group))
    findings = [finding for finding in found if not source.has_reviewed(finding.reviewed_as)]
    return Proposal(raw, source, guesses, dataset, cv, findings)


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

"""The spec that `init` writes for a table: guessed types and folds, with comments on the doubts."""

import json
import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from dsnn_bench.core.errors import InputError, SettingError, counted
from dsnn_bench.core.fingerprint import shortened
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.subjects import Subjects
from dsnn_bench.ingest.findings.survey import survey
from dsnn_bench.ingest.identifiers import REPEATING
from dsnn_bench.ingest.inference import Guess, guess_types
from dsnn_bench.ingest.loading import load_dataset, with_duplicates_grouped
from dsnn_bench.ingest.readers.files import Encodings, read_table
from dsnn_bench.ingest.readers.frames import read_openml
from dsnn_bench.ingest.readers.layout import Header
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.source import Source, Target, TaskName, file_stem
from dsnn_bench.ingest.target import looks_continuous, read_target
from dsnn_bench.scoring.designs import CrossValidation, lopsided_sizes, make_splits
from dsnn_bench.spec.heading import MOST_NAME_BYTES, SPEC_VERSION
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Date
from dsnn_bench.tasks.regression import Regression

log = logging.getLogger(__name__)

_MISSING = ("?",)
_LARGE = 2_500
"""A table with more rows gets one repeat and smaller grids, to keep its first run short."""
_VERY_LARGE = 10_000
"""A table with more rows also gets five folds in place of eight."""
_OPENML = "openml:"
_PLAIN_TEXT = re.compile(r"([A-Za-z_]|\.*/)[\w./-]*( [\w./-]+)*")
_KEYWORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
"""YAML may read these words as something other than text."""
_LONGEST_PLAIN_KEY = 1000
"""YAML takes a longer key only after a question mark."""
_DATE_NOTE = "CHECK: a date; if the model must predict later rows, see `order` below"
_RARE = 0.5
"""A class is rare if it has less than this fraction of an even share of the rows."""


@dataclass(frozen=True)
class Proposal:
    raw: RawTable
    source: Source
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


def spec_template(
    data: str,
    target: str,
    task: TaskName | None,
    decimal: str | None,
    encoding: str | None,
    destination: Path | None,
) -> str:
    """Return a spec's text. Its `path` is relative to `destination`, or to the working folder."""
    if data.startswith(_OPENML):
        stem = data.removeprefix(_OPENML)
        raw, origin = read_openml(stem), f"openml: {_yaml(stem)}"
    else:
        header = Header(expected=[target], may_be_absent=True)
        raw = read_table(Path(data), header, Encodings(encoding))
        stem = file_stem(data)
        origin = f"path: {_yaml(_path_from(destination, Path(data)))}"
    proposal = _propose(raw, target, task, decimal)

    name = re.sub(r"[^\w-]+", "_", destination.stem if destination else stem) or "experiment"
    reading = {"encoding": encoding, "decimal": decimal}
    lines = [
        "# The types are guesses: read the lines marked CHECK. `dsnn-bench check` tests edits.",
        f"version: {SPEC_VERSION}",
        f"name: {_yaml(shortened(name, MOST_NAME_BYTES))}",
        "dataset:",
        f"  {origin}",
        *(f"  {key}: {_yaml(value)}" for key, value in reading.items() if value),
        *_target_lines(proposal),
        *_column_lines(proposal),
        "imputation: none  # or fill the missing cells, by mean, closest or indicator",
        *_cv_lines(proposal),
        *_metric_lines(proposal.dataset),
        *_model_lines(len(proposal.dataset.y)),
    ]
    for finding in proposal.remedied:
        column = f"column {finding.column!r}: " if finding.column else ""
        log.warning("%s: %s%s. The spec does so", raw.source, column, finding.advice)
    for finding in proposal.findings:
        log.warning("%s: %s", raw.source, finding)
    if doubts := sum("CHECK:" in line for line in lines):
        lines_to_read = counted(doubts, "line")
        log.warning("the spec has %s marked CHECK, to read before you run it", lines_to_read)
    return "\n".join(lines) + "\n"


def _propose(raw: RawTable, target_name: str, task: TaskName | None, decimal: Any) -> Proposal:
    """Guess a spec for a table.

    The table is then read by that spec, so that a cell that `run` would refuse is refused now.
    """
    reader = CellReader(raw, _MISSING, decimal)
    column = _find_target(reader, target_name)
    is_cut = task != "regression" and looks_continuous(reader, column)
    target = Target(column=column.name, bins=2 if is_cut else None, task=task)
    labelled = raw.take(np.flatnonzero(read_target(reader, column, target).is_known))
    others = [other for other in labelled.columns if other.name != column.name]
    guesses = guess_types(others, _MISSING)
    features = {name: guess.feature for name, guess in guesses.items() if guess.feature}
    if not features:
        raise InputError(f"{raw.source}: no column besides the target is usable as a feature")
    ignore = tuple(name for name in guesses if name not in features)
    source = Source(
        path=raw.source, target=target, decimal=decimal, ignore=ignore, features=features
    )
    dataset = load_dataset(source, raw)
    surveyed = survey(source, raw, dataset)
    ungrouped = Proposal(raw, source, guesses, dataset, _sized(dataset), [], surveyed.findings)
    # A feature that acts as a subject may also be a treatment, so only the user can move it.
    subjects = [subject for subject in surveyed.subjects[:1] if subject.is_ready]
    # Try to keep both subjects and duplicates together, and then each alone.
    for subject, duplicates in product([*subjects, None], [surveyed.duplicates, []]):
        if subject or duplicates:
            with suppress(SettingError):  # The groups are too few to split, or too uneven.
                return _grouped(ungrouped, subject, duplicates)
    return ungrouped


def _grouped(proposal: Proposal, subject: Subjects | None, duplicates: list[Finding]) -> Proposal:
    """Propose folds that keep these rows together. Raise a `SettingError` if none are usable."""
    group = subject.column if subject else None
    remedied = [subject.finding, *duplicates] if subject else duplicates
    dataset = load_dataset(proposal.source, proposal.raw, group) if subject else proposal.dataset
    if duplicates:
        dataset = with_duplicates_grouped(dataset)
    cv = _sized(dataset, group=group, group_duplicates=bool(duplicates) or None)
    splits = make_splits(dataset, cv)
    if lopsided_sizes(splits):
        raise SettingError("the folds are lopsided")
    cv = cv.model_copy(update={"repeats": splits[-1].repeat + 1})
    left = survey(proposal.source, proposal.raw, dataset, group).findings
    return replace(proposal, dataset=dataset, cv=cv, remedied=remedied, findings=left)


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
    return CrossValidation(folds=folds, repeats=2 if rows <= _LARGE else 1, seed=0, **remedies)


def _path_from(destination: Path | None, data: Path) -> str:
    folder = (destination.parent if destination else Path()).resolve()
    with suppress(ValueError):  # The data is on another drive.
        relative = Path(os.path.relpath(data.resolve(), folder))
        if not data.is_absolute() or ".." not in relative.parts:
            # A path that starts with "~" would be read as someone's home folder.
            prefix = "./" if relative.name.startswith("~") else ""
            return prefix + relative.as_posix()
    return data.resolve().as_posix()


def _target_lines(proposal: Proposal) -> list[str]:
    lines, raw, target = [], proposal.raw, proposal.source.target
    if raw.numbered:
        lines += ["  # CHECK: the file seems to have no header.", f"  columns: {_yaml(raw.names)}"]
    written = target.model_dump(exclude_none=True) if target.bins or target.task else target.column
    note = "CHECK: numbers, so cut into classes by quantile; or use `init --task regression`"
    comment = f"  # {note}" if target.bins else ""
    lines.append(f"  target: {_yaml(written)}{comment}")
    return lines + [f"  # CHECK: {advice}." for advice in proposal.advice_on(target.column)]


def _column_lines(proposal: Proposal) -> list[str]:
    ignored, features = [], []
    for name, guess in proposal.guesses.items():
        note = ". ".join(f"CHECK: {advice}" for advice in proposal.advice_on(name)) or guess.note
        if note == REPEATING and name != proposal.cv.group:
            note += "; if rows that share one belong together, name it in `cv.group`"
        if name in proposal.dates:
            note = f"{note}. {_DATE_NOTE}" if note else _DATE_NOTE
        comment = f"  # {note}" if note else ""
        if guess.feature is None:
            ignored.append(f"    - {_yaml(name)}{comment}")
            continue
        declared, key = guess.feature.to_spec(), _yaml(name)
        if len(key) > _LONGEST_PLAIN_KEY:
            key = f"? {key}\n    "
        written = declared["type"] if len(declared) == 1 else _yaml(declared)
        features.append(f"    {key}: {written}{comment}")
    heading = ["  ignore:"] if ignored else []
    return [f"  missing: {_yaml(_MISSING)}", *heading, *ignored, "  features:", *features]


def _cv_lines(proposal: Proposal) -> list[str]:
    cv = proposal.cv
    lines = [f"# CHECK: {advice}." for advice in proposal.advice_on(None)]
    if proposal.dates:
        order = f"order: {_yaml(proposal.dates[0])}"
        lines += [
            "# Shuffled folds are too easy if a model must predict the future. To test it on rows",
            f"# later than those that train it, remove `repeats` and add to `cv`: {order}",
        ]
    remedies = {"rows that share this identifier": cv.group, "duplicate rows": cv.group_duplicates}
    kept = " and ".join(rows for rows, is_kept in remedies.items() if is_kept)
    comment = f"  # CHECK: {kept} stay in one fold" if kept else ""
    settings = cv.model_dump(exclude_unset=True, exclude_none=True)
    return [*lines, f"cv: {_yaml(settings)}{comment}"]


def _metric_lines(dataset: Dataset) -> list[str]:
    if isinstance(dataset.task, Regression):
        return [_metrics_line("rmse, mae, r2")]
    counts = np.bincount(dataset.y)
    share = counts.min() / counts.sum()
    if share * len(counts) >= _RARE:
        return [_metrics_line("accuracy, balanced_accuracy, roc_auc, log_loss")]
    warning = (
        f"# CHECK: {dataset.task.classes[counts.argmin()]!r} is rare ({share:.1%} of the rows), so "
        "accuracy would reward ignoring it."
    )
    if len(counts) > 2:
        return [
            warning,
            "# To have a model predict it more often, give the model `class_weight: balanced`.",
            _metrics_line("balanced_accuracy, macro_f1, roc_auc, log_loss"),
        ]
    return [
        warning,
        "# It is the positive class, unless `target.positive` names the other.",
        "# Few rows will reach a probability of 0.5. To predict it more often, add a line such as",
        "# `threshold: 0.1` or `threshold: {sensitivity: 90}`.",
        _metrics_line("roc_auc, average_precision, sensitivity, specificity, brier"),
    ]


def _metrics_line(names: str) -> str:
    return f"metrics: [{names}]  # the first one picks the settings, and ranks the models"


def _model_lines(rows: int) -> list[str]:
    if rows <= _LARGE:
        prototypes, deep_prototypes, neighbors = "[10%, 20%]", "20%", "[5, 15]"
    else:
        prototypes, deep_prototypes, neighbors = "300", "300", "15"
    return [
        "models:  # each value in a list is tried; `dsnn-bench list` shows every model and setting",
        "  WSNN: {}",
        f"  SNN: {{prototypes: {prototypes}}}",
        f"  DSNN: {{prototypes: {deep_prototypes}, hidden: 200}}",
        "  MLP: {hidden: 200}",
        f"  KNN: {{neighbors: {neighbors}}}",
        "  RF: {trees: 100, encode: ranks}",
        "  Linear: {}",
        "  Boosting: {}  # to tune a model, give it a number of draws: {search: 30}",
        "  Ensemble: {members: [WSNN, Linear, Boosting]}  # their average; it trains nothing more",
    ]


def _yaml(value: Any) -> str:
    """Write a value as YAML on one line. A text is quoted if any reader could misread it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    if isinstance(value, str) and _PLAIN_TEXT.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    return "".join(
        char if char.isprintable() else f"\\U{ord(char):08x}"
        for char in json.dumps(value, ensure_ascii=False)
    )

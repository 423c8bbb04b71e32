"""The spec that `init` writes for a table: guessed types and folds, with comments on the doubts."""

import logging
import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from dsnn_bench.cli.proposal import MISSING, Proposal, Question, propose
from dsnn_bench.core.errors import counted, listing, under
from dsnn_bench.core.fingerprint import shortened
from dsnn_bench.ingest.identifiers import REPEATING
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.files import Encodings, read_table
from dsnn_bench.ingest.readers.frames import read_openml
from dsnn_bench.ingest.readers.layout import Header
from dsnn_bench.ingest.source import file_stem
from dsnn_bench.spec.fixes import as_yaml
from dsnn_bench.spec.heading import MOST_NAME_BYTES, SPEC_VERSION
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Date
from dsnn_bench.tasks.catalogue import check_metrics

log = logging.getLogger(__name__)

_OPENML = "openml:"
_LONGEST_PLAIN_KEY = 1000
"""YAML takes a longer key only after a question mark."""
_DATE_NOTE = "CHECK: a date; if the model must predict later rows, see `order` below"
_TO_USE_A_LEAK = "To use it, move it to `features` and add it to `reviewed`"
_OF_AN_EVENT = ("time", "event", "positive", "censored", "horizon")
_FEW_NUMBERS = 30
_RARE = 0.5
"""A class is rare if it has less than this fraction of an even share of the rows."""


def spec_template(
    data: str,
    question: Question,
    decimal: str | None,
    encoding: str | None,
    destination: Path | None,
    metric: str | None = None,
    budget: float | None = None,
) -> str:
    """Return a spec's text. Its `path` is relative to `destination`, or to the working folder."""
    if data.startswith(_OPENML):
        stem = data.removeprefix(_OPENML)
        raw, origin = read_openml(stem), f"openml: {as_yaml(stem)}"
    else:
        header = Header(expected=[question.target], may_be_absent=True)
        raw = read_table(Path(data), header, Encodings(encoding))
        stem = file_stem(data)
        origin = f"path: {as_yaml(_path_from(destination, Path(data)))}"
    proposal = propose(raw, question, decimal, budget)

    name = re.sub(r"[^\w-]+", "_", destination.stem if destination else stem) or "experiment"
    reading = {"encoding": encoding, "decimal": decimal, "weights": proposal.source.weights}
    lines = [
        "# The types are guesses: read the lines marked CHECK. `dsnn-bench check` tests edits.",
        f"version: {SPEC_VERSION}",
        f"name: {as_yaml(shortened(name, MOST_NAME_BYTES))}",
        "dataset:",
        f"  {origin}",
        *(f"  {key}: {as_yaml(value)}" for key, value in reading.items() if value),
        *_target_lines(proposal),
        f"  missing: {as_yaml(MISSING)}",
        *_column_lines(proposal),
        "imputation: none  # or fill the missing cells, by mean, closest or indicator",
        *_cv_lines(proposal),
        *_metric_lines(proposal.dataset, metric),
        *proposal.lineup.lines(),
    ]
    for finding in proposal.mended:
        log.warning("%s: %s. The spec mends this", raw.source, finding.about(finding.problem))
    for finding in proposal.passed:
        log.warning("%s: %s. The spec lets this pass", raw.source, finding.about(finding.advice))
    for finding in proposal.findings:
        log.warning("%s: %s", raw.source, finding)
    if doubts := sum("CHECK:" in line for line in lines):
        lines_to_read = counted(doubts, "line")
        log.warning("the spec has %s marked CHECK, to read before you run it", lines_to_read)
    return "\n".join(lines) + "\n"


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
        lines = ["  # CHECK: the file seems to have no header.", f"  columns: {as_yaml(raw.names)}"]
    keys = target.model_dump(exclude_none=True)
    notes = [finding.problem for finding in proposal.mended if "missing" in finding.fix]
    if codes := proposal.dataset.event_codes:
        keys = {key: keys[key] for key in _OF_AN_EVENT if key in keys}
        competing = f", and {listing(codes.competing)} competes with it" if codes.competing else ""
        notes.append(f"{codes.event} is taken as the event{competing}")
    elif target.bins:
        notes.append("numbers, so cut into classes by quantile; or use `init --task regression`")
    elif not proposal.dataset.task.classes and len(np.unique(proposal.dataset.y)) <= _FEW_NUMBERS:
        notes.append("if these numbers are classes, use `init --task classification`")
    elif len(classes := proposal.dataset.task.classes) > 2 and all(map(is_number, classes)):
        notes.append(
            "taken as classes; if they are amounts or counts, use `init --task regression`"
        )
    comment = f"  # CHECK: {'. '.join(notes)}" if notes else ""
    lines.append(f"  target: {as_yaml(keys if len(keys) > 1 else target.column)}{comment}")
    return lines + [f"  # CHECK: {advice}." for advice in proposal.advice_on(target.column)]


def _column_lines(proposal: Proposal) -> list[str]:
    source, lines = proposal.source, []
    if reviewed := source.reviewed:
        lines += [f"  # CHECK: {finding.about(finding.advice)}." for finding in proposal.passed]
        lines.append(f"  reviewed: {as_yaml(reviewed)}  # the report says what this lets pass")
    if ignored := [name for name in proposal.guesses if name in source.ignore]:
        lines.append("  ignore:")
        lines += [_commented(f"    - {as_yaml(name)}", _note(name, proposal)) for name in ignored]
    lines.append("  features:")
    for name, feature in (source.features or {}).items():
        declared, key = feature.to_spec(), as_yaml(name)
        if len(key) > _LONGEST_PLAIN_KEY:
            key = f"? {key}\n    "
        written = declared["type"] if len(declared) == 1 else as_yaml(declared)
        date_note = _DATE_NOTE if isinstance(feature, Date) else ""
        lines.append(_commented(f"    {key}: {written}", _note(name, proposal), date_note))
    return lines


def _note(column: str, proposal: Proposal) -> str:
    guess, is_group = proposal.guesses[column], column == proposal.cv.group
    for finding in proposal.mended:
        if finding.column == column and "ignore" in finding.fix:
            sentences = [f"CHECK: {finding.problem}", _TO_USE_A_LEAK, *proposal.advice_on(column)]
            return ". ".join(sentences)
    if is_group and guess.feature:
        return REPEATING
    if doubts := proposal.advice_on(column):
        return ". ".join(f"CHECK: {advice}" for advice in doubts)
    if guess.note == REPEATING and not is_group:
        return f"{REPEATING}; if rows that share one belong together, name it in `cv.group`"
    return guess.note


def _commented(line: str, *notes: str) -> str:
    return f"{line}  # {'. '.join(filter(None, notes))}" if any(notes) else line


def _cv_lines(proposal: Proposal) -> list[str]:
    cv, features = proposal.cv, proposal.source.features or {}
    lines = [f"# CHECK: {advice}." for advice in proposal.advice_on(None)]
    if dates := [name for name, feature in features.items() if isinstance(feature, Date)]:
        order = f"order: {as_yaml(dates[0])}"
        lines += [
            "# Shuffled folds are too easy if a model must predict the future. To test it on rows",
            f"# later than those that train it, remove `repeats` and add to `cv`: {order}",
        ]
    remedies = {"rows that share this identifier": cv.group, "duplicate rows": cv.group_duplicates}
    kept = " and ".join(rows for rows, is_kept in remedies.items() if is_kept)
    comment = f"  # CHECK: {kept} stay in one fold" if kept else ""
    settings = cv.model_dump(exclude_unset=True, exclude_none=True)
    return [*lines, f"cv: {as_yaml(settings)}{comment}"]


def _metric_lines(dataset: Dataset, primary: str | None) -> list[str]:
    """Write the metrics, with the one that the user names first."""
    metrics, comments = _usual_metrics(dataset)
    if primary:
        with under("--metric"):
            check_metrics(dataset.task, [primary])
        metrics = list(dict.fromkeys([primary, *metrics]))
    listed = ", ".join(metrics)
    return [
        *comments,
        f"metrics: [{listed}]  # the first one picks the settings, and ranks the models",
    ]


def _usual_metrics(dataset: Dataset) -> tuple[list[str], list[str]]:
    """Return the metrics that suit a target, and any comments on them.

    Log loss comes first, as it reads the probabilities and so tells models apart with fewer rows.
    """
    if not dataset.task.classes:
        return ["rmse", "mae", "r2"], []
    if dataset.event_codes:
        return ["log_loss", "roc_auc", "brier", "observed_expected"], []
    counts = np.bincount(dataset.y, dataset.outcomes.weights)
    share = counts.min() / counts.sum()
    if share * len(counts) >= _RARE:
        return ["log_loss", "accuracy", "balanced_accuracy", "roc_auc"], []
    warning = (
        f"# CHECK: {dataset.task.classes[counts.argmin()]!r} is rare ({share:.1%} of the rows), so "
        "accuracy would reward ignoring it."
    )
    if len(counts) > 2:
        return ["log_loss", "balanced_accuracy", "macro_f1", "roc_auc"], [
            warning,
            "# To have a model predict it more often, give the model `class_weight: balanced`.",
            "# That distorts its probabilities, so then put balanced_accuracy first.",
        ]
    return ["log_loss", "roc_auc", "average_precision", "sensitivity", "specificity", "brier"], [
        warning,
        "# It is the positive class, unless `target.positive` names the other.",
        "# Few rows will reach a probability of 0.5. To predict it more often, add a line such as",
        "# `threshold: 0.1` or `threshold: {sensitivity: 90}`.",
    ]

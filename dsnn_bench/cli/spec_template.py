"""Write a first spec for a dataset: inferred types, comments on the doubtful ones, a sized grid."""

import json
import logging
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.inference import Guess, guess_type
from dsnn_bench.ingest.readers.files import read_table
from dsnn_bench.ingest.readers.layout import Header
from dsnn_bench.ingest.readers.openml import read_openml
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable
from dsnn_bench.ingest.target import doubtful_classes, looks_continuous, read_classes
from dsnn_bench.ingest.target_leakage import leaks_target
from dsnn_bench.spec.sections import SPEC_VERSION

log = logging.getLogger(__name__)

_OPENML = "openml:"
_MISSING = ("?",)
_LONGEST_PLAIN_KEY = 1000  # YAML's own limit
_LARGE, _VERY_LARGE = 2_500, 10_000
_RARE = 0.5
"""Of an even share of the rows."""


def spec_template(data: str, target: str, decimal: str | None, destination: Path | None) -> str:
    """The spec's text. Its `path` is relative to `destination`, or to the working directory."""
    if data.startswith(_OPENML):
        stem = data.removeprefix(_OPENML)
        raw, origin = read_openml(stem), f"openml: {_scalar(stem)}"
    else:
        raw = read_table(Path(data), Header(expected=[target], may_be_absent=True))
        stem = Path(data).name.partition(".")[0]
        origin = f"path: {_scalar(_path_from(destination, Path(data)))}"
    reader = CellReader(raw, _MISSING, decimal)
    column = _find_target(reader, target)
    bins = 2 if looks_continuous(reader, column) else None
    classes = read_classes(reader, column, bins)
    if len(classes.categories) < 2:
        raise InputError(f"{raw.source}, column {column.name!r}: only one class; is it the target?")
    labelled = np.flatnonzero(classes.notna())
    reader, classes = replace(reader, table=raw.take(labelled)), classes[labelled]
    guesses = {
        other.name: _with_checks(reader, other, classes, is_first=index == 0)
        for index, other in enumerate(reader.table.columns)
        if other.name != column.name
    }
    if not any(guess.feature for guess in guesses.values()):
        raise InputError(f"{raw.source}: no column besides the target is usable as a feature")

    name = re.sub(r"[^\w-]+", "_", destination.stem if destination else stem)[:28] or "experiment"
    lines = [
        "# The types are guesses: read the lines marked CHECK. `dsnn-bench check` tests edits.",
        f"version: {SPEC_VERSION}",
        f"name: {_scalar(name)}",
        "dataset:",
        f"  {origin}",
        *_target_lines(raw, column.name, bins, classes),
        *([f"  decimal: {_scalar(decimal)}"] if decimal else []),
        *_column_lines(guesses),
        "imputation: none  # each model copes in its own way; or any of mean, closest, indicator",
        *_experiment_lines(classes),
    ]
    if doubts := sum("CHECK:" in line for line in lines):
        log.warning("%d guesses need your eye: see the lines marked CHECK", doubts)
    return "\n".join(lines) + "\n"


def _path_from(destination: Path | None, data: Path) -> str:
    folder = (destination.parent if destination else Path()).resolve()
    with suppress(ValueError):  # on another drive
        relative = Path(os.path.relpath(data.resolve(), folder))
        if not data.is_absolute() or ".." not in relative.parts:
            return ("./" * relative.name.startswith("~")) + relative.as_posix()
    return data.resolve().as_posix()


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


def _with_checks(
    reader: CellReader, column: RawColumn, classes: pd.Categorical, *, is_first: bool
) -> Guess:
    """Read the column as guessed, so that a cell that `run` would refuse is refused now."""
    guess = guess_type(column, reader.missing, is_first=is_first)
    if guess.feature is None:
        return guess
    values = reader.read(column, guess.feature, learning=True)
    if leaks_target(values, np.asarray(classes.codes)):
        return Guess(
            guess.feature, "CHECK: may be target leakage; ignore it unless it is known first"
        )
    return guess


def _target_lines(
    raw: RawTable, target: str, bins: int | None, classes: pd.Categorical
) -> list[str]:
    lines = []
    if raw.numbered:
        lines += ["  # CHECK: the file seems to have no header.", f"  columns: {_flow(raw.names)}"]
    if bins:
        note = "CHECK: numbers, so cut into classes by quantile"
        lines.append(f"  target: {_flow({'column': target, 'bins': bins})}  # {note}")
    else:
        lines.append(f"  target: {_scalar(target)}")
    for name in doubtful_classes(classes):
        lines.append(f"  # CHECK: {name!r} counts as a class; add it to `missing` if it is not.")
    return lines


def _column_lines(guesses: dict[str, Guess]) -> list[str]:
    lines = [f"  missing: {_flow(_MISSING)}"]
    if ignored := {name: guess for name, guess in guesses.items() if guess.feature is None}:
        lines.append("  ignore:")
        lines += [f"    - {_scalar(name)}  # {guess.note}" for name, guess in ignored.items()]
    lines.append("  features:")
    for name, guess in guesses.items():
        if guess.feature:
            declared = guess.feature.to_spec()
            written = declared["type"] if len(declared) == 1 else _flow(declared)
            key = _scalar(name)
            if len(key) > _LONGEST_PLAIN_KEY:
                key = f"? {key}\n    "
            lines.append(f"    {key}: {written}" + f"  # {guess.note}" * bool(guess.note))
    return lines


def _metric_lines(classes: pd.Categorical) -> list[str]:
    counts = classes.value_counts()
    share = counts.min() / len(classes)
    if share * len(counts) >= _RARE:
        return [
            "metrics: [accuracy, balanced_accuracy, roc_auc, log_loss]  # the first one decides"
        ]
    proposed = (
        "roc_auc, average_precision, sensitivity, specificity, brier"
        if len(counts) == 2
        else "balanced_accuracy, macro_f1, roc_auc, log_loss"
    )
    return [
        f"# CHECK: {counts.idxmin()!r} is rare ({share:.1%} of the rows), so accuracy would reward "
        "ignoring it.",
        *["# It is the positive class, unless `target.positive` names the other."]
        * (len(counts) == 2),
        "# To have a model name it more often, give the model `class_weight: balanced`.",
        f"metrics: [{proposed}]  # the first one decides",
    ]


def _experiment_lines(classes: pd.Categorical) -> list[str]:
    rows = len(classes)
    if rows <= _LARGE:
        folds, repeats, prototypes, deep, neighbors = (
            min(8, rows),
            2,
            "[10%, 20%]",
            "20%",
            "[5, 15]",
        )
    else:
        folds, repeats = (8 if rows <= _VERY_LARGE else 5), 1
        prototypes, deep, neighbors = "300", "300", "15"
    return [
        f"cv: {{folds: {folds}, repeats: {repeats}, seed: 0}}",
        *_metric_lines(classes),
        "models:  # a list is a grid axis; `dsnn-bench list` shows every model and setting",
        "  WSNN: {}",
        f"  SNN: {{prototypes: {prototypes}}}",
        f"  DSNN: {{prototypes: {deep}, hidden: 200}}",
        "  MLP: {hidden: 200}",
        f"  KNN: {{neighbors: {neighbors}}}",
        "  RF: {trees: 100, encode: ranks}",
    ]


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return _scalar(value) if isinstance(value, str) else str(value)


def _scalar(text: str) -> str:
    """Quoted unless every YAML reader would take it as this very text."""
    special = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
    if re.fullmatch(r"([A-Za-z_]|\.*/)[\w./-]*( [\w./-]+)*", text) and text.lower() not in special:
        return text
    return "".join(
        char if char.isprintable() else f"\\U{ord(char):08x}"
        for char in json.dumps(text, ensure_ascii=False)
    )

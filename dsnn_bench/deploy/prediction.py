"""Predict the rows of a file with a saved model."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import largest_first, row_blocks
from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.core.levels import match_all
from dsnn_bench.deploy.final_model import FinalModel
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.readers.files import Encodings, read_table
from dsnn_bench.ingest.readers.layout import Header
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.parallel.progress import Progress

log = logging.getLogger(__name__)

_PROTOTYPES_SHOWN = 3
_CONTRIBUTIONS_SHOWN = 3
_ROWS_EXPLAINED_AT_ONCE = 200


def predict_file(
    model: FinalModel,
    data: Path,
    decimal: str | None,
    encoding: str | None,
    keep: Sequence[str],
    *,
    explain: bool,
) -> pd.DataFrame:
    """Return the `keep` columns, the prediction and any explanation for each row of a file."""
    has_prototypes = hasattr(model.estimator, "explain")
    if explain and not (has_prototypes or model.gives_contributions):
        raise InputError(
            f"--explain needs more than an earlier release saved with {model.label}; run `fit` "
            "again, or drop --explain"
        )
    raw = _read(model, data, Encodings(encoding, model.encoding), keep)
    kept = {column.name: column.texts() for column in CellReader(raw, (), None).find_all(keep)}
    rows = model.read_features(raw, decimal)
    # Only a time to an event is described by more than the name of its column.
    if (meaning := model.origin.get("target", model.target)) != model.target:
        log.info("p_event is the risk that %s", meaning)
    tables = [_predictions(model, rows)]
    if explain and has_prototypes:
        tables += _neighbours(model.explain(rows, _PROTOTYPES_SHOWN))
    if explain and model.gives_contributions:
        tables.append(_strongest_contributions(model, rows))
    if taken := [name for name in kept if any(name in table for table in tables)]:
        raise InputError(
            f"--keep {taken[0]}: the output has its own column of that name; rename it"
        )
    return pd.concat([pd.DataFrame(kept), *tables], axis=1)


def _read(model: FinalModel, data: Path, encodings: Encodings, keep: Sequence[str]) -> RawTable:
    """Read the file to predict.

    If the training file had no header, this file may lack one too, and may also lack the target.
    """
    names = model.estimator.schema_.names
    header = Header(expected=[*names, *keep], may_be_absent=bool(model.columns))
    raw = read_table(data, header, encodings)
    if model.columns and (raw.numbered or None in match_all(names, raw.names)):
        unlabelled = [name for name in model.columns if name != model.target]
        header = Header(model.columns if raw.width > len(unlabelled) else unlabelled)
        raw = read_table(data, header, encodings)
    if raw.blank_lines:
        lines = listing(map(str, raw.blank_lines))
        log.warning("%s: no prediction for the empty rows at line %s", data, lines)
    return raw


def _predictions(model: FinalModel, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the output columns of a class and its probabilities, or a number and its interval."""
    predicted, probabilities = model.predict(rows)
    if not model.classes:
        answers = pd.DataFrame({"prediction": predicted})
        if model.gives_intervals:
            answers[["prediction_low", "prediction_high"]] = model.predict_interval(rows)
        return answers
    if probabilities is None:
        log.warning("%s gives no probabilities, so their columns are blank", model.label)
        probabilities = np.full((len(rows), len(model.classes)), np.nan)
    answers = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in model.classes])
    answers.insert(0, "prediction", np.array(model.classes, dtype=object)[predicted])
    return answers


def _neighbours(explained: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the output columns that describe each row's nearest prototypes, a table per rank."""
    described = explained.drop(columns="row").rename(columns={"cells": "row"})
    target = "class" if "class" in described else "target"
    return [
        nearest[["similarity", target, "line", "agrees_on", "row"]]
        .round({"similarity": 6})
        .add_prefix(f"prototype{rank}_")
        .reset_index(drop=True)
        for rank, nearest in described.groupby("rank")
    ]


def _strongest_contributions(model: FinalModel, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the output columns for each row's largest contributions.

    With the base and the rest, they add up to the predicted number, or to the class's probability.
    """
    contributions = _contributions(model, rows)
    shares, names = contributions.to_numpy(copy=True), contributions.columns.to_numpy()
    all_rows = np.arange(len(shares))
    shown = {"contribution_base": model.base_values()[model.explained_output(rows)]}
    for rank, columns in enumerate(largest_first(np.abs(shares), _CONTRIBUTIONS_SHOWN).T, start=1):
        shown[f"contribution{rank}_column"] = names[columns]
        shown[f"contribution{rank}_value"] = shares[all_rows, columns]
        shares[all_rows, columns] = 0
    return pd.DataFrame(shown | {"contribution_rest": shares.sum(axis=1)})


def _contributions(model: FinalModel, rows: pd.DataFrame) -> pd.DataFrame:
    """Compute the contributions with a progress bar, as each row costs hundreds of predictions."""
    parts = []
    with Progress("Explaining", len(rows), "rows", quiet=False) as progress:
        for block in row_blocks(len(rows), 1, _ROWS_EXPLAINED_AT_ONCE):
            parts.append(model.contributions(rows.iloc[block]))
            progress.advance(len(parts[-1]))
    return pd.concat(parts)

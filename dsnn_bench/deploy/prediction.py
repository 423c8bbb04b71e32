"""Label the rows of a file with a saved model."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.deploy.model_file import SavedModel
from dsnn_bench.ingest.new_rows import read_features
from dsnn_bench.ingest.readers.files import read_table
from dsnn_bench.ingest.readers.layout import Header
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.ingest.readers.text import Encodings
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.table.levels import match_all

log = logging.getLogger(__name__)


def predict_file(
    model: SavedModel,
    data: Path,
    decimal: str | None,
    encoding: str | None,
    keep: Sequence[str],
    *,
    explain: bool,
) -> pd.DataFrame:
    estimator = model.estimator
    if explain and not isinstance(estimator, Explainable):
        raise InputError(
            f"--explain needs prototypes (snn, dsnn or wsnn), not {model.origin['label']}"
        )
    reader = model.reader(_read(model, data, Encodings(encoding, model.encoding), keep), decimal)
    kept = {column.name: column.texts() for column in reader.find_all(keep)}
    rows = read_features(reader, estimator.schema_)
    predicted, scores = model.predict(rows)
    output = pd.DataFrame({"prediction": np.array(model.classes, dtype=object)[predicted]})
    if scores is None or not estimator.gives_probabilities():
        log.warning("%s gives no probabilities, so their columns are blank", model.origin["label"])
        scores = np.full((len(rows), len(model.classes)), np.nan)
    parts = [output, pd.DataFrame(scores, columns=[f"p_{name}" for name in model.classes])]
    if explain and isinstance(estimator, Explainable):
        prototypes = pd.DataFrame(model.prototypes).set_index("index")
        for rank, nearest in (
            estimator.explain(rows)
            .drop(columns="row")
            .join(prototypes, on="prototype")
            .groupby("rank")
        ):
            shown = nearest[["similarity", "class", "line", "agrees_on", "row"]]
            parts.append(shown.round(6).add_prefix(f"prototype{rank}_").reset_index(drop=True))
    if taken := [name for name in kept if any(name in part for part in parts)]:
        raise InputError(
            f"--keep {taken[0]}: the output has its own column of that name; rename it"
        )
    return pd.concat([pd.DataFrame(kept), *parts], axis=1)


def _read(model: SavedModel, data: Path, encodings: Encodings, keep: Sequence[str]) -> RawTable:
    """If the training file had no header, this one may lack it too, and the target."""
    names = model.estimator.schema_.names
    header = Header(expected=[*names, *keep], may_be_absent=bool(model.columns))
    raw = read_table(data, header, encodings)
    if model.columns and (raw.numbered or None in match_all(names, raw.names)):
        unlabelled = [name for name in model.columns if name != model.target]
        header = Header(model.columns if raw.width > len(unlabelled) else unlabelled)
        raw = read_table(data, header, encodings)
    if raw.blank_lines:
        log.warning(
            "%s: no prediction for the empty rows at line %s",
            data,
            listing(map(str, raw.blank_lines)),
        )
    return raw

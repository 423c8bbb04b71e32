"""Label the rows of a file with a saved model."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.data.cells import CellReader
from dsnn_bench.data.features import UNSEEN, Nominal
from dsnn_bench.data.readers.files import read_table
from dsnn_bench.data.readers.layout import Header
from dsnn_bench.data.readers.raw import RawTable
from dsnn_bench.experiment.model_file import SavedModel
from dsnn_bench.models.explanation import Explainable

log = logging.getLogger(__name__)


def predict_file(model: SavedModel, data: Path, *, explain: bool) -> pd.DataFrame:
    estimator = model.estimator
    if explain and not isinstance(estimator, Explainable):
        raise InputError(
            f"--explain needs prototypes (snn, dsnn or wsnn), not {model.origin['label']}"
        )
    rows = _typed_rows(model, _read(model, data))
    predicted, scores = estimator.predict_with_scores(rows)
    output = pd.DataFrame({"prediction": np.array(model.classes, dtype=object)[predicted]})
    if scores is None or not estimator.gives_probabilities():
        log.warning("%s gives no probabilities, so their columns are blank", model.origin["label"])
        scores = np.full((len(rows), len(model.classes)), np.nan)
    parts = [output, pd.DataFrame(scores, columns=[f"p_{name}" for name in model.classes])]
    if explain and isinstance(estimator, Explainable):
        prototypes = pd.DataFrame(model.prototypes).set_index("place")
        for rank, nearest in (
            estimator.explain(rows)
            .drop(columns="row")
            .join(prototypes, on="prototype")
            .groupby("rank")
        ):
            shown = nearest[["similarity", "class", "line", "agrees_on", "row"]]
            parts.append(shown.round(6).add_prefix(f"prototype{rank}_").reset_index(drop=True))
    return pd.concat(parts, axis=1)


def _read(model: SavedModel, data: Path) -> RawTable:
    """After training on a file with no header, take one with or without its target, or a header."""
    names = model.estimator.schema_.names
    raw = read_table(data, Header(expected=names, may_be_absent=bool(model.columns)))
    if not raw.numbered:
        return raw
    unlabelled = [name for name in model.columns if name != model.target]
    return read_table(
        data, Header(unlabelled if len(raw.columns) == len(unlabelled) else model.columns)
    )


def _typed_rows(model: SavedModel, raw: RawTable) -> pd.DataFrame:
    reader, schema = CellReader(raw, model.missing, model.decimal), model.estimator.schema_
    columns = {}
    for name, feature, column in zip(
        schema.names, schema.features, reader.find_all(schema.names), strict=True
    ):
        columns[name] = values = reader.read(column, feature, learning=False)
        if isinstance(feature, Nominal) and isinstance(values, pd.Categorical):
            levels = values.categories
            if len(unseen := levels[feature.codes(levels.tolist()) == UNSEEN]):
                log.warning(
                    "%s, column %r: training never saw %s",
                    raw.source,
                    name,
                    listing(map(repr, unseen)),
                )
    return pd.DataFrame(columns)

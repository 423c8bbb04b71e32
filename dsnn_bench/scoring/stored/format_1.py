"""Bring a result folder of format 1 up to format 2, in memory."""

import json
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array
from dsnn_bench.scoring.stored.columns import (
    ARTIFACTS_KEY,
    DEFAULT_CORRECTED_COLUMNS,
    corrected_columns,
    summary_columns,
)
from dsnn_bench.tasks.classification import MAJORITY, Classification


def upgraded_summary(summary: pd.DataFrame, run: dict[str, Any]) -> pd.DataFrame:
    """Format 1 corrected the accuracy alone."""
    metrics = run["spec"]["metrics"]
    own = summary[DEFAULT_CORRECTED_COLUMNS]
    corrected = own.set_axis(corrected_columns("accuracy"), axis=1)
    columns = summary_columns(list(dict.fromkeys(["accuracy", *metrics])), has_test=False)
    return summary.join(corrected).reindex(columns=columns)


def upgraded_details(details: dict[str, Any], run: dict[str, Any]) -> dict[str, Any]:
    classes, counts = zip(*details["classes"].items(), strict=True)
    y = np.repeat(np.arange(len(classes)), counts)
    pooled = [name for name in run["spec"]["metrics"] if name != "accuracy" and details["pooled"]]
    added = {"pooled_metrics": pooled, "baselines": {MAJORITY: details["baseline"]}}
    return details | Classification.of(classes, y).details(y) | added


def upgraded_run(run: dict[str, Any]) -> dict[str, Any]:
    """Its report always showed the accuracy, and goes on doing so."""
    metrics = list(dict.fromkeys([*run["spec"]["metrics"], "accuracy"]))
    return run | {"format_version": 2, "spec": run["spec"] | {"metrics": metrics}}


def upgraded_arrays(
    arrays: dict[str, Array], details: dict[str, Any], folds: pd.DataFrame
) -> dict[str, Array]:
    """It kept neither groups nor inner folds, and only the chosen points' artifacts."""
    train = [line != fold for line in arrays["fold"] for fold in range(line.max() + 1)]
    added = {"train": np.array(train), "row": np.arange(len(arrays["truth"]))}
    artifacts = {}
    for entry in (entry for entry in details["models"] if "chosen" in entry):
        key = entry["imputation"], entry["model"]
        points = folds.set_index(["imputation", "model"]).loc[[key], "parameters"].unique()
        artifacts[*key, points[np.bincount(entry["chosen"]).argmax()]] = entry[ARTIFACTS_KEY]
    for number, key in enumerate(arrays["index"].tolist()):
        scores = arrays.get(f"scores_{number}", np.array([-1]))
        notes = {
            "probabilities": bool(scores.min() >= 0 and np.allclose(scores.sum(axis=-1), 1)),
            "artifacts": artifacts.get(tuple(key), {}),
            "importance": [],
        }
        added[f"notes_{number}"] = np.frombuffer(json.dumps(notes).encode(), dtype=np.uint8)
    return arrays | added

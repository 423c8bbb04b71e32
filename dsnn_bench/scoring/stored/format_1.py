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
    """Add the columns that format 1 lacked. It corrected only the accuracy."""
    metrics = run["spec"]["metrics"]
    stored = summary[DEFAULT_CORRECTED_COLUMNS]
    corrected = stored.set_axis(corrected_columns("accuracy"), axis=1)
    columns = summary_columns(list(dict.fromkeys(["accuracy", *metrics])), has_test=False)
    return summary.join(corrected).reindex(columns=columns)


def upgraded_details(details: dict[str, Any], run: dict[str, Any]) -> dict[str, Any]:
    """Add what format 1 lacked: the positive class, the pooled metrics and named baselines."""
    classes, counts = zip(*details["classes"].items(), strict=True)
    y = np.repeat(np.arange(len(classes)), counts)
    pooled = [name for name in run["spec"]["metrics"] if name != "accuracy" and details["pooled"]]
    added = {"pooled_metrics": pooled, "baselines": {MAJORITY: details["baseline"]}}
    return details | Classification.of(classes, y).details(y) | added


def upgraded_run(run: dict[str, Any]) -> dict[str, Any]:
    """Mark the run as format 2, and add accuracy to its metrics, as its report always showed it."""
    metrics = list(dict.fromkeys([*run["spec"]["metrics"], "accuracy"]))
    return run | {"format_version": 2, "spec": run["spec"] | {"metrics": metrics}}


def upgraded_arrays(
    arrays: dict[str, Array], details: dict[str, Any], folds: pd.DataFrame
) -> dict[str, Array]:
    """Add the arrays that format 1 lacked, as far as they can be rebuilt.

    Format 1 kept neither groups nor inner folds, and only the chosen points' artifacts.
    """
    train = [line != fold for line in arrays["fold"] for fold in range(line.max() + 1)]
    added = {"train": np.array(train), "row": np.arange(len(arrays["truth"]))}
    artifacts = {}
    for entry in details["models"]:
        if "chosen" not in entry:  # The label failed.
            continue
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

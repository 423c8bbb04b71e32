"""Bring a result folder of format 2 or 3 up to format 4, in memory.

Those formats ranked the labels by their best grid point, and their corrected values pooled the
folds. `folds.csv` is enough to compute today's estimate, so the predictions are not needed. An
interval does need them, so the stored one keeps its width and moves with its estimate.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.scoring.selection import by_mean_score, choose_for_each_fold
from dsnn_bench.scoring.stored import columns
from dsnn_bench.tasks.catalogue import stored_task
from dsnn_bench.tasks.classification import mean_counts
from dsnn_bench.tasks.metrics import Metric, mean_of_known
from dsnn_bench.tasks.regression import excess_kurtosis

EARLIER_INTERVALS = "earlier_intervals"
"""The key of `run.json` that marks an upgraded run, until its predictions are judged again."""

Record = dict[str, Any]


def upgraded(
    summary: pd.DataFrame, folds: pd.DataFrame, details: Record, run: Record
) -> tuple[pd.DataFrame, Record, Record]:
    """Returns the new summary, details and run."""
    task, spec = stored_task(details), run["spec"]
    metrics = [task.metric(name) for name in dict.fromkeys([task.default_metric, *spec["metrics"]])]
    summary, models = summary.copy(), []
    for entry in details["models"]:
        if "chosen" not in entry:  # The label failed.
            models.append(entry)
            continue
        row = (summary["imputation"] == entry["imputation"]) & (summary["model"] == entry["model"])
        chosen, fold_scores = _chosen_without_each_fold(entry, folds, details, spec), {}
        for metric in metrics:
            scores = _fold_scores(entry, chosen, metric, folds, details)
            if scores is None:  # The stored value is the only one without selection bias.
                scores = np.full(len(entry["chosen"]), math.nan)
            elif chosen == entry["chosen"]:
                _move_estimate(summary, row, metric, summary.loc[row, metric.name].item())
            else:
                _move_estimate(summary, row, metric, mean_of_known(scores))
            fold_scores[metric.name] = columns.as_json(scores, metric)
        added = {"corrected_chosen": chosen, "corrected_folds": fold_scores, "selection_sd": 0.0}
        models.append(_with_diagnostics(entry, folds["repeat"].nunique()) | added)
    default_columns = columns.corrected_columns(task.default_metric)
    summary[columns.DEFAULT_CORRECTED_COLUMNS] = summary[default_columns]
    return (
        columns.add_ranks(summary, task.metric(spec["metrics"][0])),
        details | {"untrained_classes": {}, "models": models},
        run | {"format_version": 4, EARLIER_INTERVALS: True},
    )


def _chosen_without_each_fold(
    entry: Record, folds: pd.DataFrame, details: Record, spec: Record
) -> list[int] | None:
    """None if the metric that chose has no score of each fold's own to choose by."""
    name = entry.get("selected_by", spec["metrics"][0])
    scores = columns.scores_by_point(folds, entry["imputation"], entry["model"], name)
    if len(scores) == 1 or spec["cv"]["selection"] == "nested":
        return entry["chosen"]
    if name in details["pooled_metrics"]:
        return None
    repeats = folds["repeat"].to_numpy()[: scores.shape[1]]
    selector = by_mean_score(scores, stored_task(details).metric(name))
    return [int(point) for point in choose_for_each_fold(selector, repeats)]


def _fold_scores(
    entry: Record, chosen: list[int] | None, metric: Metric, folds: pd.DataFrame, details: Record
) -> Floats | None:
    """None if they cannot be told: one point's pooled score cannot be mixed with another's."""
    if chosen is None or (metric.name in details["pooled_metrics"] and len(set(chosen)) > 1):
        return None
    scores = columns.scores_by_point(folds, entry["imputation"], entry["model"], metric.name)
    return scores[chosen, np.arange(len(chosen))]


def _move_estimate(summary: pd.DataFrame, row: pd.Series, metric: Metric, value: float) -> None:
    estimate, *ends = columns.corrected_columns(metric.name)
    moved = summary.loc[row, ends].add(value - summary.loc[row, estimate], axis=0)
    summary.loc[row, ends] = metric.rounded(moved.clip(*metric.limits), columns.DECIMALS)
    summary.loc[row, estimate] = metric.rounded(value, columns.DECIMALS)


def _with_diagnostics(entry: Record, repeats: int) -> Record:
    entry = dict(entry)
    if "confusion" in entry:
        entry["confusion"] = mean_counts(np.array(entry["confusion"]), repeats)
    if points := entry.get("points"):
        entry["error_kurtosis"] = excess_kurtosis(
            np.subtract(points["observed"], points["predicted"])
        )
    if "test" in entry:
        entry["test"] = _with_diagnostics(entry["test"], repeats=1)
    return entry

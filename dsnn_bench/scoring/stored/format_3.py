"""Bring a result folder of format 3 or earlier up to format 4, in memory.

Those formats ranked the labels by their best grid point, and their corrected values pooled the
folds. `folds.csv` is enough to compute today's estimate, so the predictions are not needed. An
interval does need them, so the stored one keeps its width and moves with its estimate.
"""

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
    """Return the summary, details and run as format 4 has them."""
    task = stored_task(details)
    spec = run["spec"]
    metrics = [task.metric(name) for name in dict.fromkeys([task.default_metric, *spec["metrics"]])]
    summary = summary.copy()
    models = [dict(entry) for entry in details["models"]]
    finished = [entry for entry in models if "chosen" in entry]
    for entry in finished:
        entry["corrected_chosen"] = _chosen_without_each_fold(entry, folds, details, spec)
        entry |= {"corrected_folds": {}, "selection_sd": 0.0}
        entry |= _diagnostics(entry, folds["repeat"].nunique())
    for metric in metrics:
        _upgrade_estimates(summary, finished, metric, folds, details)
    default_columns = columns.corrected_columns(task.default_metric)
    summary[columns.DEFAULT_CORRECTED_COLUMNS] = summary[default_columns]
    return (
        columns.add_ranks(summary, task.metric(spec["metrics"][0])),
        details | {"untrained_classes": {}, "models": models},
        run | {"format_version": 4, EARLIER_INTERVALS: True},
    )


def _upgrade_estimates(
    summary: pd.DataFrame,
    entries: list[Record],
    metric: Metric,
    folds: pd.DataFrame,
    details: Record,
) -> None:
    """Change the summary's estimates of one metric, and give each entry its folds' scores."""
    scores = [_fold_scores(entry, metric, folds, details) for entry in entries]
    # If one label must keep its stored value, all do, so that they are ranked by one method.
    has_stored_values = summary[columns.estimate_column(metric.name)].notna().any()
    keeps_stored_values = has_stored_values and any(label_scores is None for label_scores in scores)
    for entry, label_scores in zip(entries, scores, strict=True):
        if label_scores is None or keeps_stored_values:
            entry["corrected_folds"][metric.name] = [None] * len(entry["chosen"])
            continue
        entry["corrected_folds"][metric.name] = columns.as_json(label_scores, metric)
        row = (summary["imputation"] == entry["imputation"]) & (summary["model"] == entry["model"])
        is_plain_mean = entry["corrected_chosen"] == entry["chosen"]
        value = (
            summary.loc[row, metric.name].item() if is_plain_mean else mean_of_known(label_scores)
        )
        _move_estimate(summary, row, metric, value)


def _chosen_without_each_fold(
    entry: Record, folds: pd.DataFrame, details: Record, spec: Record
) -> list[int] | None:
    """Return the grid point that the other folds choose for each fold.

    The result is None if the choosing metric pooled the folds, which leaves no scores to choose by.
    """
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
    entry: Record, metric: Metric, folds: pd.DataFrame, details: Record
) -> Floats | None:
    """Return each fold's score at its chosen point, or None if `folds.csv` cannot give them.

    That is so if the points are unknown, or if the metric pools the folds and they chose different
    points: one point's pooled score cannot be mixed with another's.
    """
    chosen = entry["corrected_chosen"]
    if chosen is None or (metric.name in details["pooled_metrics"] and len(set(chosen)) > 1):
        return None
    scores = columns.scores_by_point(folds, entry["imputation"], entry["model"], metric.name)
    return scores[chosen, np.arange(len(chosen))]


def _move_estimate(summary: pd.DataFrame, row: pd.Series, metric: Metric, value: float) -> None:
    """Set a row's estimate to `value` in place, and shift its interval by the same amount."""
    estimate, *ends = columns.corrected_columns(metric.name)
    moved = summary.loc[row, ends].add(value - summary.loc[row, estimate], axis=0)
    summary.loc[row, ends] = metric.rounded(moved.clip(*metric.limits), columns.DECIMALS)
    summary.loc[row, estimate] = metric.rounded(value, columns.DECIMALS)


def _diagnostics(entry: Record, repeats: int) -> Record:
    """Return the diagnostics that format 4 changed, from a label's details or its `test` entry."""
    changed: Record = {}
    if "confusion" in entry:
        changed["confusion"] = mean_counts(np.array(entry["confusion"]), repeats)
    if points := entry.get("points"):
        errors = np.subtract(points["observed"], points["predicted"])
        changed["error_kurtosis"] = excess_kurtosis(errors)
    if "test" in entry:
        changed["test"] = entry["test"] | _diagnostics(entry["test"], repeats=1)
    return changed

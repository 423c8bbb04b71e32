"""Bring a result folder of an earlier format up to the present one, in memory.

Formats 1, 3 and 4 were released. Each has a step that gives the next.
"""

import json
import shlex
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.results import columns
from dsnn_bench.results.archive import json_array
from dsnn_bench.results.earlier_tests import with_earlier_tests
from dsnn_bench.results.records import LabelRecord
from dsnn_bench.scoring.selection import by_mean_score, choose_for_each_fold
from dsnn_bench.tasks.catalogue import stored_task
from dsnn_bench.tasks.classification import MAJORITY, Classification, mean_counts
from dsnn_bench.tasks.metrics import Metric, mean_of_known
from dsnn_bench.tasks.outcomes import Outcomes

Json = dict[str, Any]

_UNNAMED_ESTIMATE = ["corrected", "corrected_low", "corrected_high"]
"""Up to format 4, these columns held the estimate of the task's default metric."""


@dataclass
class StoredContent:
    """A folder's main files, as they were read. The steps change them in place."""

    run: Json
    details: Json
    summary: pd.DataFrame
    folds: pd.DataFrame

    def migrate(self) -> None:
        steps = {1: _from_format_1, 3: _from_format_3, 4: _from_format_4}
        for version, step in steps.items():
            if self.run["format_version"] <= version:
                step(self)


def _from_format_1(stored: StoredContent) -> None:
    """Add the positive class, the pooled metrics, named baselines and each metric's columns."""
    spec, details = stored.run["spec"], stored.details
    # Its report always showed accuracy, which was also the only metric that it corrected.
    spec["metrics"] = list(dict.fromkeys([*spec["metrics"], "accuracy"]))
    stored.summary[columns.corrected_columns("accuracy")] = stored.summary[_UNNAMED_ESTIMATE]
    metrics = list(dict.fromkeys(["accuracy", *spec["metrics"]]))
    headers = columns.summary_columns(metrics, has_test=False)
    stored.summary = stored.summary.reindex(columns=headers)
    classes, counts = zip(*details["classes"].items(), strict=True)
    y = np.repeat(np.arange(len(classes)), counts)
    details |= Classification.of(classes, y).details(Outcomes(y))
    details["pooled_metrics"] = metrics[1:] if details["pooled"] else []
    details["baselines"] = {MAJORITY: details["baseline"]}


def _from_format_3(stored: StoredContent) -> None:
    """Compute the corrected estimates, and rank the labels by them.

    Format 3 ranked the labels by their best grid point, and its corrected values pooled the folds.
    `folds.csv` is enough to compute today's estimate, so the predictions are not needed. An
    interval does need them, so the stored one keeps its width and moves with its estimate.
    """
    spec, details, folds = stored.run["spec"], stored.details, stored.folds
    task = stored_task(details)
    finished = [entry for entry in details["models"] if "chosen" in entry]
    for entry in finished:
        entry["corrected_chosen"] = _chosen_without_each_fold(stored, entry)
        entry |= {"corrected_folds": {}, "selection_sd": 0.0}
        entry |= _diagnostics(entry, folds["repeat"].nunique())
    for name in dict.fromkeys([task.default_metric, *spec["metrics"]]):
        _upgrade_estimates(stored, finished, task.metric(name))
    stored.summary = columns.add_ranks(stored.summary, task.metric(spec["metrics"][0]))
    details["untrained_classes"] = {}
    stored.run["earlier_intervals"] = True


def _chosen_without_each_fold(stored: StoredContent, entry: Json) -> list[int] | None:
    """Return the grid point that the other folds choose for each fold.

    The result is None if the choosing metric pooled the folds, which leaves no scores to choose by.
    """
    spec, details, folds = stored.run["spec"], stored.details, stored.folds
    name = entry.get("selected_by", spec["metrics"][0])
    scores = columns.scores_by_point(folds, entry["imputation"], entry["model"], name)
    if len(scores) == 1 or spec["cv"]["selection"] == "nested":
        return entry["chosen"]
    if name in details["pooled_metrics"]:
        return None
    repeats = folds["repeat"].to_numpy()[: scores.shape[1]]
    selector = by_mean_score(scores, stored_task(details).metric(name))
    return choose_for_each_fold(selector, repeats)


def _upgrade_estimates(stored: StoredContent, entries: list[Json], metric: Metric) -> None:
    """Change the summary's estimates of one metric, and give each entry its folds' scores."""
    summary = stored.summary
    scores = [_fold_scores(stored, entry, metric) for entry in entries]
    # If one label must keep its stored value, all do, so that they are ranked by one method.
    has_stored_values = summary[columns.estimate_column(metric.name)].notna().any()
    keeps_stored_values = has_stored_values and any(label_scores is None for label_scores in scores)
    for entry, label_scores in zip(entries, scores, strict=True):
        if label_scores is None or keeps_stored_values:
            entry["corrected_folds"][metric.name] = [None] * len(entry["chosen"])
            continue
        entry["corrected_folds"][metric.name] = columns.as_json(label_scores, metric)
        row = (summary["imputation"] == entry["imputation"]) & (summary["model"] == entry["model"])
        if entry["corrected_chosen"] == entry["chosen"]:  # The estimate is the plain mean.
            value = summary.loc[row, metric.name].item()
        else:
            value = mean_of_known(label_scores)
        _move_estimate(summary, row, metric, value)


def _fold_scores(stored: StoredContent, entry: Json, metric: Metric) -> Floats | None:
    """Return each fold's score at its chosen point, or None if `folds.csv` cannot give them.

    That is so if the points are unknown, or if the metric pools the folds and they chose different
    points: one point's pooled score cannot be mixed with another's.
    """
    chosen = entry["corrected_chosen"]
    if chosen is None or (metric.name in stored.details["pooled_metrics"] and len(set(chosen)) > 1):
        return None
    scores = columns.scores_by_point(stored.folds, entry["imputation"], entry["model"], metric.name)
    return scores[chosen, np.arange(len(chosen))]


def _move_estimate(summary: pd.DataFrame, row: pd.Series, metric: Metric, value: float) -> None:
    """Set a row's estimate to `value` in place, and shift its interval by the same amount."""
    estimate, *ends = columns.corrected_columns(metric.name)
    moved = summary.loc[row, ends].add(value - summary.loc[row, estimate], axis=0)
    summary.loc[row, ends] = metric.rounded(moved.clip(*metric.limits), columns.DECIMALS)
    summary.loc[row, estimate] = metric.rounded(value, columns.DECIMALS)


def _diagnostics(entry: Json, repeats: int) -> Json:
    """Return the diagnostics that format 4 changed, from a label's details or its `test` entry."""
    changed: Json = {}
    if "confusion" in entry:
        changed["confusion"] = mean_counts(np.array(entry["confusion"]), repeats)
    if "test" in entry:
        changed["test"] = entry["test"] | _diagnostics(entry["test"], repeats=1)
    return changed


def _from_format_4(stored: StoredContent) -> None:
    """Drop what only repeated other figures, and add the request and the outcome of the tests."""
    stored.summary = summary = stored.summary.drop(columns=_UNNAMED_ESTIMATE, errors="ignore")
    if "classes" not in stored.details:  # A regression's RMSE takes the place of its accuracy.
        del summary["accuracy"], stored.folds["accuracy"]
        summary.insert(summary.columns.get_loc("std"), "rmse", summary.pop("rmse"))
    for entry in stored.details["models"]:
        entry.pop("fold_accuracies", None)
        entry.pop("fold_rmses", None)
        if "exhibits" in entry:
            entry["artifacts"] = entry.pop("exhibits")
    words = shlex.split(stored.run["command"], comments=True)
    stored.run["spec_name"] = words[2] if words else None
    stored.run["only_some_labels"] = "--models" in words
    stored.summary = with_earlier_tests(summary, stored.run, stored.details)
    stored.run |= {"earlier_tests": True, "format_version": 5}


def completed_arrays(
    arrays: dict[str, Array], labels: list[LabelRecord], folds: pd.DataFrame
) -> dict[str, Array]:
    """Add the arrays that `predictions.npz` lacked in format 1, as far as they can be rebuilt.

    Format 1 kept neither groups nor inner folds, and only the chosen points' artifacts.
    """
    train = [line != fold for line in arrays["fold"] for fold in range(line.max() + 1)]
    added = {"train": np.array(train), "row": np.arange(len(arrays["truth"]))}
    artifacts = {}
    for label in labels:
        if label.chosen is not None:
            key = label.imputation, label.model
            points = folds.set_index(["imputation", "model"]).loc[[key], "parameters"].unique()
            artifacts[*key, points[np.bincount(label.chosen).argmax()]] = label.artifacts
    for number, key in enumerate(arrays["index"].tolist()):
        scores = arrays.get(f"scores_{number}", np.array([-1]))
        notes = {
            "probabilities": bool(scores.min() >= 0 and np.allclose(scores.sum(axis=-1), 1)),
            "artifacts": artifacts.get(tuple(key), {}),
        }
        added[f"notes_{number}"] = json_array(notes)
    return arrays | added


def interpretations_of(
    arrays: dict[str, Array], labels: list[LabelRecord], folds: pd.DataFrame
) -> Array:
    """Gather each label's importances, which format 4 stored with each of its grid points."""
    by_point: dict[Any, Any] = {
        tuple(key): json.loads(arrays[f"notes_{number}"].tobytes()).get("importance")
        for number, key in enumerate(arrays["index"].tolist())
    }
    found = []
    for label in labels:
        key = label.imputation, label.model
        is_own = (folds["imputation"] == label.imputation) & (folds["model"] == label.model)
        points: list[Any] = [
            by_point.get((*key, text)) for text in folds["parameters"][is_own].unique()
        ]
        chosen = label.corrected_chosen or label.chosen
        if chosen and all(points):
            importance = [points[point][fold] for fold, point in enumerate(chosen)]
            found.append([*key, {"importance": importance}])
    return json_array(found)

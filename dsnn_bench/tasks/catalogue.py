"""The tasks that a spec can name."""

from collections.abc import Mapping, Sequence
from typing import Any

from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.tasks.classification import Classification
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.regression import Regression
from dsnn_bench.tasks.task import Task

TASKS: dict[str, type[Task]] = {Classification.name: Classification, Regression.name: Regression}


def stored_task(details: Mapping[str, Any]) -> Task:
    """Rebuild a run's task from `details.json`, which names the task only for regression."""
    return TASKS[details.get("task", Classification.name)].from_details(details)


def check_metrics(task: str, metrics: Sequence[str]) -> None:
    """Raise `SettingError` unless the metrics suit the task and the first can rank models."""
    for metric in metrics:
        _check_metric(task, metric)
    if metrics and METRICS[metrics[0]].of_calibration:
        raise SettingError(
            f"{metrics[0]} cannot be the primary metric, as neither its highest nor its lowest "
            "value is best; list it after one that can rank the models, such as brier or roc_auc"
        )


def check_classes(task: Task, metrics: Sequence[str]) -> None:
    """Raise `SettingError` if a metric needs two classes and the target does not have two."""
    for metric in metrics:
        if METRICS[metric].needs_two_classes and len(task.classes) != 2:
            raise SettingError(
                f"{metric} is for two classes, and this target has {len(task.classes)}; merge them "
                "into two, or use another metric"
            )


def _check_metric(task: str, metric: str) -> None:
    suitable = TASKS[task].metric_names
    if metric not in METRICS:
        raise SettingError(unknown("metric", metric, suitable))
    if metric not in suitable:
        raise SettingError(f"{metric} is no metric for {task}; choose from {', '.join(suitable)}")

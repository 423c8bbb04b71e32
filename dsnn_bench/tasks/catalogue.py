"""The tasks that a spec can name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dsnn_bench.core.errors import SettingError
from dsnn_bench.tasks.classification import Classification
from dsnn_bench.tasks.metrics import Metric, find_metric
from dsnn_bench.tasks.regression import Regression
from dsnn_bench.tasks.task import Task

TASKS: dict[str, type[Task]] = {Classification.name: Classification, Regression.name: Regression}


def stored_task(details: Mapping[str, Any]) -> Task:
    """Rebuild a run's task from `details.json`, which names the task only for regression."""
    return TASKS[details.get("task", Classification.name)].from_details(details)


def with_metrics(task: Any, own: Iterable[Metric]) -> Task:
    return replace(task, own_metrics=tuple(own))


def check_metrics(task: Task, names: Sequence[str]) -> None:
    """Raise `SettingError` unless the metrics suit the task and the first can rank models."""
    metrics = [find_metric(name, task.name, task.own_metrics) for name in names]
    if metrics and metrics[0].of_calibration:
        raise SettingError(
            f"{names[0]} cannot be the primary metric, as neither its highest nor its lowest "
            "value is best; list it after one that can rank the models, such as brier or roc_auc"
        )
    for name in names:
        if task.metric(name).needs_two_classes and len(task.classes) != 2:
            raise SettingError(
                f"{name} is for two classes, and this target has {len(task.classes)}; merge them "
                "into two, or use another metric"
            )

"""The tasks that a spec can name."""

from collections.abc import Mapping
from typing import Any

from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.tasks.classification import Classification
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.regression import Regression
from dsnn_bench.tasks.task import Task

TASKS: dict[str, type[Task]] = {Classification.name: Classification, Regression.name: Regression}


def stored_task(details: Mapping[str, Any]) -> Task:
    return TASKS[details.get("task", Classification.name)].from_details(details)


def check_metric(task: str, metric: str) -> None:
    fitting = TASKS[task].metric_names
    if metric not in METRICS:
        raise SettingError(unknown("metric", metric, fitting))
    if metric not in fitting:
        raise SettingError(f"{metric} is no metric for {task}; choose from {', '.join(fitting)}")

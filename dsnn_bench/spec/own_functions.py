"""Find the functions that a spec names, and try them on its data before anything trains."""

from pathlib import Path

from dsnn_bench.core.errors import under
from dsnn_bench.parallel.own_functions import OwnFunction
from dsnn_bench.scoring.own_metrics import OwnMetric
from dsnn_bench.spec.sections import Spec
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.catalogue import check_metrics
from dsnn_bench.tasks.task import Task


def with_own_metrics(spec: Spec, dataset: Dataset, folder: Path) -> Task:
    """Return the dataset's task with the user's metrics, and refuse one that it cannot use."""
    metrics = []
    with under("metrics"):
        for index, metric in enumerate(spec.metrics):
            if isinstance(metric, OwnMetric):
                with under(str(index), "function"):
                    function = OwnFunction.find(metric.function, folder)
                with under(str(index)):
                    metrics.append(metric.tried(dataset.task, function, dataset.outcomes))
        task = dataset.task.with_own_metrics(metrics)
        check_metrics(task, spec.metric_names)
    return task

"""Find the functions that a spec names, and try them on its data before anything trains."""

from dataclasses import replace
from pathlib import Path

from dsnn_bench.core.errors import under
from dsnn_bench.parallel.own_functions import OwnFunction
from dsnn_bench.scoring.own_metrics import OwnMetric
from dsnn_bench.similarity.partial import fit_partial
from dsnn_bench.spec.sections import Spec
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.falloff import FUNCTION, names_a_function
from dsnn_bench.table.own_measure import Function, OwnMeasure
from dsnn_bench.table.table import Table
from dsnn_bench.tasks.catalogue import check_metrics, with_metrics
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
        task = with_metrics(dataset.task, metrics)
        check_metrics(task, spec.metric_names)
    return task


def without_own_measures(dataset: Dataset) -> Dataset:
    """Take the named functions out of the features, as only some fits depend on them."""
    features = {
        name: replace(feature, measure=None) if names_a_function(feature.measure) else feature
        for name, feature in dataset.features.items()
    }
    return replace(dataset, features=features)


def own_measures(spec: Spec, dataset: Dataset, folder: Path) -> dict[str, OwnFunction]:
    """Return the function of each column that names one as its `measure`."""
    functions = {}
    for name, feature in (spec.dataset.features or {}).items():
        if names_a_function(feature.measure) and name in dataset.features:
            with under("dataset", "features", name, "measure"):
                functions[name] = OwnFunction.find(feature.measure[FUNCTION], folder)
                functions[name].in_worker(_try_measure, dataset.table().select((name,)))
    return functions


def _try_measure(function: Function, column: Table) -> None:
    ((feature, values),) = column.columns()
    fit_partial(replace(feature, measure=OwnMeasure(function)), values)

"""Refuse, before any training, what does not suit the dataset."""

from functools import cache
from typing import Any

from dsnn_bench.core.errors import SettingError, listing, under
from dsnn_bench.kinds.nested_settings import nested_settings
from dsnn_bench.models.foreign.libraries import takes_second_class_as_positive
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.findings import NEGATIVE_NAMES
from dsnn_bench.spec.memory import refuse_excess_memory
from dsnn_bench.tasks.catalogue import check_classes
from dsnn_bench.tasks.classification import Classification


def check_against_dataset(experiment: Experiment) -> None:
    splits, request = experiment.splits, experiment.request
    if experiment.spec.importance and max(len(split.test) for split in splits) < 2:
        problem = "a test fold of one row has nothing to shuffle; use fewer folds, or turn this off"
        raise SettingError(problem, ("importance",))
    with under("metrics"):
        check_classes(experiment.task, experiment.spec.metrics)
    with under("threshold"):
        _check_threshold(experiment)
    table_of = cache(experiment.dataset.table().select)
    for grid in experiment.grids:
        with under("models", grid.label):
            for point in grid.points:
                table = table_of(experiment.columns_of(point))
                experiment.estimator(grid, point).check_columns(table)
                _check_positive_class(experiment, point)
    if request.runs_here:
        on_all_rows = request.trains_on_all_rows or experiment.test_set
        largest_fold = max(len(split.train) for split in splits)
        refuse_excess_memory(experiment, len(experiment.dataset.y) if on_all_rows else largest_fold)


def _check_threshold(experiment: Experiment) -> None:
    if (threshold := experiment.spec.threshold) is None:
        return
    threshold.check_suits(experiment.task, experiment.spec.metrics[0])
    if lacking := [grid.label for grid in experiment.grids if grid.lacks_probabilities]:
        raise SettingError(
            f"a threshold needs probabilities, and there are none from {listing(lacking)}; remove "
            "such a label, or run the others with --models"
        )


def _check_positive_class(experiment: Experiment, point: dict[str, Any]) -> None:
    """Refuse a parameter that would weight the wrong class.

    The boosting libraries take the second class as positive, whichever class the spec means.
    """
    task = experiment.task
    if not isinstance(task, Classification) or len(task.classes) != 2 or task.positive == 1:
        return
    is_declared = experiment.spec.dataset.target.positive is not None
    if not is_declared and task.classes[0].casefold() in NEGATIVE_NAMES:
        return  # This class is positive only because it is rarer. The user will mean the other.
    positive, other = task.classes
    for keys, value in nested_settings(point):
        if takes_second_class_as_positive(keys[-1], value):
            raise SettingError(
                f"it would apply to {other!r}, which sorts last, but the positive class is "
                f"{positive!r}; give the label `class_weight: {{{positive}: WEIGHT}}` instead",
                keys,
            )

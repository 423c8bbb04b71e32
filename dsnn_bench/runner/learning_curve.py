"""Train a label on parts of each training fold, to see whether more rows would help."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import FitError
from dsnn_bench.core.seeds import generator
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.execution import Executor
from dsnn_bench.runner.plan import Plan, plan_fit
from dsnn_bench.scoring.choices import Choices
from dsnn_bench.scoring.out_of_fold import TRAINING_ROWS, PointPredictions, Split
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.predictions import averaged

_DIVISORS = (8, 4, 2)


def learning_curve(
    experiment: Experiment, choices: Choices, executor: Executor, cache: Cache | None
) -> list[PointPredictions]:
    """Return the label's predictions after training on each part, and last on the whole fold.

    Each fold keeps the grid points and weights of its estimate. A part that is too small for some
    fit is left out, but if half the rows are too few, this raises `FitError`.
    """
    splits = [split for split in experiment.splits if split.inner is None]
    orders = [_in_order_of_use(experiment.dataset, split) for split in splits]
    mean_rows = np.mean([len(split.train) for split in splits])

    def point(divisor: int, folds: list[Any]) -> PointPredictions:
        return PointPredictions(json.dumps({TRAINING_ROWS: round(mean_rows / divisor)}), folds)

    curve = []
    for divisor in _DIVISORS:
        by_fold = []
        for split, order, mixture in zip(splits, orders, choices.by_fold, strict=True):
            part = replace(split, train=np.sort(order[: round(len(order) / divisor)]))
            by_fold.append([plan_fit(experiment, member, part) for member in mixture])
        plan = Plan(experiment, [member for members in by_fold for member in members])
        executor.progress.skip(-len(plan.labels))
        execution = executor.execute(plan, cache)
        if failed := execution.failed(plan.fits):
            if divisor == _DIVISORS[-1]:
                raise FitError(failed[0][1])
            continue
        folds = []
        for members, mixture in zip(by_fold, choices.by_fold, strict=True):
            own: list[Any] = [execution.predictions_of(one.all_fits[0]) for one in members]
            weights = list(mixture.values())
            folds.append(own[0] if len(own) == 1 else averaged(own, weights, choices.is_geometric))
        curve.append(point(divisor, folds))
    return [*curve, point(1, choices.for_estimate)]


def _in_order_of_use(dataset: Dataset, split: Split) -> Ints:
    """Order a fold's training rows so that the first ones are like a smaller study.

    Such a study has a shorter history, or fewer groups, or else the same shares of the classes.
    """
    rng = generator(split.seed, "learning curve")
    rows = rng.permutation(split.train)
    outcomes = dataset.outcomes.take(rows)
    if outcomes.times is not None:
        keys = -outcomes.times
    elif outcomes.groups is not None:
        keys = rng.random(outcomes.groups.max() + 1)[outcomes.groups]
    else:
        by_stratum = pd.Series(rows).groupby(dataset.strata[rows])
        keys = (by_stratum.cumcount() / by_stratum.transform("size")).to_numpy()
    return rows[np.argsort(keys, kind="stable")]

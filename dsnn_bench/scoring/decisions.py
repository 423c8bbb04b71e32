"""Decide every stored prediction's class again, at a run's threshold."""

from dataclasses import replace
from typing import Any

from dsnn_bench.scoring.out_of_fold import PointPredictions, RunPredictions
from dsnn_bench.scoring.selection import choose_for_each_fold
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.predictions import pooled


def with_threshold(run: RunPredictions, threshold: Threshold | None) -> RunPredictions:
    """Return the run with every predicted class decided by `threshold`, if one is given.

    Only the probabilities are read, so a run can be given one threshold after another.
    """
    if threshold is None:
        return run
    run = replace(run, threshold=threshold)
    searches = [
        replace(search, points=[decided(point, run) for point in search.points])
        for search in run.searches
    ]
    return replace(run, searches=searches)


def decided(point: PointPredictions, run: RunPredictions) -> PointPredictions:
    """Return a grid point with its classes decided by the run's threshold.

    A fold's threshold is chosen on its inner folds if it has any, and otherwise on the other folds.
    A point that failed, or that has no probabilities, is returned unchanged.
    """
    if (rule := run.threshold) is None or point.failed or not point.gives_probabilities:
        return point
    outer: list[Any] = point.outer
    inner: list[Any] = point.inner
    if inner:
        thresholds = [rule.choose(pooled(inner_folds)) for inner_folds in inner]
        inner = [
            [predictions.at_threshold(threshold) for predictions in inner_folds]
            for inner_folds, threshold in zip(inner, thresholds, strict=True)
        ]
    else:
        thresholds = choose_for_each_fold(
            lambda folds: rule.choose(pooled([outer[fold] for fold in folds])), run.repeats
        )
    final = rule.choose_on_all(outer, run.repeats)
    return replace(
        point,
        outer=[
            predictions.at_threshold(threshold)
            for predictions, threshold in zip(outer, thresholds, strict=True)
        ],
        inner=inner,
        test=point.test.at_threshold(final) if point.test else None,
        threshold=final,
    )

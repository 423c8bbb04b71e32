"""Gather the outcomes of a run's fits into its predictions."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.runner.evaluation import Fit, Outcome
from dsnn_bench.runner.execution import Execution
from dsnn_bench.scoring.out_of_fold import PointPredictions, Rows, RunPredictions, SearchPredictions
from dsnn_bench.scoring.stored.results import parameters_json
from dsnn_bench.table.dataset import Dataset


def assemble(execution: Execution) -> RunPredictions:
    experiment, searches = execution.plan.experiment, []
    for search in execution.plan.searches:
        grid = search.grid
        points = [
            _point(execution, parameters_json(point), fits)
            for point, fits in zip(search.points, search.fits, strict=True)
        ]
        searches.append(
            SearchPredictions(
                search.imputation, grid.label, grid.kind.name, grid.varied, search.leaky, points
            )
        )
    inner_tests: list[list[Ints]] = []
    for split in experiment.splits:
        if split.inner is None:
            inner_tests.append([])
        else:
            inner_tests[-1].append(split.test)
    return RunPredictions(
        experiment.task,
        _rows(experiment.dataset),
        _rows(experiment.test_set) if experiment.test_set else None,
        [split for split in experiment.splits if split.inner is None],
        inner_tests,
        searches,
    )


def _rows(dataset: Dataset) -> Rows:
    return Rows(dataset.y, dataset.groups, dataset.lines, dataset.positions)


def _point(execution: Execution, parameters: str, fits: list[Fit]) -> PointPredictions:
    point, artifacts = PointPredictions(parameters, []), []
    for fit in fits:
        found = execution.predictions_of(fit)
        if fit.split.inner is not None:
            point.inner += [[]] * (fit.split.inner == 0)
            point.inner[-1].append(found)
            continue
        point.outer.append(found)
        if isinstance(outcome := execution.outcomes[fit.key], Outcome):
            artifacts.append(outcome.artifacts)
            point.importance += [outcome.importance] * bool(outcome.importance)
    point.artifacts = _merged(artifacts)
    return point


def _merged(artifacts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Feature weights of every fold that has them; of anything else, the first fold's."""
    merged = dict(artifacts[0]) if artifacts else {}
    if weights := [found["feature_weights"] for found in artifacts if "feature_weights" in found]:
        merged["feature_weights"] = pd.DataFrame(weights).fillna(0).round(4).to_dict("list")
    return merged

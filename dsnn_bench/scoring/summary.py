"""Judge a run's predictions by its metrics, and lay the scores out as its stored tables."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.scoring.out_of_fold import RunPredictions, SearchPredictions
from dsnn_bench.scoring.scorer import Scorer, Selection, predictions_at
from dsnn_bench.scoring.stored import columns, format_3
from dsnn_bench.scoring.stored.archive import to_archive
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.catalogue import check_metric
from dsnn_bench.tasks.metrics import mean_of_known, sd_of_known
from dsnn_bench.tasks.predictions import pooled

REPRODUCED_WITHIN = 2.0

Record = dict[str, Any]


def summarise(predictions: RunPredictions, run: Record, folder: Path) -> Results:
    """`run` is the content of `run.json`, whose spec names the metrics."""
    spec = run["spec"]
    scorer = Scorer(predictions, spec["metrics"], spec["cv"]["seed"])
    rows, folds, models, importance = [], [], [], []
    for search in predictions.searches:
        row = search.identity | {"experiment": spec["name"], "leaky": search.leaky}
        row |= {"parameters": "", "verdict": "", "status": "failed"}
        row["reported"] = spec["reported"].get(search.imputation, {}).get(search.model, math.nan)
        details = search.identity | {"kind": search.kind, "axes": search.axes}
        if not search.failed:
            judged = _Judged(scorer, search, scorer.select(search.points))
            row |= judged.row(row["reported"])
            details |= judged.details()
            importance += judged.importance(list(spec["dataset"]["features"]))
        rows.append(row)
        models.append(details)
        folds += _fold_rows(scorer, search)

    names = [metric.name for metric in scorer.metrics]
    headers = columns.summary_columns(names, has_test=predictions.test_rows is not None)
    marked = ["leaky"] if any(search.leaky for search in predictions.searches) else []
    return Results(
        columns.add_ranks(_frame(rows, headers, scorer), scorer.primary),
        _frame(folds, [*columns.FOLD_COLUMNS, *names, *marked], scorer),
        _run_details(scorer) | {"models": models},
        run,
        folder,
        _frame(importance, columns.IMPORTANCE_COLUMNS, scorer) if spec.get("importance") else None,
        to_archive(predictions),
    )


def judged_by(results: Results, metric: str) -> Results:
    """The same run with another primary metric. Nothing is trained."""
    check_metric(results.task.name, metric)
    spec, predictions = results.run["spec"], results.out_of_fold()
    has_grid = any(len(search.points) > 1 for search in predictions.searches)
    lacks_groups = spec["cv"].get("group") and predictions.rows.groups is None
    is_nested = spec["cv"]["selection"] == "nested" and has_grid
    if lacks_groups or (is_nested and not any(predictions.inner_tests)):
        raise InputError(
            f"{results.folder}: an earlier release stored too little to judge grouped or nested "
            f"folds again; put {metric} first in `metrics`, and run the spec"
        )
    planned = {"planned_metric": results.metric.name}
    spec = spec | {"metrics": list(dict.fromkeys([metric, *spec["metrics"]]))}
    run = planned | results.run | {"spec": spec}
    run.pop(format_3.EARLIER_INTERVALS, None)
    return summarise(predictions, run, results.folder)


def verdict(measured: float, reported: float) -> str:
    """
    >>> verdict(78.43, 76.43), verdict(78.5, 76.43), verdict(70, 76.43)
    ('reproduced', 'higher', 'lower')
    """
    if math.isnan(reported):
        return ""
    if round(abs(measured - reported), 6) <= REPRODUCED_WITHIN:
        return "reproduced"
    return "higher" if measured > reported else "lower"


class _Judged:
    """A finished grid search, at the points that its folds count."""

    def __init__(self, scorer: Scorer, search: SearchPredictions, selection: Selection) -> None:
        self._scorer, self._search, self._selection = scorer, search, selection
        self._for_mean = predictions_at(search.points, selection.for_mean)
        self._for_estimate = predictions_at(search.points, selection.for_estimate)
        self._redrawn = scorer.redraw(search.points, selection, scorer.metrics)
        self._final = search.points[selection.best]
        self._default_scores = scorer.fold_scores(self._for_mean, scorer.metrics[0])
        if len(search.points) > 1:
            scorer.warn_of_fallback(search.model, selection.metric)

    def row(self, reported: float) -> Record:
        scorer, points = self._scorer, self._search.points
        row: Record = {m.name: scorer.mean(self._for_mean, m) for m in scorer.metrics}
        estimates = [scorer.estimate(self._for_estimate, *pair) for pair in self._redrawn.items()]
        for metric, estimate in zip(scorer.metrics, estimates, strict=True):
            row |= zip(columns.corrected_columns(metric.name), estimate, strict=True)
        if test := self._final.test:
            for metric, estimate in zip(scorer.metrics, scorer.on_test_file(test), strict=True):
                row |= zip(columns.held_out_columns(metric.name), estimate, strict=True)
        row |= zip(columns.DEFAULT_CORRECTED_COLUMNS, estimates[0], strict=True)
        return row | {
            "std": sd_of_known(self._default_scores),
            "parameters": points[self._selection.commonest].parameters,
            "verdict": verdict(row[scorer.metrics[0].name], reported),
            "status": "ok",
        }

    def details(self) -> Record:
        scorer = self._scorer
        task, usual = scorer.run.task, scorer.metrics[0]
        selection_sd = math.sqrt(self._redrawn[scorer.primary].selection_variance)
        details: Record = {
            "chosen": self._selection.for_mean,
            "selected_by": self._selection.metric.name,
            columns.FOLD_SCORES_KEYS[usual.name]: columns.as_json(self._default_scores, usual),
            "corrected_chosen": self._selection.for_estimate,
            "corrected_folds": {
                metric.name: columns.as_json(scorer.fold_scores(self._for_estimate, metric), metric)
                for metric in scorer.metrics
            },
            "selection_sd": float(scorer.primary.rounded(selection_sd, columns.DECIMALS)),
            columns.ARTIFACTS_KEY: self._search.points[self._selection.commonest].artifacts,
        }
        details |= task.diagnostics(pooled(self._for_estimate), scorer.run.repeat_count)
        if self._final.test:
            details["test"] = {"parameters": self._final.parameters}
            details["test"] |= task.diagnostics(self._final.test)
        return details

    def importance(self, names: list[str]) -> list[Record]:
        if not self._final.importance:
            return []
        metric, points = self._scorer.primary.name, self._search.points
        by_fold = [
            points[point].importance[fold][metric]
            for fold, point in enumerate(self._selection.for_estimate)
        ]
        return [
            self._search.identity
            | {"column": name, "importance": mean_of_known(values), "std": sd_of_known(values)}
            for name, values in zip(names, np.transpose(by_fold), strict=True)
        ]


def _fold_rows(scorer: Scorer, search: SearchPredictions) -> list[Record]:
    rows = []
    for point in search.points:
        common = search.identity | {"parameters": point.parameters, "leaky": search.leaky}
        scores = {metric.name: scorer.fold_scores(point.outer, metric) for metric in scorer.metrics}
        for index, split in enumerate(scorer.run.splits):
            values = {name: values[index] for name, values in scores.items()}
            rows.append(common | {"repeat": split.repeat, "fold": split.fold} | values)
    return rows


def _run_details(scorer: Scorer) -> Record:
    run = scorer.run
    baselines = {
        name: {
            key: None if math.isnan(v) else round(v, _decimals(scorer)) for key, v in own.items()
        }
        for name, own in scorer.baselines().items()
    }
    y = run.rows.y
    untrained = Counter(
        name
        for split in run.splits
        for name in run.task.untrained_classes(y[split.train], y[split.test])
    )
    details = run.task.details(y) | {
        "fold_sizes": [
            {"train": len(split.train), "test": len(split.test)} for split in run.splits
        ],
        "pooled": scorer.has_incomplete_fold,
        "pooled_metrics": [metric.name for metric in scorer.metrics if scorer.pools(metric)],
        "untrained_classes": dict(untrained),
        "baseline": next(iter(baselines.values())),
        "baselines": baselines,
    }
    return details | ({"test": run.task.details(run.test_rows.y)} if run.test_rows else {})


def _frame(rows: list[Record], headers: list[str], scorer: Scorer) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(dict.fromkeys(headers))).round(_decimals(scorer))


def _decimals(scorer: Scorer) -> int:
    """More for a target in small units."""
    return columns.DECIMALS - min(scorer.metrics[0].magnitude, 0)

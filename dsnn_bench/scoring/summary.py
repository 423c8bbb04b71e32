"""Judge a run's predictions by its metrics, and lay the scores out as its stored tables."""

import logging
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.scoring.ensembles import Mixer, is_ensemble
from dsnn_bench.scoring.judged import Judged, JudgedEnsemble, JudgedSearch, Record
from dsnn_bench.scoring.out_of_fold import RunPredictions, SearchPredictions
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.stored import columns, format_3
from dsnn_bench.scoring.stored.archive import to_archive
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.catalogue import check_metric

log = logging.getLogger(__name__)


def summarise(predictions: RunPredictions, run: Record, folder: Path) -> Results:
    """`run` is the content of `run.json`, whose spec names the metrics."""
    spec = run["spec"]
    scorer = Scorer(predictions, spec["metrics"], spec["cv"]["seed"])
    mixer = Mixer(scorer)
    predictions = replace(
        predictions, searches=list(map(mixer.with_predictions, predictions.searches))
    )
    rows, folds, models, importance = [], [], [], []
    for search in predictions.searches:
        row = search.identity | {"experiment": spec["name"], "leaky": search.leaky}
        row |= {"parameters": "", "verdict": "", "status": "failed"}
        row["reported"] = spec["reported"].get(search.imputation, {}).get(search.model, math.nan)
        details = search.identity | {"kind": search.kind, "axes": search.axes}
        if not search.failed:
            judged = _judge(scorer, mixer, search, spec)
            row |= judged.row(row["reported"])
            details |= judged.details()
            importance += judged.importance(list(spec["dataset"]["features"]))
        elif is_ensemble(search):
            details["failure"] = mixer.failure(search)
            log.warning(
                "%s: %s has no result, as %s", spec["name"], search.model, details["failure"]
            )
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


def _judge(scorer: Scorer, mixer: Mixer, search: SearchPredictions, spec: Record) -> Judged:
    if is_ensemble(search):
        return JudgedEnsemble(scorer, search, mixer)
    if spec["models"][search.model].get("search"):
        return JudgedSearch(scorer, search)
    return Judged(scorer, search)


def _fold_rows(scorer: Scorer, search: SearchPredictions) -> list[Record]:
    rows = []
    for point in search.points:
        common = search.identity | {"parameters": point.parameters, "leaky": search.leaky}
        scores = {metric.name: scorer.point_scores(point, metric) for metric in scorer.metrics}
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

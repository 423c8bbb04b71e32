"""Judge a run's predictions by its metrics, and lay the scores out as its stored tables."""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.scoring.decisions import with_threshold
from dsnn_bench.scoring.ensembles import Mixer, is_ensemble
from dsnn_bench.scoring.judged import Judged, JudgedEnsemble, JudgedSearch, Record
from dsnn_bench.scoring.out_of_fold import RunPredictions, SearchPredictions
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.stored import columns, format_3
from dsnn_bench.scoring.stored.archive import to_archive
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.catalogue import check_classes, check_metrics

log = logging.getLogger(__name__)


def summarise(predictions: RunPredictions, run: Record, folder: Path) -> Results:
    """Score a run's predictions, and return its results.

    `run` is the content of `run.json`, whose spec names the metrics and the threshold.
    """
    spec = run["spec"]
    predictions = with_threshold(predictions, Threshold.of_stored(spec))
    scorer = Scorer(predictions, spec["metrics"], spec["cv"]["seed"])
    mixer = Mixer(scorer)
    predictions = replace(
        predictions, searches=list(map(mixer.with_predictions, predictions.searches))
    )
    rows, folds, models = [], [], []
    judged: dict[int, Judged] = {}
    for index, search in enumerate(predictions.searches):
        row = search.identity | {"experiment": spec["name"], "leaky": search.leaky}
        row |= {"parameters": "", "verdict": "", "status": "failed"}
        row["reported"] = spec["reported"].get(search.imputation, {}).get(search.model, math.nan)
        details = search.identity | {"kind": search.kind, "axes": search.axes}
        if mixer.has_result(search):
            judged[index] = _judge(scorer, mixer, search, spec)
            row |= judged[index].row(row["reported"])
            details |= judged[index].details()
        elif failure := mixer.failure(search):
            details["failure"] = failure
            log.warning("%s: %s has no result, as %s", spec["name"], search.model, failure)
        rows.append(row)
        models.append(details)
        folds += _fold_rows(scorer, search)

    names = [metric.name for metric in scorer.metrics]
    headers = columns.summary_columns(names, has_test=predictions.test_rows is not None)
    summary = columns.add_ranks(_frame(rows, headers, scorer), scorer.primary)
    if predictions.threshold:  # It is not rounded, as a row may lie exactly on it.
        summary["threshold"] = [row.get("threshold", math.nan) for row in rows]
    _add_differences(models, summary, judged)
    leaky_column = ["leaky"] if any(search.leaky for search in predictions.searches) else []
    without_leaks = [label for index, label in judged.items() if not rows[index]["leaky"]]
    return Results(
        summary,
        _frame(folds, [*columns.FOLD_COLUMNS, *names, *leaky_column], scorer),
        _run_details(scorer) | {"models": models},
        run,
        folder,
        _importance(judged.values(), scorer, spec),
        to_archive(predictions),
        _subgroups(without_leaks, scorer),
        _coefficients(judged.values()),
    )


def judged_by(
    results: Results, metric: str | None = None, threshold: Threshold | None = None
) -> Results:
    """Score a stored run again by another primary metric, threshold or both, with no training."""
    spec = dict(results.run["spec"])
    planned: Record = {}
    if metric is not None:
        planned["planned_metric"] = results.metric.name
        spec["metrics"] = list(dict.fromkeys([metric, *spec["metrics"]]))
    if threshold is not None:
        planned["planned_threshold"] = spec.get("threshold")
        spec["threshold"] = threshold.to_spec()
    check_metrics(results.task.name, spec["metrics"])
    try:
        check_classes(results.task, spec["metrics"])
        if rule := Threshold.of_stored(spec):
            rule.check_suits(results.task, spec["metrics"][0])
    except SettingError as error:
        raise InputError(f"{results.folder}: {error}") from None

    predictions = results.out_of_fold()
    has_grid = any(len(search.points) > 1 for search in predictions.searches)
    lacks_groups = spec["cv"].get("group") and predictions.rows.outcomes.groups is None
    is_nested = spec["cv"]["selection"] == "nested" and has_grid
    if lacks_groups or (is_nested and not any(predictions.inner_tests)):
        change = f"put {metric} first in `metrics`" if metric else "set `threshold`"
        raise InputError(
            f"{results.folder}: an earlier release stored too little to judge grouped or nested "
            f"folds again; {change}, and run the spec"
        )
    run = planned | results.run | {"spec": spec}
    run.pop(format_3.EARLIER_INTERVALS, None)
    return summarise(predictions, run, results.folder)


def _add_differences(
    models: list[Record], summary: pd.DataFrame, judged: dict[int, Judged]
) -> None:
    """Compare each label with the one that cross-validation ranks first under its imputation."""
    for _, rows in summary.dropna(subset="rank").groupby("imputation"):
        best = rows["rank"].idxmin()
        for index in rows.index.drop(best):
            if differences := judged[index].differences_from(judged[best]):
                models[index]["test"] |= {
                    "against": rows["model"][best],
                    "differences": differences,
                }


def _importance(labels: Iterable[Judged], scorer: Scorer, spec: Record) -> pd.DataFrame | None:
    if not spec.get("importance"):
        return None
    features = list(spec["dataset"]["features"])
    rows = [row for label in labels for row in label.importance(features)]
    return _frame(rows, columns.IMPORTANCE_COLUMNS, scorer)


def _subgroups(labels: Iterable[Judged], scorer: Scorer) -> pd.DataFrame | None:
    if not scorer.run.rows.subgroups:
        return None
    headers = columns.subgroup_columns(scorer.names, has_test=scorer.run.test_rows is not None)
    table = _frame([row for label in labels for row in label.subgroups()], headers, scorer)
    return columns.with_whole_events(table)


def _coefficients(labels: Iterable[Judged]) -> pd.DataFrame | None:
    """Return the table of coefficients, unrounded so that predictions can be computed from it."""
    rows = [row for label in labels for row in label.coefficients()]
    return pd.DataFrame(rows) if rows else None


def _judge(scorer: Scorer, mixer: Mixer, search: SearchPredictions, spec: Record) -> Judged:
    if is_ensemble(search):
        return JudgedEnsemble(scorer, search, mixer)
    if spec["models"][search.model].get("search"):
        return JudgedSearch(scorer, search)
    return Judged(scorer, search)


def _fold_rows(scorer: Scorer, search: SearchPredictions) -> list[Record]:
    """Return a label's rows of `folds.csv`: one for each grid point and fold."""
    rows = []
    for point in search.points:
        common = search.identity | {"parameters": point.parameters, "leaky": search.leaky}
        scores = {metric.name: scorer.point_scores(point, metric) for metric in scorer.metrics}
        for index, split in enumerate(scorer.run.splits):
            values = {name: values[index] for name, values in scores.items()}
            rows.append(common | {"repeat": split.repeat, "fold": split.fold} | values)
    return rows


def _run_details(scorer: Scorer) -> Record:
    """Return the entries of `details.json` that describe the whole run and not one label."""
    run = scorer.run
    baselines = {
        name: {
            key: None if math.isnan(score) else round(score, _decimals(scorer))
            for key, score in scores.items()
        }
        for name, scores in scorer.baselines().items()
    }
    y = run.rows.outcomes.y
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
    return details | ({"test": run.task.details(run.test_rows.outcomes.y)} if run.test_rows else {})


def _frame(rows: list[Record], headers: list[str], scorer: Scorer) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(dict.fromkeys(headers))).round(_decimals(scorer))


def _decimals(scorer: Scorer) -> int:
    """Return how many decimals to store. A target whose values vary by little gets more."""
    return columns.DECIMALS - min(scorer.metrics[0].magnitude, 0)

"""Score a new or a stored run under its choices, and lay the scores out as its results."""

import logging
import math
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.core.importing import FolderFinder, is_import_path
from dsnn_bench.parallel.own_functions import OwnFunction
from dsnn_bench.results import columns
from dsnn_bench.results.archive import to_archive
from dsnn_bench.results.label_scores import LabelScores, label_record
from dsnn_bench.results.records import (
    Assessment,
    LabelRecord,
    RunRecord,
    StoredSpec,
)
from dsnn_bench.results.run_results import (
    COEFFICIENTS,
    DATA,
    EFFECTS,
    IMPORTANCE,
    LEARNING_CURVE,
    SUBGROUPS,
    Results,
)
from dsnn_bench.results.subgroups import Row
from dsnn_bench.scoring.against_best import Comparison, compare_with_best
from dsnn_bench.scoring.choices import Choices, NoResult, choose, estimate_of_best
from dsnn_bench.scoring.out_of_fold import LabelPredictions, RunPredictions
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.catalogue import check_metrics

log = logging.getLogger(__name__)


def summarise(
    scorer: Scorer,
    choices: Sequence[Choices | NoResult],
    record: RunRecord,
    folder: Path,
    data: pd.DataFrame | None,
) -> Results:
    """Score a run's labels under the choices that were made for them, and return its results.

    `data` describes the columns. A folder of an earlier format has no such table.
    """
    spec = record.spec
    labels, rows, label_records = [], [], []
    scores: dict[int, LabelScores] = {}
    for index, chosen in enumerate(choices):
        label = chosen.label
        row: Row = label.identity | {"experiment": spec.name, "leaky": label.leaky}
        row["reported"] = spec.reported.get(label.imputation, {}).get(label.name, math.nan)
        if isinstance(chosen, NoResult):
            row |= {"parameters": "", "verdict": "", "status": "failed"}
            label_records.append(label_record(label))
            if chosen.reason:
                label_records[-1].failure = chosen.reason
                log.warning("%s: %s has no result, as %s", spec.name, label.name, chosen.reason)
        else:
            if len(label.points) > 1:
                scorer.warn_of_fallback(label.name, chosen.selection.metric)
            scores[index] = LabelScores(scorer, chosen)
            row |= scores[index].row(row["reported"])
            label_records.append(scores[index].record(is_search=spec.is_search(label.name)))
            if label.is_ensemble:
                label = replace(label, points=[chosen.final_point])
        labels.append(label)
        rows.append(row)

    names = [metric.name for metric in scorer.metrics]
    headers = columns.summary_columns(names, has_test=scorer.run.test_rows is not None)
    summary = columns.add_ranks(_frame(rows, headers, scorer), scorer.primary)
    if spec.threshold:  # It is not rounded, as a row may lie exactly on it.
        summary["threshold"] = [row.get("threshold", math.nan) for row in rows]
    if any(map(spec.is_search, spec.models)):
        counts = [len(label.points) if spec.is_search(label.name) else None for label in labels]
        summary[columns.DRAWS] = pd.array(counts, dtype="Int64")
    summary = _compared_with_best(scorer, summary, scores)
    _add_test_differences(label_records, summary, scores)
    ranked: list[Any] = list(compress(choices, summary["rank"].notna()))
    folds = [row for label in labels for row in _fold_rows(scorer, label)]
    leaky_column = ["leaky"] if summary["leaky"].any() else []
    return Results(
        summary,
        _frame(folds, [*columns.FOLD_COLUMNS, *names, *leaky_column], scorer),
        _assessment(scorer, label_records, ranked),
        record,
        folder,
        _further_tables(scorer, spec, scores, summary["leaky"])
        | ({} if data is None else {DATA: data}),
        to_archive(replace(scorer.run, labels=labels)),
    )


def rescore(
    results: Results,
    metric: str | None = None,
    threshold: Threshold | None = None,
    trusted: Sequence[str] = (),
) -> Results:
    """Score a stored run again by another primary metric, threshold or both, with no training.

    `trusted` must have the import path of each of the user's own metrics.
    """
    record = results.record.model_copy(deep=True)
    spec = record.spec
    if metric is not None:
        record.planned_metric = record.planned_metric or spec.metric_names[0]
        by_name = dict(zip(spec.metric_names, spec.metrics, strict=True))
        spec.metrics = [by_name.pop(metric, metric), *by_name.values()]
    if threshold is not None:
        if not record.threshold_was_set_again:
            record.planned_threshold = spec.threshold
        spec.threshold = threshold
    if record.earlier_tests:
        record.earlier_intervals = record.earlier_tests = False
    try:
        check_metrics(results.task, spec.metric_names)
        if spec.threshold:
            spec.threshold.check_suits(results.task, spec.metric_names[0])
        task = results.task_with(_trusted_functions(results.record, trusted))
    except SettingError as error:
        raise InputError(f"{results.folder}: {error}") from None

    predictions = replace(results.out_of_fold(), task=task)
    has_grid = any(len(label.points) > 1 for label in predictions.labels)
    lacks_groups = spec.cv.group and predictions.rows.outcomes.groups is None
    is_nested = spec.cv.selection == "nested" and has_grid
    if lacks_groups or (is_nested and not any(predictions.inner_tests)):
        change = f"put {metric} first in `metrics`" if metric else "set `threshold`"
        raise InputError(
            f"{results.folder}: an earlier release stored too little to judge grouped or nested "
            f"folds again; {change}, and run the spec"
        )
    if spec.cv.order and predictions.rows.outcomes.times is None:
        predictions = _with_folds_as_times(predictions)
    scorer = Scorer(predictions.decided(spec.threshold), spec.metric_names, spec.cv.seed)
    return summarise(scorer, choose(scorer), record, results.folder, results.data)


def _trusted_functions(record: RunRecord, trusted: Sequence[str]) -> dict[str, OwnFunction]:
    """Find the user's metrics, in the working folder or else beside the spec."""
    paths = {metric.name: str(metric.function) for metric in record.spec.own_metrics}
    if not all(map(is_import_path, paths.values())):
        raise SettingError(
            "a metric's function came from Python; set the metric or the threshold in the spec, "
            "and run that"
        )
    if untrusted := [path for path in paths.values() if path not in trusted]:
        options = shlex.join(word for path in untrusted for word in ("--trust", path))
        raise SettingError(
            "to judge it again, the functions of its own metrics must run. If you trust them, add "
            f"{options}"
        )
    is_here = FolderFinder(Path.cwd()).holds_any(paths.values())
    folder = Path() if is_here else Path(record.spec_name or "").parent
    functions = {name: OwnFunction.find(path, folder) for name, path in paths.items()}
    for function in functions.values():
        if function.digest != record.model_code[f"function {function.source}"]:
            raise SettingError(
                f"the code of {function.source} has changed since this run; run the spec again, "
                "which reuses its fits"
            )
    return functions


def _with_folds_as_times(run: RunPredictions) -> RunPredictions:
    """Give the rows their block as their time, which is all that format 4 knew of it."""
    times = np.zeros(len(run.rows.outcomes), dtype=int)
    for block, split in enumerate(run.splits, 1):
        times[split.test] = block
    return replace(run, rows=replace(run.rows, outcomes=replace(run.rows.outcomes, times=times)))


def _compared_with_best(
    scorer: Scorer, summary: pd.DataFrame, scores: dict[int, LabelScores]
) -> pd.DataFrame:
    """Set each ranked label against the one that ranks first under its imputation."""
    summary = summary.assign(**dict.fromkeys(columns.AGAINST_BEST, math.nan))
    for _, rows in summary.dropna(subset="rank").groupby("imputation"):
        measured = [scores[index].primary for index in rows.index]
        compared = np.array(compare_with_best(scorer, measured, rows["rank"].argmin()))
        summary.loc[rows.index, list(Comparison._fields)] = compared.round(_decimals(scorer))
    return columns.add_may_be_best(summary)


def _add_test_differences(
    records: list[LabelRecord], summary: pd.DataFrame, scores: dict[int, LabelScores]
) -> None:
    """Compare each label, on the test file, with the one that cross-validation ranks first."""
    for _, rows in summary.dropna(subset="rank").groupby("imputation"):
        best = rows["rank"].idxmin()
        for index in rows.index.drop(best):
            test = records[index].test
            if test and (differences := scores[index].differences_from(scores[best])):
                test.against, test.differences = rows["model"][best], differences


def _further_tables(
    scorer: Scorer, spec: StoredSpec, scores: dict[int, LabelScores], is_leaky: pd.Series
) -> dict[str, pd.DataFrame]:
    """Return the tables that only some runs have. `scores` is keyed by the summary's rows."""
    tables = {}
    features = list(spec.dataset.features)
    if rows := [row for label in scores.values() for row in label.importance(features)]:
        tables[IMPORTANCE] = _frame(rows, columns.IMPORTANCE_COLUMNS, scorer)
    if rows := [row for label in scores.values() for row in label.effects()]:
        tables[EFFECTS] = _frame(rows, list(rows[0]), scorer)
    if rows := [row for label in scores.values() for row in label.learning_curve()]:
        tables[LEARNING_CURVE] = _frame(rows, list(rows[0]), scorer)
    if spec.subgroups:
        headers = columns.subgroup_columns(scorer.names, has_test=scorer.run.test_rows is not None)
        honest = [label for index, label in scores.items() if not is_leaky[index]]
        rows = [row for label in honest for row in label.subgroups()]
        tables[SUBGROUPS] = columns.with_counts(_frame(rows, headers, scorer))
    if rows := [row for label in scores.values() for row in label.coefficients()]:
        # They are not rounded, so that predictions can be computed from them.
        tables[COEFFICIENTS] = pd.DataFrame(rows)
    return tables


def _fold_rows(scorer: Scorer, label: LabelPredictions) -> list[Row]:
    """Return a label's rows of `folds.csv`: one for each grid point and fold."""
    rows = []
    for point in label.points:
        common = label.identity | {"parameters": point.parameters, "leaky": label.leaky}
        scores = {metric.name: scorer.point_scores(point, metric) for metric in scorer.metrics}
        for index, split in enumerate(scorer.run.splits):
            values = {name: values[index] for name, values in scores.items()}
            rows.append(common | {"repeat": split.repeat, "fold": split.fold} | values)
    return rows


def _assessment(scorer: Scorer, labels: list[LabelRecord], ranked: list[Choices]) -> Assessment:
    """Return the content of `details.json`."""
    run = scorer.run
    baselines = {
        name: {
            key: None if math.isnan(score) else round(score, _decimals(scorer))
            for key, score in scores.items()
        }
        for name, scores in scorer.baselines().items()
    }
    outcomes = run.rows.outcomes
    untrained = Counter(
        name
        for split in run.splits
        for name in run.task.untrained_classes(
            outcomes.take(split.train).counted_y, outcomes.take(split.test).counted_y
        )
    )
    details: dict[str, Any] = run.task.details(outcomes) | {
        "fold_sizes": [{"train": len(one.train), "test": len(one.test)} for one in run.splits],
        "pooled": scorer.has_incomplete_fold,
        "pooled_metrics": [metric.name for metric in scorer.metrics if scorer.pools(metric)],
        "untrained_classes": dict(untrained),
        "baseline": next(iter(baselines.values())),
        "baselines": baselines,
    }
    if run.test_rows:
        details["test"] = run.task.details(run.test_rows.outcomes)
    if len(ranked) > 1:
        estimate = estimate_of_best(scorer, ranked)
        details["best_of_labels"] = columns.as_json(np.array(estimate), scorer.primary)
    return Assessment(**details, models=labels)


def _frame(rows: list[Row], headers: list[str], scorer: Scorer) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=headers).round(_decimals(scorer))


def _decimals(scorer: Scorer) -> int:
    """Return how many decimals to store. A target whose values vary by little gets more."""
    metrics = [scorer.metrics[0], *scorer.run.task.own_metrics]
    return columns.DECIMALS - min(0, *(metric.magnitude for metric in metrics))

"""Score a new or a stored run under its choices, and lay the scores out as its results."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.results import columns
from dsnn_bench.results.archive import to_archive
from dsnn_bench.results.columns import TEST
from dsnn_bench.results.records import (
    Assessment,
    DrawCurve,
    EquationRecord,
    LabelRecord,
    MemberWeight,
    OnTestFile,
    RunRecord,
    Scores,
    StoredSpec,
)
from dsnn_bench.results.run_results import COEFFICIENTS, IMPORTANCE, SUBGROUPS, Results
from dsnn_bench.results.subgroups import Row, subgroup_rows
from dsnn_bench.scoring.bootstrap import difference_with_interval, with_interval
from dsnn_bench.scoring.choices import Choices, Mixture, NoResult, choose
from dsnn_bench.scoring.out_of_fold import LabelPredictions
from dsnn_bench.scoring.scorer import Scorer, predictions_at
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.calibration import count_certain_mistakes
from dsnn_bench.tasks.catalogue import check_classes, check_metrics
from dsnn_bench.tasks.curves import decision_curve
from dsnn_bench.tasks.metrics import importance_metric, mean_of_known, sd_of_known
from dsnn_bench.tasks.predictions import Predictions, pooled

REPRODUCED_WITHIN = 2.0
"""A published score counts as reproduced if the measured one is within this much of it."""
_DECISION_CURVE_REACH = 5
"""The decision curve ends at this multiple of the share of positive rows. Few models call any row
positive at a higher threshold."""
_HIGHEST_CURVE_THRESHOLD = 0.99
"""The curve stops short of 1, where a false positive would count infinitely."""
_MOST_COUNTS_OF_DRAWS = 50

log = logging.getLogger(__name__)


def summarise(
    scorer: Scorer, choices: Sequence[Choices | NoResult], record: RunRecord, folder: Path
) -> Results:
    """Score a run's labels under the choices that were made for them, and return its results."""
    spec = record.spec
    labels, rows, label_records = [], [], []
    scores: dict[int, LabelScores] = {}
    for index, chosen in enumerate(choices):
        label = chosen.label
        row: Row = label.identity | {"experiment": spec.name, "leaky": label.leaky}
        row["reported"] = spec.reported.get(label.imputation, {}).get(label.name, math.nan)
        if isinstance(chosen, NoResult):
            row |= {"parameters": "", "verdict": "", "status": "failed"}
            label_records.append(_label_record(label))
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
    _add_differences(label_records, summary, scores)
    folds = [row for label in labels for row in _fold_rows(scorer, label)]
    leaky_column = ["leaky"] if summary["leaky"].any() else []
    return Results(
        summary,
        _frame(folds, [*columns.FOLD_COLUMNS, *names, *leaky_column], scorer),
        _assessment(scorer, label_records),
        record,
        folder,
        _further_tables(scorer, spec, scores, summary["leaky"]),
        to_archive(replace(scorer.run, labels=labels)),
    )


def rescore(
    results: Results, metric: str | None = None, threshold: Threshold | None = None
) -> Results:
    """Score a stored run again by another primary metric, threshold or both, with no training."""
    record = results.record.model_copy(deep=True)
    spec = record.spec
    if metric is not None:
        record.planned_metric = record.planned_metric or spec.metrics[0]
        spec.metrics = list(dict.fromkeys([metric, *spec.metrics]))
    if threshold is not None:
        if not record.threshold_was_set_again:
            record.planned_threshold = spec.threshold
        spec.threshold = threshold
    if record.earlier_intervals:
        record.earlier_intervals = False
    check_metrics(results.task.name, spec.metrics)
    try:
        check_classes(results.task, spec.metrics)
        if spec.threshold:
            spec.threshold.check_suits(results.task, spec.metrics[0])
    except SettingError as error:
        raise InputError(f"{results.folder}: {error}") from None

    predictions = results.out_of_fold()
    has_grid = any(len(label.points) > 1 for label in predictions.labels)
    lacks_groups = spec.cv.group and predictions.rows.outcomes.groups is None
    is_nested = spec.cv.selection == "nested" and has_grid
    if lacks_groups or (is_nested and not any(predictions.inner_tests)):
        change = f"put {metric} first in `metrics`" if metric else "set `threshold`"
        raise InputError(
            f"{results.folder}: an earlier release stored too little to judge grouped or nested "
            f"folds again; {change}, and run the spec"
        )
    scorer = Scorer(predictions.decided(spec.threshold), spec.metrics, spec.cv.seed)
    return summarise(scorer, choose(scorer), record, results.folder)


class LabelScores:
    """The scores of a label that has a result, under the choices that were made for it."""

    def __init__(self, scorer: Scorer, choices: Choices) -> None:
        self._scorer = scorer
        self._choices = choices
        self._label = choices.label
        self._selection = choices.selection
        self._for_estimate = choices.for_estimate
        self._final = choices.final_point
        self._on_test_file = self._final.decided_test
        self._resampled = scorer.resample(*choices.contenders(scorer), scorer.metrics)

    def row(self, reported: float) -> Row:
        """Return the label's row of `summary.csv`. `reported` is its published score, or NaN."""
        scorer = self._scorer
        for_mean = predictions_at(self._label.points, self._selection.for_mean)
        row: Row = {}
        for metric, resampled in self._resampled.items():
            row[metric.name] = scorer.mean(for_mean, metric)
            estimate = scorer.estimate(self._for_estimate, metric, resampled)
            row |= zip(columns.corrected_columns(metric.name), estimate, strict=True)
            if self._on_test_file:
                estimate = with_interval(self._on_test_file, metric, scorer.seed)
                row |= zip(columns.interval_columns(metric.name, TEST), estimate, strict=True)
        default_metric = scorer.metrics[0]
        return row | {
            "std": sd_of_known(scorer.fold_scores(for_mean, default_metric)),
            "parameters": self._label.points[self._selection.commonest].parameters,
            "verdict": verdict(row[default_metric.name], reported),
            "status": "ok",
            "threshold": self._final.threshold,
        }

    def record(self, *, is_search: bool) -> LabelRecord:
        """Return the label's record in `details.json`."""
        scorer, selection, choices = self._scorer, self._selection, self._choices
        selection_sd = math.sqrt(self._resampled[scorer.primary].selection_variance)
        record = _label_record(
            self._label,
            chosen=selection.for_mean,
            selected_by=selection.metric.name,
            corrected_chosen=selection.for_estimate,
            corrected_folds={
                metric.name: columns.as_json(scorer.fold_scores(self._for_estimate, metric), metric)
                for metric in scorer.metrics
            },
            selection_sd=float(scorer.primary.rounded(selection_sd, columns.DECIMALS)),
            artifacts=self._label.points[selection.commonest].artifacts,
            **self._diagnostics(pooled(self._for_estimate), scorer.run.repeat_count),
        )
        if scorer.run.threshold:
            record.fold_thresholds = [
                float(predictions.thresholds[0])
                for predictions in self._for_estimate
                if predictions.thresholds is not None
            ]
        if is_search and (curve := self._draw_curve()):
            record.draw_curve = curve
        if self._label.is_ensemble:
            record.weights = _member_weights(choices.final)
            record.fold_weights = list(map(_member_weights, choices.by_fold))
            record.nested_weights = choices.has_nested_weights
        parameters = self._final.parameters
        if equation := self._final.equation:
            record.equation = EquationRecord(
                is_logistic=equation["is_logistic"],
                no_intervals=equation["no_intervals"],
                parameters=parameters,
            )
        if self._on_test_file:
            diagnostics = self._diagnostics(self._on_test_file, repeats=1)
            record.test = OnTestFile(parameters=parameters, **diagnostics)
        return record

    def _diagnostics(self, predictions: Predictions, repeats: int) -> dict[str, Any]:
        """Return the task's diagnostics, and those that the run's threshold or metrics call for."""
        run, metrics = self._scorer.run, self._scorer.metrics
        diagnostics = run.task.diagnostics(predictions, repeats)
        if not predictions.are_probabilities:
            return diagnostics
        if run.threshold or any(metric.weighs_by_threshold for metric in metrics):
            highest = _DECISION_CURVE_REACH * np.mean(run.rows.outcomes.y == run.task.positive)
            if run.threshold and not run.threshold.is_chosen:
                highest = max(highest, 2 * run.threshold.value)
            highest = min(highest, _HIGHEST_CURVE_THRESHOLD)
            diagnostics["curves"]["decision"] = decision_curve(predictions, highest)
        if any(metric.suffers_from_certain_mistakes for metric in metrics):
            diagnostics["certain_mistakes"] = count_certain_mistakes(predictions)
        return diagnostics

    def _draw_curve(self) -> DrawCurve | None:
        """Score a search as if it had stopped after its first draw, its second, and so on.

        A long search is sampled on a logarithmic scale, as later draws change less and less.
        """
        scorer, points, metric = self._scorer, self._label.points, self._scorer.primary
        counts = np.arange(1, len(points) + 1)
        if len(points) > _MOST_COUNTS_OF_DRAWS:
            spaced = np.geomspace(1, len(points), _MOST_COUNTS_OF_DRAWS)
            counts = np.unique(spaced.round()).astype(int)
        corrected, at_best = np.empty((2, len(counts)))
        for index, count in enumerate(counts):
            selection = scorer.select(points[:count])
            corrected[index] = scorer.mean(predictions_at(points, selection.for_estimate), metric)
            at_best[index] = scorer.mean(points[selection.best].outer, metric)
        if len(counts) == 1 or np.isnan(corrected).all():
            return None
        return DrawCurve(
            draws=counts.tolist(),
            corrected=columns.as_json(corrected, metric),
            at_best=columns.as_json(at_best, metric),
        )

    def differences_from(self, best: "LabelScores") -> dict[str, Scores]:
        """Return this label's scores on the test file minus those of `best`, with intervals."""
        scorer, ours, theirs = self._scorer, self._on_test_file, best._on_test_file
        differences = {}
        for metric in map(scorer.run.task.metric, scorer.names):
            if ours and theirs and scorer.can_compare_models_by(metric):
                difference = difference_with_interval(ours, theirs, metric, scorer.seed)
                if not math.isnan(difference.value):
                    differences[metric.name] = columns.as_json(np.array(difference), metric)
        return differences

    def subgroups(self) -> list[Row]:
        """Return the label's rows of `subgroups.csv`."""
        rows = subgroup_rows(self._scorer, self._for_estimate, self._on_test_file)
        return [self._label.identity | row for row in rows]

    def coefficients(self) -> list[Row]:
        """Return the label's rows of `coefficients.csv`."""
        terms = self._final.equation["terms"] if self._final.equation else []
        return [self._label.identity | term for term in terms]

    def importance(self, names: list[str]) -> list[Row]:
        """Return the label's rows of `importance.csv`. `names` are the feature columns."""
        if not self._final.importance:
            return []
        scorer, points = self._scorer, self._label.points
        metric = importance_metric(scorer.primary, scorer.run.threshold is not None).name
        by_fold = [
            points[point].importance[fold][metric]
            for fold, point in enumerate(self._selection.for_estimate)
        ]
        return [
            self._label.identity
            | {"column": name, "importance": mean_of_known(values), "std": sd_of_known(values)}
            for name, values in zip(names, np.transpose(by_fold), strict=True)
        ]


def verdict(measured: float, reported: float) -> str:
    """Say how a measured score compares with a published one, or return "" if there is none.

    >>> verdict(78.43, 76.43), verdict(78.5, 76.43), verdict(70, 76.43)
    ('reproduced', 'higher', 'lower')
    """
    if math.isnan(reported):
        return ""
    if round(abs(measured - reported), 6) <= REPRODUCED_WITHIN:
        return "reproduced"
    return "higher" if measured > reported else "lower"


def _label_record(label: LabelPredictions, **found: Any) -> LabelRecord:
    return LabelRecord(**label.identity, kind=label.kind, axes=label.axes, **found)


def _member_weights(mixture: Mixture) -> list[MemberWeight]:
    return [
        MemberWeight(model=label.name, point=number, weight=round(weight, columns.DECIMALS))
        for (label, number), weight in mixture.items()
    ]


def _add_differences(
    records: list[LabelRecord], summary: pd.DataFrame, scores: dict[int, LabelScores]
) -> None:
    """Compare each label with the one that cross-validation ranks first under its imputation."""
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
    if spec.importance:
        features = list(spec.dataset.features)
        rows = [row for label in scores.values() for row in label.importance(features)]
        tables[IMPORTANCE] = _frame(rows, columns.IMPORTANCE_COLUMNS, scorer)
    if spec.subgroups:
        headers = columns.subgroup_columns(scorer.names, has_test=scorer.run.test_rows is not None)
        honest = [label for index, label in scores.items() if not is_leaky[index]]
        rows = [row for label in honest for row in label.subgroups()]
        tables[SUBGROUPS] = columns.with_whole_events(_frame(rows, headers, scorer))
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


def _assessment(scorer: Scorer, labels: list[LabelRecord]) -> Assessment:
    """Return the content of `details.json`."""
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
    details: dict[str, Any] = run.task.details(y) | {
        "fold_sizes": [{"train": len(one.train), "test": len(one.test)} for one in run.splits],
        "pooled": scorer.has_incomplete_fold,
        "pooled_metrics": [metric.name for metric in scorer.metrics if scorer.pools(metric)],
        "untrained_classes": dict(untrained),
        "baseline": next(iter(baselines.values())),
        "baselines": baselines,
    }
    if run.test_rows:
        details["test"] = run.task.details(run.test_rows.outcomes.y)
    return Assessment(**details, models=labels)


def _frame(rows: list[Row], headers: list[str], scorer: Scorer) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=headers).round(_decimals(scorer))


def _decimals(scorer: Scorer) -> int:
    """Return how many decimals to store. A target whose values vary by little gets more."""
    return columns.DECIMALS - min(scorer.metrics[0].magnitude, 0)

"""One label's scores under its choices, as its parts of a run's tables and records."""

import json
import math
from typing import Any

import numpy as np

from dsnn_bench.results import columns
from dsnn_bench.results.columns import TEST
from dsnn_bench.results.records import (
    DrawCurve,
    EquationRecord,
    IntervalRecord,
    LabelRecord,
    MemberWeight,
    OnTestFile,
    Scores,
)
from dsnn_bench.results.subgroups import Row, subgroup_rows
from dsnn_bench.scoring.against_best import compare_with_best
from dsnn_bench.scoring.choices import Choices, Mixture
from dsnn_bench.scoring.intervals import difference_with_interval, with_interval
from dsnn_bench.scoring.out_of_fold import TRAINING_ROWS, Interpretation, LabelPredictions
from dsnn_bench.scoring.prediction_intervals import coverage_of, trials_on_folds
from dsnn_bench.scoring.scorer import Scorer, predictions_at
from dsnn_bench.tasks.calibration import count_certain_mistakes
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
        at_final = choices.at_final
        self._measured = {
            metric: scorer.measure(self._for_estimate, at_final, metric)
            for metric in scorer.metrics
        }
        self.primary = self._measured[scorer.primary]
        run = scorer.run
        self._learned = run.interpretations.get(self._label.key, Interpretation())
        self._by_training_rows: dict[int, Any] = {
            json.loads(point.parameters)[TRAINING_ROWS]: point.decided(
                run.threshold, run.repeats
            ).outer
            for point in run.learning_curves.get(self._label.key, ())
        }

    def row(self, reported: float) -> Row:
        """Return the label's row of `summary.csv`. `reported` is its published score, or NaN."""
        scorer = self._scorer
        for_mean = predictions_at(self._label.points, self._selection.for_mean)
        row: Row = {}
        for metric, measured in self._measured.items():
            row[metric.name] = scorer.mean(for_mean, metric)
            estimate = scorer.estimate(
                measured, self._for_estimate, metric, self._choices.had_alternatives
            )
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
        record = label_record(
            self._label,
            chosen=selection.for_mean,
            selected_by=selection.metric.name,
            corrected_chosen=selection.for_estimate,
            corrected_folds={
                metric.name: columns.as_json(scorer.fold_scores(self._for_estimate, metric), metric)
                for metric in scorer.metrics
            },
            selection_sd=float(
                scorer.primary.rounded(abs(self.primary.optimism), columns.DECIMALS)
            ),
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
        if self._learned.correlated:
            record.correlated = [(one, other, r) for one, other, r in self._learned.correlated]
        if len(self._by_training_rows) > 1:
            record.gain_by_doubling = self._gain_by_doubling()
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
        if not scorer.run.task.classes:
            self._add_intervals(record)
        return record

    def _add_intervals(self, record: LabelRecord) -> None:
        """Record how well a regression's prediction intervals hold."""
        folds = self._for_estimate
        if found := coverage_of(trials_on_folds(folds[: self._scorer.run.fold_count])):
            record.intervals = IntervalRecord(**found)
        if (
            record.test
            and self._on_test_file
            and (found := coverage_of([(folds, self._on_test_file)]))
        ):
            record.test.intervals = IntervalRecord(**found)

    def _diagnostics(self, predictions: Predictions, repeats: int) -> dict[str, Any]:
        """Return the task's diagnostics, and those that the run's threshold or metrics call for."""
        run, metrics = self._scorer.run, self._scorer.metrics
        diagnostics = run.task.diagnostics(predictions, repeats)
        if not predictions.are_probabilities:
            return diagnostics
        if run.threshold or any(metric.weighs_by_threshold for metric in metrics):
            outcomes = run.rows.outcomes
            share = np.average(outcomes.y == run.task.positive, weights=outcomes.weights)
            highest = _DECISION_CURVE_REACH * share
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
        rows = subgroup_rows(self._scorer, self._for_estimate, self.primary, self._on_test_file)
        return [self._label.identity | row for row in rows]

    def coefficients(self) -> list[Row]:
        """Return the label's rows of `coefficients.csv`."""
        terms = self._final.equation["terms"] if self._final.equation else []
        return [self._label.identity | term for term in terms]

    def importance(self, names: list[str]) -> list[Row]:
        """Return the label's rows of `importance.csv`. `names` are the feature columns."""
        if not self._learned.importance:
            return []
        metric = importance_metric(self._scorer.primary, self._scorer.run.threshold is not None)
        by_fold = [fold[metric.name] for fold in self._learned.importance]
        return [
            self._label.identity
            | {"column": name, "importance": mean_of_known(values), "std": sd_of_known(values)}
            for name, values in zip(names, np.transpose(by_fold), strict=True)
        ]

    def effects(self) -> list[Row]:
        """Return the label's rows of `effects.csv`."""
        return [self._label.identity | row for row in self._learned.effects]

    def learning_curve(self) -> list[Row]:
        """Return the label's rows of `learning_curve.csv`."""
        scorer, rows = self._scorer, []
        for count, folds in self._by_training_rows.items():
            row: Row = self._label.identity | {"rows": count}
            for metric in map(scorer.run.task.metric, scorer.names):
                measured = scorer.measure(folds, folds, metric)
                estimate = scorer.estimate(measured, folds, metric, self._choices.had_alternatives)
                row |= zip(columns.interval_columns(metric.name), estimate, strict=True)
            rows.append(row)
        return rows

    def _gain_by_doubling(self) -> Scores:
        """Test the score with all training rows against that with half, as two labels are."""
        scorer, metric = self._scorer, self._scorer.primary
        *_, half, whole = self._by_training_rows.values()
        measured = [scorer.measure(folds, folds, metric) for folds in (whole, half)]
        _, *difference = compare_with_best(scorer, measured, best=0)[1]
        gain, *ends = -metric.sign * np.array(difference)
        return columns.as_json(np.array([gain, *np.sort(ends)]), metric)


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


def label_record(label: LabelPredictions, **found: Any) -> LabelRecord:
    return LabelRecord(**label.identity, kind=label.kind, axes=label.axes, **found)


def _member_weights(mixture: Mixture) -> list[MemberWeight]:
    return [
        MemberWeight(model=label.name, point=number, weight=round(weight, columns.DECIMALS))
        for (label, number), weight in mixture.items()
    ]

"""One label's row of the summary, and its entry in `details.json`."""

import math
from typing import Any

import numpy as np

from dsnn_bench.scoring.draw_curve import draw_curve
from dsnn_bench.scoring.ensembles import Mixer, Mixture
from dsnn_bench.scoring.held_out import differences_on_test_file, scores_on_test_file
from dsnn_bench.scoring.out_of_fold import SearchPredictions
from dsnn_bench.scoring.redrawn import Redrawn
from dsnn_bench.scoring.scorer import Scorer, predictions_at
from dsnn_bench.scoring.stored import columns
from dsnn_bench.scoring.subgroups import subgroup_rows
from dsnn_bench.tasks.calibration import count_certain_mistakes
from dsnn_bench.tasks.curves import decision_curve
from dsnn_bench.tasks.metrics import Metric, importance_metric, mean_of_known, sd_of_known
from dsnn_bench.tasks.predictions import Predictions, pooled

REPRODUCED_WITHIN = 2.0
"""A published score counts as reproduced if the measured one is within this much of it."""
_DECISION_CURVE_REACH = 5
"""The decision curve ends at this multiple of the share of positive rows. Few models call any row
positive at a higher threshold."""
_HIGHEST_CURVE_THRESHOLD = 0.99
"""The curve stops short of 1, where a false positive would count infinitely."""

Record = dict[str, Any]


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


class Judged:
    """The scores of one label whose fits all finished, at the grid points chosen for its folds."""

    def __init__(self, scorer: Scorer, search: SearchPredictions) -> None:
        selection = scorer.select(search.points)
        self._scorer = scorer
        self._search = search
        self._selection = selection
        self._for_mean = predictions_at(search.points, selection.for_mean)
        self._for_estimate = predictions_at(search.points, selection.for_estimate)
        self._redrawn = self._redraw()
        self._final = search.points[selection.best]
        self._default_scores = scorer.fold_scores(self._for_mean, scorer.metrics[0])
        if len(search.points) > 1:
            scorer.warn_of_fallback(search.model, selection.metric)

    def _redraw(self) -> dict[Metric, Redrawn]:
        return self._scorer.redraw(self._search.points, self._selection, self._scorer.metrics)

    def row(self, reported: float) -> Record:
        """Return the label's row of `summary.csv`. `reported` is its published score, or NaN."""
        scorer, points = self._scorer, self._search.points
        row: Record = {
            metric.name: scorer.mean(self._for_mean, metric) for metric in scorer.metrics
        }
        estimates = [scorer.estimate(self._for_estimate, *pair) for pair in self._redrawn.items()]
        for metric, estimate in zip(scorer.metrics, estimates, strict=True):
            row |= zip(columns.corrected_columns(metric.name), estimate, strict=True)
        if test := self._final.test:
            for metric, estimate in zip(
                scorer.metrics, scores_on_test_file(scorer, test), strict=True
            ):
                row |= zip(columns.held_out_columns(metric.name), estimate, strict=True)
        row |= zip(columns.DEFAULT_CORRECTED_COLUMNS, estimates[0], strict=True)
        row["threshold"] = self._final.threshold
        return row | {
            "std": sd_of_known(self._default_scores),
            "parameters": points[self._selection.commonest].parameters,
            "verdict": verdict(row[scorer.metrics[0].name], reported),
            "status": "ok",
        }

    def details(self) -> Record:
        """Return the label's entry in `details.json`."""
        scorer = self._scorer
        default_metric = scorer.metrics[0]
        selection_sd = math.sqrt(self._redrawn[scorer.primary].selection_variance)
        details: Record = {
            "chosen": self._selection.for_mean,
            "selected_by": self._selection.metric.name,
            columns.FOLD_SCORES_KEYS[default_metric.name]: columns.as_json(
                self._default_scores, default_metric
            ),
            "corrected_chosen": self._selection.for_estimate,
            "corrected_folds": {
                metric.name: columns.as_json(scorer.fold_scores(self._for_estimate, metric), metric)
                for metric in scorer.metrics
            },
            "selection_sd": float(scorer.primary.rounded(selection_sd, columns.DECIMALS)),
            columns.ARTIFACTS_KEY: self._search.points[self._selection.commonest].artifacts,
        }
        details |= self._diagnostics(pooled(self._for_estimate), scorer.run.repeat_count)
        if scorer.run.threshold:
            details["fold_thresholds"] = [
                float(predictions.thresholds[0])
                for predictions in self._for_estimate
                if predictions.thresholds is not None
            ]
        if equation := self._final.equation:
            details["equation"] = {key: value for key, value in equation.items() if key != "terms"}
            details["equation"]["parameters"] = self._final.parameters
        if self._final.test:
            details["test"] = {"parameters": self._final.parameters}
            details["test"] |= self._diagnostics(self._final.test, repeats=1)
        return details

    def _diagnostics(self, predictions: Predictions, repeats: int) -> Record:
        """Return the task's diagnostics, and those that the run's threshold or metrics call for."""
        run = self._scorer.run
        diagnostics = run.task.diagnostics(predictions, repeats)
        if predictions.are_probabilities and (run.threshold or "net_benefit" in self._scorer.names):
            highest = _DECISION_CURVE_REACH * np.mean(run.rows.outcomes.y == run.task.positive)
            if run.threshold and not run.threshold.is_chosen:
                highest = max(highest, 2 * run.threshold.value)
            highest = min(highest, _HIGHEST_CURVE_THRESHOLD)
            diagnostics["curves"]["decision"] = decision_curve(predictions, highest)
        if predictions.are_probabilities and "calibration_slope" in self._scorer.names:
            diagnostics["certain_mistakes"] = count_certain_mistakes(predictions)
        return diagnostics

    def differences_from(self, best: "Judged") -> Record | None:
        """Return this label's scores on the test file minus those of `best`, with intervals.

        The result is None unless both labels were scored on the test file.
        """
        if not (self._final.test and best._final.test):
            return None
        differences = differences_on_test_file(self._scorer, self._final.test, best._final.test)
        return {
            metric.name: columns.as_json(np.array(difference), metric)
            for metric, difference in differences.items()
            if not math.isnan(difference.value)
        }

    def subgroups(self) -> list[Record]:
        """Return the label's rows of `subgroups.csv`."""
        rows = subgroup_rows(self._scorer, self._for_estimate, self._final.test)
        return [self._search.identity | row for row in rows]

    def coefficients(self) -> list[Record]:
        """Return the label's rows of `coefficients.csv`."""
        terms = self._final.equation["terms"] if self._final.equation else []
        return [self._search.identity | term for term in terms]

    def importance(self, names: list[str]) -> list[Record]:
        """Return the label's rows of `importance.csv`. `names` are the feature columns."""
        if not self._final.importance:
            return []
        scorer, points = self._scorer, self._search.points
        metric = importance_metric(scorer.primary, scorer.run.threshold is not None).name
        by_fold = [
            points[point].importance[fold][metric]
            for fold, point in enumerate(self._selection.for_estimate)
        ]
        return [
            self._search.identity
            | {"column": name, "importance": mean_of_known(values), "std": sd_of_known(values)}
            for name, values in zip(names, np.transpose(by_fold), strict=True)
        ]


class JudgedSearch(Judged):
    """The scores of a label with `search`, whose grid points are in the order they were drawn."""

    def details(self) -> Record:
        curve = draw_curve(self._scorer, self._search.points)
        metric = self._scorer.primary
        stored = {
            "draws": curve.draws,
            "corrected": columns.as_json(np.array(curve.corrected), metric),
            "at_best": columns.as_json(np.array(curve.at_best), metric),
        }
        has_curve = len(curve.draws) > 1 and not np.isnan(curve.corrected).all()
        return super().details() | ({"draw_curve": stored} if has_curve else {})


class JudgedEnsemble(Judged):
    """The scores of an ensemble. `search` must come from `Mixer.with_predictions`."""

    def __init__(self, scorer: Scorer, search: SearchPredictions, mixer: Mixer) -> None:
        self._mixer = mixer
        super().__init__(scorer, search)

    def _redraw(self) -> dict[Metric, Redrawn]:
        points, chosen = self._mixer.as_grid(self._search)
        selection = self._selection._replace(for_estimate=chosen)
        return self._scorer.redraw(points, selection, self._scorer.metrics)

    def details(self) -> Record:
        mixer, search = self._mixer, self._search
        folds = range(len(self._scorer.run.splits))
        return super().details() | {
            "weights": _as_json(mixer.mixture(search, None)),
            "fold_weights": [_as_json(mixer.mixture(search, fold)) for fold in folds],
            "nested_weights": mixer.has_inner_folds(search),
        }


def _as_json(mixture: Mixture) -> list[Record]:
    return [
        {
            "model": part.search.model,
            "point": part.number,
            "weight": round(weight, columns.DECIMALS),
        }
        for part, weight in mixture.items()
    ]

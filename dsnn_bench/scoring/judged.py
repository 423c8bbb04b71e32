"""One label's row of the summary, and its entry in `details.json`."""

import math
from typing import Any

import numpy as np

from dsnn_bench.scoring.draw_curve import draw_curve
from dsnn_bench.scoring.ensembles import Mixer, Mixture
from dsnn_bench.scoring.out_of_fold import SearchPredictions
from dsnn_bench.scoring.redrawn import Redrawn
from dsnn_bench.scoring.scorer import Scorer, predictions_at
from dsnn_bench.scoring.stored import columns
from dsnn_bench.tasks.metrics import Metric, mean_of_known, sd_of_known
from dsnn_bench.tasks.predictions import pooled

REPRODUCED_WITHIN = 2.0

Record = dict[str, Any]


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


class Judged:
    """A finished grid search, at the points that its folds count."""

    def __init__(self, scorer: Scorer, search: SearchPredictions) -> None:
        selection = scorer.select(search.points)
        self._scorer, self._search, self._selection = scorer, search, selection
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


class JudgedSearch(Judged):
    """A label with `search`, whose points are in the order of their draws."""

    def details(self) -> Record:
        curve, metric = draw_curve(self._scorer, self._search.points), self._scorer.primary
        stored = {
            "draws": curve.draws,
            "corrected": columns.as_json(np.array(curve.corrected), metric),
            "at_best": columns.as_json(np.array(curve.at_best), metric),
        }
        has_curve = len(curve.draws) > 1 and not np.isnan(curve.corrected).all()
        return super().details() | ({"draw_curve": stored} if has_curve else {})


class JudgedEnsemble(Judged):
    """`search` must have its predictions."""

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
        {"model": part.search.model, "point": part.number, "weight": round(w, columns.DECIMALS)}
        for part, w in mixture.items()
    ]

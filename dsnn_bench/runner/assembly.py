"""Gather a run's outcomes into its results."""

import io
import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.diagnostics.leaks import LEAKY_IMPUTATIONS
from dsnn_bench.runner.evaluation import Failure, Outcome, Outcomes
from dsnn_bench.runner.plan import Fit
from dsnn_bench.runner.record import describe_run
from dsnn_bench.scoring.metrics import Predictions
from dsnn_bench.scoring.results import FOLD_COLUMNS, SUMMARY_COLUMNS, Results, verdict
from dsnn_bench.scoring.scorer import OutOfFold, Scorer, Summary, parameters_json
from dsnn_bench.spec.experiment import Experiment

log = logging.getLogger(__name__)

_DECIMALS = 8


@dataclass(frozen=True, eq=False)
class Assembly:
    experiment: Experiment
    fits: list[Fit]
    outcomes: Outcomes

    @cached_property
    def scorer(self) -> Scorer:
        spec, dataset = self.experiment.spec, self.experiment.dataset
        tests = [split.test for split in self.experiment.splits if split.inner is None]
        return Scorer(dataset.y, tests, spec.cv.repeats, spec.metrics, dataset.groups, spec.cv.seed)

    @cached_property
    def trials(self) -> dict[OutOfFold, list[Fit]]:
        by_row: dict[tuple[str, str], list[Fit]] = defaultdict(list)
        for fit in self.fits:
            by_row[fit.imputation, fit.grid.label].append(fit)
        return {self._trial(fits): fits for fits in by_row.values()}

    def results(self, folder: Path, reused: int, seconds: float) -> Results:
        rows, folds, models = [], [], []
        for trial, fits in self.trials.items():
            summary = None if trial.failed else self.scorer.summarise(trial)
            rows.append(self._summary_row(trial, summary))
            folds += self._fold_rows(trial)
            models.append(self._details(trial, fits, summary))
        others = self.scorer.reported_metrics[1:]
        marked = ["leaky"] if any(trial.leaky for trial in self.trials) else []
        dataset = self.experiment.dataset
        details = {
            "classes": dict(zip(dataset.classes, np.bincount(dataset.y).tolist(), strict=True)),
            "fold_sizes": [
                {"train": len(dataset.y) - len(test), "test": len(test)}
                for test in self.scorer.tests
            ],
            "pooled": self.scorer.pools_folds,
            "baseline": {name: round(v, _DECIMALS) for name, v in self.scorer.baseline().items()},
            "models": models,
        }
        return Results(
            pd.DataFrame(rows, columns=SUMMARY_COLUMNS + others).round(_DECIMALS),
            pd.DataFrame(folds, columns=FOLD_COLUMNS + others + marked).round(_DECIMALS),
            details,
            describe_run(self.experiment, self.fits, self.outcomes, reused, seconds),
            folder,
        )

    def predictions_file(self) -> bytes:
        """Every finished grid point's out-of-fold predictions, as a NumPy archive."""
        dataset = self.experiment.dataset
        index: list[tuple[str, str, str]] = []
        fold_of = np.zeros((self.scorer.repeats, len(dataset.y)), dtype=np.int32)
        for split in self.experiment.splits:
            if split.inner is None:
                fold_of[split.repeat, split.test] = split.fold
        arrays: dict[str, Any] = {"classes": dataset.classes, "truth": dataset.y}
        arrays |= {"line": dataset.lines, "fold": fold_of}
        for trial in self.trials:
            for point, folds in zip(trial.points, trial.outer, strict=True):
                if None in folds:
                    continue
                repeats = self.scorer.out_of_fold(folds)
                arrays[f"predicted_{len(index)}"] = [found.predicted for found in repeats]
                if repeats[0].scores is not None:
                    arrays[f"scores_{len(index)}"] = [found.scores for found in repeats]
                index.append((trial.imputation, trial.label, parameters_json(point)))
        content = io.BytesIO()
        np.savez(content, index=np.array(index, dtype=str), **arrays)
        return content.getvalue()

    def _trial(self, fits: list[Fit]) -> OutOfFold:
        imputation, grid = fits[0].imputation, fits[0].grid
        outer: list[list[Predictions | None]] = [[] for _ in range(grid.size)]
        inner: list[list[list[Predictions | None]]] = [[] for _ in range(grid.size)]
        for fit in fits:
            if fit.split.inner is None:
                outer[fit.index].append(self._predictions(fit))
                inner[fit.index].append([])
            else:
                inner[fit.index][-1].append(self._predictions(fit))
        leaky = grid.leaky or imputation in LEAKY_IMPUTATIONS
        return OutOfFold(
            imputation, grid.label, grid.points(), leaky, outer, inner if inner[0][0] else None
        )

    def _predictions(self, fit: Fit) -> Predictions | None:
        outcome = self.outcomes[fit.key]
        if isinstance(outcome, Failure):
            return None
        truth = self.experiment.dataset.y[fit.split.test]
        return Predictions(truth, outcome.predicted, outcome.scores, outcome.are_probabilities)

    def _summary_row(self, trial: OutOfFold, summary: Summary | None) -> dict[str, Any]:
        spec = self.experiment.spec
        reported = spec.reported.get(trial.imputation, {}).get(trial.label, math.nan)
        row: dict[str, Any] = {"experiment": spec.name, "imputation": trial.imputation}
        row |= {"model": trial.label, "reported": reported, "leaky": trial.leaky, "verdict": ""}
        if summary is None:
            return row | {"parameters": "", "status": "failed"}
        if len(trial.points) > 1 and self.scorer.selecting_metric(trial) != spec.metrics[0]:
            log.warning(
                "%s gives no %s, so accuracy chose its grid point", trial.label, spec.metrics[0]
            )
        if not math.isnan(reported):
            row["verdict"] = verdict(summary.row["accuracy"], reported)
        parameters = parameters_json(trial.points[summary.point])
        return row | summary.row | {"parameters": parameters, "status": "ok"}

    def _fold_rows(self, trial: OutOfFold) -> list[dict[str, Any]]:
        rows = []
        for point, folds in zip(trial.points, trial.outer, strict=True):
            common = {"imputation": trial.imputation, "model": trial.label, "leaky": trial.leaky}
            common["parameters"] = parameters_json(point)
            scores = {
                name: self.scorer.fold_scores(folds, name) for name in self.scorer.reported_metrics
            }
            for index in range(len(folds)):
                repeat, fold = divmod(index, self.experiment.spec.cv.folds)
                values = {name: values[index] for name, values in scores.items()}
                rows.append(common | {"repeat": repeat, "fold": fold} | values)
        return rows

    def _details(
        self, trial: OutOfFold, fits: list[Fit], summary: Summary | None
    ) -> dict[str, Any]:
        grid = fits[0].grid
        entry: dict[str, Any] = {
            "imputation": trial.imputation,
            "model": trial.label,
            "kind": grid.kind,
        }
        entry["axes"] = [index[-1] for index, values in grid.axes.items() if len(values) > 1]
        if summary is None:
            return entry
        best = [fit for fit in fits if fit.index == summary.point and fit.split.inner is None]
        outcomes = [found for fit in best if isinstance(found := self.outcomes[fit.key], Outcome)]
        return entry | {
            "chosen": summary.chosen.tolist(),
            "fold_accuracies": summary.fold_accuracies,
            "confusion": summary.confusion,
            "exhibits": _merged([outcome.artifacts for outcome in outcomes]),
        }


def _merged(artifacts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Feature weights of every fold; of anything else, the first fold's."""
    merged = dict(artifacts[0])
    if "feature_weights" in merged:
        by_fold = pd.DataFrame([artifact["feature_weights"] for artifact in artifacts])
        merged["feature_weights"] = by_fold.fillna(0).round(4).to_dict("list")
    return merged

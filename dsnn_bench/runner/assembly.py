"""Score the outcomes of a run, and lay them out as its stored files."""

import io
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.runner.evaluation import Failure, Fit, Outcome
from dsnn_bench.runner.execution import Execution
from dsnn_bench.runner.plan import GridSearch
from dsnn_bench.runner.record import describe_run
from dsnn_bench.scoring.metrics import Predictions
from dsnn_bench.scoring.results import (
    ARTIFACTS_KEY,
    FOLD_COLUMNS,
    SUMMARY_COLUMNS,
    Results,
    parameters_json,
    verdict,
)
from dsnn_bench.scoring.scorer import OutOfFold, Scorer, Summary

log = logging.getLogger(__name__)

_DECIMALS = 8


class Assembly:
    def __init__(self, execution: Execution) -> None:
        experiment = execution.plan.experiment
        self._execution = execution
        self._spec, self._dataset = spec, dataset = experiment.spec, experiment.dataset
        self._splits = [split for split in experiment.splits if split.inner is None]
        tests = [split.test for split in self._splits]
        self.scorer = Scorer(
            dataset.y, tests, spec.cv.repeats, spec.metrics, dataset.groups, spec.cv.seed
        )
        self.predictions = {search: self._gather(search) for search in execution.plan.searches}

    def results(self, folder: Path) -> Results:
        rows, folds, models = [], [], []
        for search, predictions in self.predictions.items():
            summary = None if predictions.failed else self.scorer.summarise(predictions)
            rows.append(self._summary_row(search, summary))
            folds += self._fold_rows(search)
            models.append(self._model_details(search, summary))
        others = self.scorer.reported_metrics[1:]
        marked = ["leaky"] if any(search.leaky for search in self.predictions) else []
        return Results(
            pd.DataFrame(rows, columns=SUMMARY_COLUMNS + others).round(_DECIMALS),
            pd.DataFrame(folds, columns=FOLD_COLUMNS + others + marked).round(_DECIMALS),
            self._dataset_details() | {"models": models},
            describe_run(self._execution),
            folder,
        )

    def predictions_file(self) -> bytes:
        """Every finished grid point's out-of-fold predictions, as a NumPy archive."""
        dataset = self._dataset
        index: list[tuple[str, str, str]] = []
        fold_of = np.zeros((self.scorer.repeats, len(dataset.y)), dtype=np.int32)
        for split in self._splits:
            fold_of[split.repeat, split.test] = split.fold
        arrays: dict[str, Any] = {"classes": dataset.classes, "truth": dataset.y}
        arrays |= {"line": dataset.lines, "fold": fold_of}
        for search, predictions in self.predictions.items():
            for point, folds in zip(search.grid.points(), predictions.outer, strict=True):
                if None in folds:
                    continue
                repeats = self.scorer.by_repeat(folds)
                arrays[f"predicted_{len(index)}"] = [found.predicted for found in repeats]
                if repeats[0].scores is not None:
                    arrays[f"scores_{len(index)}"] = [found.scores for found in repeats]
                index.append((search.imputation, search.grid.label, parameters_json(point)))
        content = io.BytesIO()
        np.savez(content, index=np.array(index, dtype=str), **arrays)
        return content.getvalue()

    def _gather(self, search: GridSearch) -> OutOfFold:
        outer: list[list[Predictions | None]] = [[] for _ in search.fits]
        inner: list[list[list[Predictions | None]]] = [[] for _ in search.fits]
        for point, fits in enumerate(search.fits):
            for fit in fits:
                if fit.split.inner is None:
                    outer[point].append(self._predictions_of(fit))
                    inner[point].append([])
                else:
                    inner[point][-1].append(self._predictions_of(fit))
        return OutOfFold(outer, inner if inner[0][0] else None)

    def _predictions_of(self, fit: Fit) -> Predictions | None:
        outcome = self._execution.outcomes[fit.key]
        if isinstance(outcome, Failure):
            return None
        truth = self._dataset.y[fit.split.test]
        return Predictions(truth, outcome.predicted, outcome.scores, outcome.are_probabilities)

    def _summary_row(self, search: GridSearch, summary: Summary | None) -> dict[str, Any]:
        spec, grid = self._spec, search.grid
        reported = spec.reported.get(search.imputation, {}).get(grid.label, math.nan)
        row = search.identity | {"experiment": spec.name, "reported": reported}
        row |= {"leaky": search.leaky, "verdict": ""}
        if summary is None:
            return row | {"parameters": "", "status": "failed"}
        if grid.size > 1 and summary.selected_by != spec.metrics[0]:
            log.warning(
                "%s gives no %s, so accuracy chose its grid point", grid.label, spec.metrics[0]
            )
        if not math.isnan(reported):
            row["verdict"] = verdict(summary.row["accuracy"], reported)
        parameters = parameters_json(grid.points()[summary.point])
        return row | summary.row | {"parameters": parameters, "status": "ok"}

    def _fold_rows(self, search: GridSearch) -> list[dict[str, Any]]:
        rows = []
        for point, folds in zip(search.grid.points(), self.predictions[search].outer, strict=True):
            common = search.identity | {"parameters": parameters_json(point), "leaky": search.leaky}
            scores = {
                name: self.scorer.fold_scores(folds, name) for name in self.scorer.reported_metrics
            }
            for index, split in enumerate(self._splits):
                values = {name: values[index] for name, values in scores.items()}
                rows.append(common | {"repeat": split.repeat, "fold": split.fold} | values)
        return rows

    def _dataset_details(self) -> dict[str, Any]:
        counts = np.bincount(self._dataset.y).tolist()
        return {
            "classes": dict(zip(self._dataset.classes, counts, strict=True)),
            "fold_sizes": [
                {"train": len(split.train), "test": len(split.test)} for split in self._splits
            ],
            "pooled": self.scorer.pools_folds,
            "baseline": {name: round(v, _DECIMALS) for name, v in self.scorer.baseline().items()},
        }

    def _model_details(self, search: GridSearch, summary: Summary | None) -> dict[str, Any]:
        varied = [keys[-1] for keys, values in search.grid.axes.items() if len(values) > 1]
        entry = search.identity | {"kind": search.grid.kind, "axes": varied}
        if summary is None:
            return entry
        best = [fit for fit in search.fits[summary.point] if fit.split.inner is None]
        outcomes = [self._execution.outcomes[fit.key] for fit in best]
        return entry | {
            "chosen": summary.chosen.tolist(),
            "fold_accuracies": summary.fold_accuracies,
            "confusion": summary.confusion,
            ARTIFACTS_KEY: _merged([o.artifacts for o in outcomes if isinstance(o, Outcome)]),
        }


def _merged(artifacts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Feature weights of every fold; of anything else, the first fold's."""
    merged = dict(artifacts[0])
    if "feature_weights" in merged:
        by_fold = pd.DataFrame([artifact["feature_weights"] for artifact in artifacts])
        merged["feature_weights"] = by_fold.fillna(0).round(4).to_dict("list")
    return merged

"""The notes under a run's tables: what the figures are, and why one is absent or unusual."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.task_parts.catalogue import parts_of
from dsnn_bench.scoring.judged import REPRODUCED_WITHIN
from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.scoring.stored.columns import estimate_column
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import Metric

_FAR_POINTS = 5
"""An estimate gets a note if it is more percentage points than this from the best point's mean."""


def method_notes(results: Results, rows: pd.DataFrame, winner: str | None) -> list[str]:
    """Say what the main table's figures are.

    `winner` is the best model if it is significantly better than some other, and otherwise None.
    """
    folds = wording.folds_phrase(results.run["spec"]["cv"])
    if partial := uncounted_fold_notes(results, rows):
        folds = f"the folds that can give each metric, out of {folds}"
    notes = [f"Each score is the mean of {folds}{_units(results.metrics)}.", *partial]
    if calibration := [metric.noun for metric in results.metrics if metric.of_calibration]:
        notes.append(
            f"A single fold has too few rows for {wording.joined(calibration)}, so each repeat's "
            "folds are pooled."
        )
    if wording.is_optimistic(results):
        notes.append(
            "Quote the corrected scores, and not a score “at best point”. The best of "
            "several grid points (combinations of settings) looks better than it is, so its mean "
            "is optimistic. To correct for that, each fold is scored at the point that did best "
            "on the other folds."
        )
        notes += _unchosen_notes(results, rows)
    elif results.has_grid:
        notes.append(
            "Each fold's settings were chosen by nested cross-validation. The table shows those "
            "that were chosen most often."
        )
    notes += parts_of(results.task).metric_notes(results)
    notes += wording.few_groups_note(results.run["data"]) + time_order_notes(results)
    if not results.metric.higher_is_better:
        notes.append(f"Lower {results.metric.noun} is better.")
    if winner:
        notes.append(
            f"† Significantly worse than {winner} (corrected resampled t-test, Holm's p below "
            f"{LEVEL}). A model with no † may be as good."
        )
    if rows["reported"].notna().any():
        notes.append(
            f"The verdict is “reproduced” if our mean is within {REPRODUCED_WITHIN:g} points of "
            "the published one."
        )
    if results.has_earlier_intervals:
        notes.append(_earlier_release_note(results))
    return notes


def time_order_notes(results: Results) -> list[str]:
    if not results.run["spec"]["cv"].get("order"):
        return []
    return [
        "The early blocks were predicted from few rows. A model that is trained on all rows may "
        "score differently, so confirm it on a later test file if you can."
    ]


def _earlier_release_note(results: Results) -> str:
    remedy = "run the spec again"
    if results.archive is not None:
        remedy = f"use `report --metric {results.metric.name}`, or {remedy}"
    return (
        "An earlier release stored this run. Where its fold scores allow it, the corrected figures "
        "here were computed anew, and its intervals were moved with them. The tests do not allow "
        "for the luck of choosing grid points, and the curves and summary.csv may be that "
        f"release's. To bring them up to date, {remedy}."
    )


def _unchosen_notes(results: Results, rows: pd.DataFrame) -> list[str]:
    repeats, metric = results.run["spec"]["cv"]["repeats"], results.metric
    return [
        f"{row.model} is scored at its first grid point, as no other fold can give {metric.noun} "
        "to choose one by."
        for row in rows.itertuples()
        if results.varied(row.model)
        and 0 < counted_folds(results, row.imputation, row.model, metric) <= repeats
    ]


def _units(metrics: list[Metric]) -> str:
    plain = [metric.noun for metric in metrics if metric.unit != "%"]
    if len(plain) == len(metrics):
        return ""
    return ", in percent" + (f" except {wording.joined(plain)}" if plain else "")


def uncounted_fold_notes(results: Results, rows: pd.DataFrame) -> list[str]:
    """Say how many folds count, for each metric that some of the folds cannot give."""
    notes = []
    for metric in results.metrics:
        models_by_count = defaultdict(list)
        for row in rows.itertuples():
            if count := counted_folds(results, row.imputation, row.model, metric):
                models_by_count[count].append(row.model)
        total = len(results.details["fold_sizes"])
        for count, models in models_by_count.items():
            if count < total:
                names = wording.joined(list(dict.fromkeys(models)))
                whose = f" for {names}" if len(models_by_count) > 1 else ""
                notes.append(f"Only {count} of the {total} folds can give {metric.noun}{whose}.")
    return notes


def counted_folds(results: Results, imputation: str, model: str, metric: Metric) -> int:
    return int(np.isfinite(results.fold_scores(imputation, model, metric.name)).sum())


def blank_notes(results: Results, rows: pd.DataFrame) -> list[str]:
    """Say why a figure is absent, or was not computed in the usual way."""
    notes = parts_of(results.task).incomplete_fold_notes(results)
    finished = rows[rows["status"] == "ok"]
    failed_fits = results.folds[results.task.default_metric].isna().sum()
    for metric in results.metrics:
        blank = finished[finished[estimate_column(metric.name)].isna()]
        if results.has_earlier_intervals:  # Its own note explains a mean that has no estimate.
            blank = blank[blank[metric.name].isna()]
        lacking = blank["model"].tolist()
        if metric.of_answers and results.folds[metric.name].isna().sum() > failed_fits:
            notes.append(
                f"A fold has no {metric.noun} if the model never predicts the class that it is "
                "about, so such folds are left out of the mean."
            )
        if lacking and metric.of_calibration:
            notes.append(
                f"There is no {metric.noun} for {wording.joined(lacking)}. It needs probabilities, "
                "and a slope needs some that vary and do not part the classes perfectly."
            )
        elif lacking and results.details["baseline"][metric.name] is None:
            notes.append(f"No fold can give {metric.noun}; use fewer folds.")
        elif lacking:
            unranked = ", and so no rank" if metric == results.metric else ""
            notes.append(
                f"{wording.joined(lacking)} gave no {metric.needs}, so there is no {metric.noun}"
                f"{unranked}."
            )
    if rows["leaky"].any():
        notes.append(wording.LEAK_NOTE)
    return notes


def mixture_notes(results: Results, rows: pd.DataFrame) -> list[str]:
    """Warn of estimates that mix unlike grid points.

    Grid points that the primary metric can hardly tell apart may differ much in another metric.
    """
    notes = []
    for row in rows.to_dict("records"):
        far = [
            metric.noun
            for metric in results.metrics[1:]
            if metric.unit == "%"
            and abs(row[estimate_column(metric.name)] - row[metric.name]) > _FAR_POINTS
        ]
        if far:
            notes.append(
                f"{row['model']}: the folds choose grid points that differ in "
                f"{wording.joined(far)}, so its figures are a mixture. To see the figures of one "
                "grid point, run a spec with that point alone."
            )
    return notes


def failure_of(results: Results, row: dict[str, Any]) -> str:
    """Say why a row of the summary has no score. The text is empty if nothing failed."""
    if cause := results.detail(row["imputation"], row["model"]).get("failure"):
        return cause
    causes = [
        failure["cause"]
        for failure in results.run["failures"]
        if (failure["imputation"], failure["model"]) == (row["imputation"], row["model"])
    ]
    return f"{len(causes)} failed: {causes[0]}" if causes else ""

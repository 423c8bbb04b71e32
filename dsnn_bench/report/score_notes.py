"""The notes under a run's tables: what the figures are, and why one is absent or unusual."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.results.columns import estimate_column
from dsnn_bench.results.records import Diagnostics, TargetRecord
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.summary import REPRODUCED_WITHIN
from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.tasks.metrics import Metric

HEAVY_TAILS = 3.0
"""Errors with a greater excess kurtosis get a note. Normal errors have 0, and Laplace's have 3."""
_FAR_POINTS = 5
"""An estimate gets a note if it is more percentage points than this from the best point's mean."""


def method_notes(results: Results, rows: pd.DataFrame, winner: str | None) -> list[str]:
    """Say what the main table's figures are.

    `winner` is the best model if it is significantly better than some other, and otherwise None.
    """
    folds = wording.folds_phrase(results.spec.cv)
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
    notes += metric_notes(results)
    notes += wording.few_groups_note(results.record.data) + time_order_notes(results)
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


def metric_notes(results: Results) -> list[str]:
    """Say what the metrics refer to, such as the positive class or the target's unit."""
    if not results.task.classes:
        return _regression_notes(results)
    nouns = [metric.noun for metric in results.metrics if metric.of_positive]
    positive, notes = results.assessment.positive, []
    if len(results.task.classes) == 2:
        return [f"The positive class is {positive}."] if nouns or results.threshold else []
    if nouns:
        how = f"{positive} is set against the rest"
        if positive is None:
            how = "each class is set against the rest, and they are averaged with equal weights"
        notes.append(f"For {wording.joined(nouns)}, {how}.")
    return notes + [metric.multiclass_note for metric in results.metrics if metric.multiclass_note]


def _regression_notes(results: Results) -> list[str]:
    notes = []
    if nouns := [metric.noun for metric in results.metrics if metric.in_target_units]:
        verb = "are" if len(nouns) > 1 else "is"
        column = results.spec.dataset.target.column
        notes.append(f"{wording.joined(nouns)} {verb} in the units of {column}.")
    notes += _heavy_tail_notes(results, results.assessment.models)
    return notes + [
        f"{metric.title} compares a model with each test fold's own mean, so it is low where the "
        "target varies little within a fold."
        for metric in results.metrics
        if metric.relative_to_fold and not results.assessment.pooled
    ]


def _heavy_tail_notes(results: Results, diagnostics: Iterable[Diagnostics]) -> list[str]:
    nouns = [metric.noun for metric in results.metrics if metric.squares_errors]
    kurtosis = max((entry.error_kurtosis for entry in diagnostics), default=0)
    if not nouns or kurtosis <= HEAVY_TAILS:
        return []
    return [
        f"The errors are heavy-tailed (excess kurtosis up to {kurtosis:.1f}): a few rows make much "
        f"of the squared error. The intervals of {wording.joined(nouns)} are therefore likely too "
        "narrow, and MAE is the more reliable figure."
    ]


def notes_on_test_file(results: Results, target: TargetRecord) -> list[str]:
    if results.task.classes:
        absent = [name for name, rows in target.classes.items() if not rows]
        note = (
            "The test file has no row of class {}. A metric that needs one is blank, or omits it."
        )
        return [note.format(wording.joined(absent, "or"))] if absent else []
    models = results.assessment.models
    # A test file that lacks the rare large errors has the interval that misses by most.
    notes = _heavy_tail_notes(results, [*models, *(entry.test for entry in models if entry.test)])
    return notes + [
        f"The test file's target is constant, so it has no {metric.noun}."
        for metric in results.metrics
        if metric.relative_to_fold and not target.target["sd"]
    ]


def time_order_notes(results: Results) -> list[str]:
    if not results.spec.cv.order:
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
    repeats, metric = results.spec.cv.repeats, results.metric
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


def incomplete_fold_notes(results: Results) -> list[str]:
    """Say how the scores deal with folds that lack a class, or whose target is constant."""
    notes = _untrained_class_notes(results)
    if not results.assessment.pooled:
        return notes
    affected = [m for m in results.metrics if m.needs == "scores" or m.needs_complete_fold]
    pooled = [m.noun for m in affected if m.name in results.assessment.pooled_metrics]
    if pooled:
        flaw = "lack a class" if results.task.classes else "have one value of the target only"
        untested = "" if results.has_fold_scores else ", and differences cannot be tested"
        notes.append(
            f"Some folds {flaw}, so for {wording.joined(pooled)} each repeat's folds are "
            f"pooled{untested}."
        )
    if results.task.classes and (others := [m.noun for m in affected if m.noun not in pooled]):
        notes.append(
            f"For {wording.joined(others)}, a class counts only in the folds that have it and "
            "another."
        )
    return notes


def _untrained_class_notes(results: Results) -> list[str]:
    total = len(results.assessment.fold_sizes)
    notes = [
        f"In {count} of the {total} folds, class {name} is among the test rows but not among the "
        "training rows, so no model can predict it there."
        for name, count in results.assessment.untrained_classes.items()
    ]
    if notes:
        notes += [m.untrained_class_note for m in results.metrics if m.untrained_class_note]
    return notes


def uncounted_fold_notes(results: Results, rows: pd.DataFrame) -> list[str]:
    """Say how many folds count, for each metric that some of the folds cannot give."""
    notes = []
    for metric in results.metrics:
        models_by_count = defaultdict(list)
        for row in rows.itertuples():
            if count := counted_folds(results, row.imputation, row.model, metric):
                models_by_count[count].append(row.model)
        total = len(results.assessment.fold_sizes)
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
    notes = incomplete_fold_notes(results)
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
        elif lacking and results.assessment.baseline[metric.name] is None:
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
    if cause := results.label(row["imputation"], row["model"]).failure:
        return cause
    causes = [
        failure.cause
        for failure in results.record.failures
        if (failure.imputation, failure.model) == (row["imputation"], row["model"])
    ]
    return f"{len(causes)} failed: {causes[0]}" if causes else ""

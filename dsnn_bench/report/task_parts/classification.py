"""The words, tables and figures of a report that speak of classes."""

import math
from functools import partial
from typing import Any

from dsnn_bench.report import wording
from dsnn_bench.report.decision_notes import shared_threshold
from dsnn_bench.report.figures.canvas import Drawing
from dsnn_bench.report.figures.curves import MOST_CURVES, paint_curves
from dsnn_bench.report.figures.decision_curve import paint_decision_curves
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.formulas import LEAST_PROBABILITY

STRATIFIED = ""
"""What follows "stratified cross-validation" in a paper. For classes, nothing needs saying."""

_CURVES = {
    "roc": "ROC curves",
    "precision_recall": "Precision-recall curves",
    "calibration": "Calibration, in ten bins of equally many rows",
    "decision": "Decision curves",
}
_ON_FOLDS = {"roc": "averaged over the folds", "precision_recall": "over the test folds"}
_HOW_TO_READ = {
    "roc": "A curve shows the share of positive rows that a model finds, against its share of "
    "false alarms. Prefer the curve nearest the top left corner.",
    "precision_recall": "A curve shows how many of a model's alarms are right, against the share "
    "of positive rows that it finds. Prefer the curve nearest the top right corner.",
    "calibration": "Trust a model's probabilities where it lies near the diagonal. Above the "
    "diagonal they are too low, and below it they are too high.",
    "decision": "A model is useful at the thresholds where it lies above both treating all and "
    "treating none.",
}


def target_table(title: str, details: dict[str, Any]) -> TextTable:
    rows, positive = sum(details["classes"].values()), details["positive"]
    lines = [Line([name, str(n), f"{n / rows:.1%}"]) for name, n in details["classes"].items()]
    notes = [] if positive is None else [f"The positive class is {positive}."]
    return TextTable(title, ["Class", "Rows", "Share"], 1, lines, notes)


def target_sentence(results: Results, details: dict[str, Any]) -> str:
    """Describe the classes of the dataset or of the test file, whichever `details` are of."""
    rows = sum(details["classes"].values())
    counts = [f"{name} ({n:,} rows, {n / rows:.1%})" for name, n in details["classes"].items()]
    column = results.run["spec"]["dataset"]["target"]["column"]
    return f"The classes of {column} were {wording.joined(counts)}."


def target_notes(results: Results) -> list[str]:
    target = results.run["spec"]["dataset"]["target"]
    cut = f"These came from cutting {target['column']} at its quantiles, over all of these rows."
    return [cut] if target.get("bins") else []


def metric_notes(results: Results) -> list[str]:
    """Say which class is the positive one, if that makes a difference to any metric."""
    nouns = [metric.noun for metric in results.metrics if metric.of_positive]
    positive, notes = results.details["positive"], []
    if len(results.details["classes"]) == 2:
        return [f"The positive class is {positive}."] if nouns or results.threshold else []
    if nouns:
        how = f"{positive} is set against the rest"
        if positive is None:
            how = "each class is set against the rest, and they are averaged with equal weights"
        notes.append(f"For {wording.joined(nouns)}, {how}.")
    if "brier" in results.run["spec"]["metrics"]:
        notes.append("The Brier score is half its sum over all classes.")
    return notes


def notes_on_test_file(results: Results) -> list[str]:
    absent = [name for name, rows in results.details["test"]["classes"].items() if not rows]
    note = "The test file has no row of class {}. A metric that needs one is blank, or omits it."
    return [note.format(wording.joined(absent, "or"))] if absent else []


def incomplete_fold_notes(results: Results) -> list[str]:
    notes = _untrained_class_notes(results)
    if not results.details["pooled"]:
        return notes
    by_class = [m for m in results.metrics if m.needs == "scores" or m.needs_complete_fold]
    pooled = [m.noun for m in by_class if m.name in results.details["pooled_metrics"]]
    partial = [m.noun for m in by_class if m.noun not in pooled]
    if pooled:
        untested = "" if results.has_fold_scores else ", and differences cannot be tested"
        notes.append(
            f"Some folds lack a class, so for {wording.joined(pooled)} each repeat's folds are "
            f"pooled{untested}."
        )
    if partial:
        notes.append(
            f"For {wording.joined(partial)}, a class counts only in the folds that have it and "
            "another."
        )
    return notes


def _untrained_class_notes(results: Results) -> list[str]:
    total = len(results.details["fold_sizes"])
    notes = [
        f"In {count} of the {total} folds, class {name} is among the test rows but not among the "
        "training rows, so no model can predict it there."
        for name, count in results.details["untrained_classes"].items()
    ]
    if notes and "log_loss" in results.run["spec"]["metrics"]:
        notes.append(
            f"Log loss takes the probability of such a row as {LEAST_PROBABILITY:g}, which costs "
            f"{-math.log(LEAST_PROBABILITY):.1f} and can outweigh all the other rows."
        )
    return notes


def _count(mean_count: float) -> str:
    """Write a count with no needless decimals. It is a mean over repeats, so it may have some."""
    return f"{mean_count:.2f}".rstrip("0").rstrip(".")


def diagnostic_tables(results: Results) -> list[TextTable]:
    """Return each model's confusion matrix, across the folds and on the test file."""
    classes, tables = list(results.details["classes"]), []
    for row in results.summary[results.summary["status"] == "ok"].itertuples():
        detail = results.detail(row.imputation, row.model)
        title = wording.marked(row.model, row.leaky)
        if wording.compares_imputations(results):
            title += f", {wording.imputation_phrase(row.imputation)}"
        for scored, where in ((detail, ""), (detail.get("test"), ", test file")):
            if scored:
                lines = [
                    Line([name, *map(_count, scored["confusion"][index])], (index + 1,))
                    for index, name in enumerate(classes)
                ]
                tables.append(TextTable(title + where, ["True \\ predicted", *classes], 1, lines))
    return tables


def diagnostic_drawings(results: Results) -> list[Drawing]:
    drawings = []
    for imputation, rows in results.by_imputation():
        honest = rows[(rows["status"] == "ok") & ~rows["leaky"]]
        shown = honest.sort_values("rank", kind="stable")[:MOST_CURVES].sort_index()["model"]
        on_folds = {model: results.detail(imputation, model) for model in shown}
        cut = f" Only the best {MOST_CURVES} models are drawn." if len(honest) > MOST_CURVES else ""
        drawings += _curve_drawings(results, imputation, on_folds, cut, on_test=False)
        on_test = {model: detail.get("test", {}) for model, detail in on_folds.items()}
        drawings += _curve_drawings(results, imputation, on_test, cut, on_test=True)
    return drawings


def _curve_drawings(
    results: Results, imputation: str, details: dict[str, Any], cut: str, *, on_test: bool
) -> list[Drawing]:
    drawings, positive = [], results.details["positive"]
    for kind, words in _CURVES.items():
        curves = {model: detail.get("curves", {}).get(kind) for model, detail in details.items()}
        if not any(curves.values()):
            continue
        counts = (results.details["test"] if on_test else results.details)["classes"]
        heading, suffix = wording.figure_heading_and_suffix(results, imputation, on_test=on_test)
        title = f"{heading}: class {positive}"
        where = "on the test file" if on_test else _ON_FOLDS.get(kind, "of all test folds together")
        prevalence = counts[positive] / sum(counts.values())
        caption = f"{words}, {where}.{cut} {_HOW_TO_READ[kind]}"
        stem, paint = kind, partial(paint_curves, kind, curves, prevalence, title)
        if kind == "decision":
            marked = shared_threshold(results) if results.threshold else None
            paint = partial(paint_decision_curves, curves, prevalence, marked, title)
            stem = "decision_curve"
        drawings.append(Drawing(stem + suffix, caption, paint))
    return drawings

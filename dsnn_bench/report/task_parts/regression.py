"""The words, tables and figures of a report that speak of a numeric target."""

from functools import partial
from typing import Any

from dsnn_bench.report import wording
from dsnn_bench.report.figures.canvas import Drawing
from dsnn_bench.report.figures.scatter import MOST_PANELS, paint_scatter
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.regression import MOST_POINTS_PLOTTED, Regression

STRATIFIED = " on the target's quintiles"

HEAVY_TAILS = 3.0
"""Errors with a greater excess kurtosis get a note. Normal errors have 0, and Laplace's have 3."""

_FIGURES = {"mean": "Mean", "sd": "SD", "least": "Least", "median": "Median", "most": "Most"}
_SCATTERS = {
    "predicted": "Predicted against observed",
    "residuals": "Residuals (observed minus predicted) against predicted",
}
_HOW_TO_READ = {
    "predicted": "The closer the points lie to the dashed line, the better the model.",
    "residuals": "Look for a curve, which means a systematic error, or a funnel, which means that "
    "some predictions are less precise than others.",
}


def _figures(details: dict[str, Any]) -> dict[str, str]:
    metric = Regression.from_details(details).metric("rmse")
    return {name: wording.score(metric, details["target"][name]) for name in _FIGURES}


def _column(results: Results) -> str:
    return results.run["spec"]["dataset"]["target"]["column"]


def target_table(title: str, details: dict[str, Any]) -> TextTable:
    line = Line(["regression", *_figures(details).values()])
    return TextTable(title, ["Task", *_FIGURES.values()], 1, [line])


def target_sentence(results: Results, details: dict[str, Any]) -> str:
    """Describe the target of the dataset or of the test file, whichever `details` are of."""
    spread = "a mean of {mean} (SD {sd}, median {median}, range {least} to {most})"
    return f"The target, {_column(results)}, had {spread.format_map(_figures(details))}."


def target_notes(results: Results) -> list[str]:
    return []


def metric_notes(results: Results) -> list[str]:
    notes, asked = [], results.run["spec"]["metrics"]
    if nouns := [metric.noun for metric in results.metrics if metric.in_target_units]:
        verb = "are" if len(nouns) > 1 else "is"
        notes.append(f"{wording.joined(nouns)} {verb} in the units of {_column(results)}.")
    notes += _heavy_tail_notes(results, results.details["models"])
    if "r2" in asked and not results.details["pooled"]:
        notes.append(
            "R² compares a model with each test fold's own mean, so it is low where the target "
            "varies little within a fold."
        )
    return notes


def _heavy_tail_notes(results: Results, diagnostics: list[dict[str, Any]]) -> list[str]:
    nouns = [metric.noun for metric in results.metrics if metric.name in ("rmse", "r2")]
    kurtosis = max((entry.get("error_kurtosis", 0) for entry in diagnostics), default=0)
    if not nouns or kurtosis <= HEAVY_TAILS:
        return []
    return [
        f"The errors are heavy-tailed (excess kurtosis up to {kurtosis:.1f}): a few rows make much "
        f"of the squared error. The intervals of {wording.joined(nouns)} are therefore likely too "
        "narrow, and MAE is the more reliable figure."
    ]


def notes_on_test_file(results: Results) -> list[str]:
    models = results.details["models"]
    # A test file that lacks the rare large errors has the interval that misses by most.
    notes = _heavy_tail_notes(results, [*models, *(entry.get("test", {}) for entry in models)])
    if "r2" in results.run["spec"]["metrics"] and not results.details["test"]["target"]["sd"]:
        notes.append("The test file's target is constant, so it has no R².")
    return notes


def incomplete_fold_notes(results: Results) -> list[str]:
    pooled = [m.noun for m in results.metrics if m.name in results.details["pooled_metrics"]]
    if not pooled:
        return []
    untested = "" if results.has_fold_scores else ", and differences cannot be tested"
    return [
        f"Some folds have one value of the target only, so for {wording.joined(pooled)} each "
        f"repeat's folds are pooled{untested}."
    ]


def diagnostic_tables(results: Results) -> list[TextTable]:
    return []


def diagnostic_drawings(results: Results) -> list[Drawing]:
    drawings = []
    for imputation, rows in results.by_imputation():
        finished = rows[rows["status"] == "ok"]
        shown = finished.sort_values("rank", kind="stable")[:MOST_PANELS].sort_index()["model"]
        on_folds = {model: results.detail(imputation, model) for model in shown}
        on_test = {model: detail["test"] for model, detail in on_folds.items() if "test" in detail}
        cut = ""
        if len(finished) > MOST_PANELS:
            cut = f" Only the best {MOST_PANELS} models are drawn."
        drawings += _scatters(results, imputation, on_folds, cut, on_test=False)
        drawings += _scatters(results, imputation, on_test, cut, on_test=True)
    return drawings


def _scatters(
    results: Results, imputation: str, details: dict[str, Any], cut: str, *, on_test: bool
) -> list[Drawing]:
    points = {model: detail["points"] for model, detail in details.items()}
    if not points:
        return []
    where = "on the test file" if on_test else "on all test folds"
    count = next(iter(points.values()))["of"]
    if count > MOST_POINTS_PLOTTED:
        where += f": {MOST_POINTS_PLOTTED:,} of the {count:,} predictions, the same in each panel"
    heading, suffix = wording.figure_heading_and_suffix(results, imputation, on_test=on_test)
    drawings = []
    for kind, words in _SCATTERS.items():
        caption = f"{words}, {where}.{cut} {_HOW_TO_READ[kind]}"
        paint = partial(paint_scatter, kind, points, f"{heading}: {_column(results)}")
        drawings.append(Drawing(kind + suffix, caption, paint))
    return drawings

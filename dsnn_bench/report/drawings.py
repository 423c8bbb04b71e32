"""Which figures a run gets, with their file names and captions."""

import re
from dataclasses import replace
from functools import partial
from typing import Literal

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.figures.artifacts import paint_map, paint_weights
from dsnn_bench.report.figures.canvas import Drawing
from dsnn_bench.report.figures.draws import paint_draws
from dsnn_bench.report.figures.importance import paint_importance
from dsnn_bench.report.figures.scores import (
    models_by_setting,
    paint_folds,
    paint_grid,
    paint_means,
    paint_side_by_side,
    shows_published,
)
from dsnn_bench.report.task_parts.catalogue import parts_of
from dsnn_bench.scoring.stored.results import Results

Topic = Literal["estimates", "errors", "folds", "tuning", "inside"]
"""What a figure is about, which decides its place on the page."""

_LONGEST_STEM = 50
_BOXES = "A box holds the middle half of the folds. Its line is the median, its diamond the mean."
_GRID_ADVICE = "The best grid point is shaded. If it is at an end of the grid, extend the grid."


def drawings_of(results: Results) -> list[Drawing]:
    return [drawing for drawings in drawings_by_topic(results).values() for drawing in drawings]


def drawings_by_topic(results: Results) -> dict[Topic, list[Drawing]]:
    stems = _file_stems(results.summary["model"].unique().tolist())
    return {
        "estimates": _estimates(results),
        "errors": parts_of(results.task).diagnostic_drawings(results),
        "folds": [_fold_box_plot(results)],
        "tuning": _grid_box_plots(results, stems) + _draw_curves(results, stems),
        "inside": _insides(results, stems),
    }


def _estimates(results: Results) -> list[Drawing]:
    metric, usual = results.metric, results.task.default_metric
    caption = (
        f"Each model's corrected estimate of {metric.noun}, with its 95% interval. A model whose "
        "bar crosses the dashed line may be no better than the baseline."
    )
    if shows_published(results):
        where = " at its best grid point" if wording.is_optimistic(results) else ""
        caption = (
            f"Each model's mean {metric.noun}{where}. Compare each dot with the triangle under it, "
            "which is the published figure."
        )
    drawings = [Drawing(metric.name, caption, partial(paint_means, results))]
    if metric.name != usual:
        # Documents include accuracy.png or rmse.png by name, so that file is always written. It
        # has no caption, which keeps it off the page.
        usual_baseline, scores = next(iter(results.details["baselines"].items()))
        by_usual_metric = replace(
            results,
            run=results.run | {"spec": results.run["spec"] | {"metrics": [usual]}},
            details=results.details | {"baselines": {usual_baseline: scores}},
        )
        drawings.append(Drawing(usual, "", partial(paint_means, by_usual_metric)))
    return drawings


def _fold_box_plot(results: Results) -> Drawing:
    caption = (
        f"{results.metric.title} in the folds behind each model's corrected estimate. {_BOXES} "
        "The best model is shaded. A long box means that the score depends much on the fold."
    )
    return Drawing("boxplot", caption, partial(paint_folds, results))


def _grid_box_plots(results: Results, stems: dict[str, str]) -> list[Drawing]:
    folds, drawings = f"{results.metric.title} in the folds", []
    side_by_side = models_by_setting(results)
    for setting, stem in _file_stems(list(side_by_side)).items():
        caption = f"{folds} at each value of {setting}. {_BOXES} {_GRID_ADVICE}"
        paint = partial(paint_side_by_side, results, side_by_side[setting])
        drawings.append(Drawing(f"boxplot-by-{stem}", caption, paint))
    for model, stem in stems.items():
        if results.varied(model):
            is_search = results.run["spec"]["models"][model].get("search")
            advice = "The best draw is shaded." if is_search else _GRID_ADVICE
            caption = f"{folds} at each grid point of {model}. {_BOXES} {advice}"
            paint = partial(paint_grid, results, model)
            drawings.append(Drawing(f"boxplot-{stem}", caption, paint))
    return drawings


def _draw_curves(results: Results, stems: dict[str, str]) -> list[Drawing]:
    drawings = []
    for imputation, model, stem, title in _named_rows(results, stems):
        if "draw_curve" in results.detail(imputation, model):
            caption = (
                f"{title}: the estimate that each number of draws would have given, with the 95% "
                "interval of the last. If the solid line has levelled off, more draws are unlikely "
                "to help."
            )
            paint = partial(paint_draws, results, imputation, model, title)
            drawings.append(Drawing(f"draws-{stem}", caption, paint))
    return drawings


def _insides(results: Results, stems: dict[str, str]) -> list[Drawing]:
    """Return the figures of what each model learned: importances, maps and feature weights."""
    drawings = []
    for imputation, model, stem, title in _named_rows(results, stems):
        importance = _importance_of(results, imputation, model)
        if importance is not None:
            caption = (
                f"{title}: permutation importance, which is how much worse the score gets when a "
                "column is shuffled (mean ± SD of the test folds). The model relies most on the "
                "columns with long bars. Two columns with the same information can both look "
                "unimportant."
            )
            paint = partial(paint_importance, importance, results.importance_metric, title)
            drawings.append(Drawing(f"importance-{stem}", caption, paint))
        artifacts = results.artifacts(imputation, model)
        if lattice := artifacts.get("map"):
            caption = (
                f"{title}: the Kohonen map of the first training fold. Similar rows go to nearby "
                "units. Look for regions of one class on the left, and for dark borders between "
                "clusters on the right."
            )
            paint = partial(paint_map, lattice, list(results.details["classes"]), title)
            drawings.append(Drawing(f"map-{stem}", caption, paint))
        if weights := artifacts.get("feature_weights"):
            caption = (
                f"{title}: each column's weight in the similarity of two rows, as learned in each "
                "training fold. To see what the whole model relies on, set `importance: true`."
            )
            paint = partial(paint_weights, weights, title)
            drawings.append(Drawing(f"weights-{stem}", caption, paint))
    return drawings


def _named_rows(results: Results, stems: dict[str, str]) -> list[tuple[str, str, str, str]]:
    """List each row of the summary as its imputation, model, file stem and figure title."""
    named = []
    for row in results.summary.itertuples():
        stem = stems[row.model]
        if row.imputation != "none":
            stem += f"-{row.imputation}"
        label = wording.marked(row.model, row.leaky)
        title = f"{label} on {wording.heading(results, row.imputation)}"
        named.append((row.imputation, row.model, stem, title))
    return named


def _importance_of(results: Results, imputation: str, model: str) -> pd.DataFrame | None:
    table = results.importance
    if table is None:
        return None
    rows = table[(table["imputation"] == imputation) & (table["model"] == model)]
    return rows if rows["importance"].notna().any() else None


def _file_stems(labels: list[str]) -> dict[str, str]:
    """Give each label a distinct name that is safe on any file system."""
    stems: dict[str, str] = {}
    for label in labels:
        stem = re.sub(r"[^a-z0-9]+", "_", label.lower()).strip("_")[:_LONGEST_STEM] or "model"
        while stem in stems.values():
            stem += f"_{len(stems) + 1}"
        stems[label] = stem
    return stems

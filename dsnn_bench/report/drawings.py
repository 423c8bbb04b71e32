"""Which figures a run gets, and their names and captions."""

import re
from dataclasses import replace
from functools import partial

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

_BOXES = "The line is the median, the diamond the mean, and the shaded box the"


def drawings_of(results: Results) -> list[Drawing]:
    stems = _file_stems(results.summary["model"].unique().tolist())
    return [
        *_means(results),
        *parts_of(results.task).diagnostic_drawings(results),
        *_box_plots(results, stems),
        *_of_each_row(results, stems),
    ]


def _means(results: Results) -> list[Drawing]:
    """The task's own metric always has its file, for documents that include it by name."""
    metric, usual = results.metric, results.task.default_metric
    caption = f"{metric.title} by model: the corrected estimate and its 95% interval."
    if shows_published(results):
        where = " at its best grid point" if wording.is_optimistic(results) else ""
        caption = f"{metric.title} of each model{where}, beside the published figure."
    drawings = [Drawing(metric.name, caption, partial(paint_means, results))]
    if metric.name != usual:
        spec = results.run["spec"] | {"metrics": [usual]}
        baselines = dict([next(iter(results.details["baselines"].items()))])
        other = replace(
            results,
            run=results.run | {"spec": spec},
            details=results.details | {"baselines": baselines},
        )
        drawings.append(Drawing(usual, "", partial(paint_means, other)))
    return drawings


def _box_plots(results: Results, stems: dict[str, str]) -> list[Drawing]:
    folds = f"{results.metric.title} of the folds"
    caption = f"{folds} behind each model's corrected estimate. {_BOXES} best."
    drawings = [Drawing("boxplot", caption, partial(paint_folds, results))]
    side_by_side = models_by_setting(results)
    for setting, stem in _file_stems(list(side_by_side)).items():
        caption = f"{folds} at each value of {setting}. {_BOXES} chosen point."
        paint = partial(paint_side_by_side, results, side_by_side[setting])
        drawings.append(Drawing(f"boxplot-by-{stem}", caption, paint))
    for model, stem in stems.items():
        if results.varied(model):
            caption = f"{folds} at each grid point of {model}. {_BOXES} chosen point."
            drawings.append(
                Drawing(f"boxplot-{stem}", caption, partial(paint_grid, results, model))
            )
    return drawings


def _of_each_row(results: Results, stems: dict[str, str]) -> list[Drawing]:
    drawings = []
    for row in results.summary.itertuples():
        artifacts = results.artifacts(row.imputation, row.model)
        stem = stems[row.model] + f"-{row.imputation}" * (row.imputation != "none")
        title = (
            f"{wording.marked(row.model, row.leaky)} on {wording.heading(results, row.imputation)}"
        )
        if "draw_curve" in results.detail(row.imputation, row.model):
            caption = (
                f"{title}: the estimate that each number of draws would have given, with the 95% "
                "interval of the last. If the solid line has levelled off, more draws are unlikely "
                "to help."
            )
            paint = partial(paint_draws, results, row.imputation, row.model, title)
            drawings.append(Drawing(f"draws-{stem}", caption, paint))
        if (importance := _importance_of(results, row.imputation, row.model)) is not None:
            caption = f"{title}: permutation importance, as the mean ± SD of the test folds."
            paint = partial(paint_importance, importance, results.importance_metric, title)
            drawings.append(Drawing(f"importance-{stem}", caption, paint))
        if lattice := artifacts.get("map"):
            classes = list(results.details["classes"])
            caption = f"{title}: the map of the first training fold."
            drawings.append(
                Drawing(f"map-{stem}", caption, partial(paint_map, lattice, classes, title))
            )
        if weights := artifacts.get("feature_weights"):
            caption = f"{title}: the feature weights learned in each training fold."
            drawings.append(
                Drawing(f"weights-{stem}", caption, partial(paint_weights, weights, title))
            )
    return drawings


def _importance_of(results: Results, imputation: str, model: str) -> pd.DataFrame | None:
    if (rows := results.importance) is None:
        return None
    own = rows[(rows["imputation"] == imputation) & (rows["model"] == model)]
    return own if own["importance"].notna().any() else None


def _file_stems(labels: list[str]) -> dict[str, str]:
    """Safe on any file system, and distinct even where labels differ only in punctuation."""
    stems: dict[str, str] = {}
    for label in labels:
        stem = re.sub(r"[^a-z0-9]+", "_", label.lower()).strip("_")[:50] or "model"
        while stem in stems.values():
            stem += f"_{len(stems) + 1}"
        stems[label] = stem
    return stems

"""Which figures a run gets, and their names and captions."""

import re
from functools import partial

from dsnn_bench.report import wording
from dsnn_bench.report.accuracy_figures import (
    models_by_setting,
    paint_accuracy,
    paint_folds,
    paint_grid,
    paint_side_by_side,
)
from dsnn_bench.report.artifact_figures import paint_map, paint_weights
from dsnn_bench.report.canvas import Drawing
from dsnn_bench.scoring.results import Results

FIGURE_FILE = re.compile(r"(accuracy|boxplot|(boxplot|map|weights)-[a-z0-9_-]+)\.(png|pdf)")
_BOXES = "The line is the median, the diamond the mean, and the shaded box the"


def drawings_of(results: Results) -> list[Drawing]:
    drawings = [
        Drawing("accuracy", "Accuracy by model.", partial(paint_accuracy, results)),
        Drawing(
            "boxplot", f"Fold accuracies by model. {_BOXES} best.", partial(paint_folds, results)
        ),
    ]
    stems = _file_stems(results.summary["model"].unique().tolist())
    side_by_side = models_by_setting(results)
    for setting, stem in _file_stems(list(side_by_side)).items():
        caption = f"Fold accuracies at each value of {setting}. {_BOXES} chosen point."
        paint = partial(paint_side_by_side, results, side_by_side[setting])
        drawings.append(Drawing(f"boxplot-by-{stem}", caption, paint))
    for model, stem in stems.items():
        if results.varied(model):
            caption = f"{model}: fold accuracies at each grid point. {_BOXES} chosen point."
            drawings.append(
                Drawing(f"boxplot-{stem}", caption, partial(paint_grid, results, model))
            )
    classes = list(results.details["classes"])
    for row in results.summary.itertuples():
        artifacts = results.artifacts(row.imputation, row.model)
        stem = stems[row.model] + f"-{row.imputation}" * (row.imputation != "none")
        title = (
            f"{wording.marked(row.model, row.leaky)} on {wording.heading(results, row.imputation)}"
        )
        if lattice := artifacts.get("map"):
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


def _file_stems(labels: list[str]) -> dict[str, str]:
    """Safe on any file system, and distinct even where labels differ only in punctuation."""
    stems: dict[str, str] = {}
    for label in labels:
        stem = re.sub(r"[^a-z0-9]+", "_", label.lower()).strip("_")[:50] or "model"
        while stem in stems.values():
            stem += f"_{len(stems) + 1}"
        stems[label] = stem
    return stems

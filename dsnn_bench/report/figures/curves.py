"""ROC, precision-recall and calibration figures. Each model has its own colour and marker."""

from typing import Any

import numpy as np

from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS
from dsnn_bench.tasks.curves import GRID

MOST_CURVES = 8
_MARKERS = "os^Dvx+*"
HEIGHT = 2.6
_AXES = {
    "roc": ("False positive rate", "True positive rate", "Chance"),
    "precision_recall": ("Recall", "Precision", "Chance"),
    "calibration": ("Predicted probability", "Observed share", "Perfect"),
}


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "marker": _MARKERS[index], "ms": 3.5, "linewidth": 1}


def paint_curves(
    kind: str, curves: dict[str, Any], prevalence: float, title: str, figure: Any
) -> None:
    """Draw one curve for each model.

    A model with None for a curve still uses up a style, so that styles match across the figures.
    """
    x_label, y_label, reference = _AXES[kind]
    indices = [index for index, curve in enumerate(curves.values()) if curve]
    curves = {model: curve for model, curve in curves.items() if curve}
    legend = layout.Legend([*curves, reference])
    layout.size_figure(figure, title, HEIGHT + layout.AXIS + legend.height)
    axes, handles, top = figure.subplots(), [], 1.0
    for index, curve in zip(indices, curves.values(), strict=True):
        if kind == "calibration":
            handles += axes.plot(*curve, **line_style(index))
        else:
            x, y = (np.r_[0, GRID], np.r_[0, curve]) if kind == "roc" else (GRID, curve)
            handles += axes.plot(x, y, markevery=(4 + 2 * index, 20), **line_style(index))
    if kind == "calibration":  # A rare class would leave most of the unit square empty.
        top = min(1.0, max(0.01, 1.1 * max(map(np.max, curves.values()))))
    heights = [prevalence] * 2 if kind == "precision_recall" else [0, top]
    handles += axes.plot([0, top], heights, color="#777777", ls="--", linewidth=0.8, zorder=1)
    limits = (-0.02 * top, 1.02 * top)
    axes.set(xlim=limits, ylim=limits, xlabel=x_label, ylabel=y_label)
    axes.locator_params(nbins=6)
    axes.grid()
    legend.draw(figure, handles)

"""Predicted against observed, and residuals: a panel for each model, all on one scale."""

import itertools
import math
from typing import Any

import numpy as np

from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS

MOST_PANELS = 8
_HEIGHT, _TITLE_WIDTH = 1.25, 1.2
_REFERENCE = {"color": "#555555", "ls": "--", "linewidth": 0.8}


def paint_scatter(kind: str, points: dict[str, Any], title: str, figure: Any) -> None:
    columns, rows = min(len(points), 2), math.ceil(len(points) / 2)
    titles = [layout.wrapped(model, _TITLE_WIDTH * 2 / columns) for model in points]
    each = _HEIGHT * 2 / columns + max(map(layout.text_height, titles))
    layout.size_figure(figure, title, rows * each + layout.AXIS + layout.LINE)
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    for axes, name, cloud in itertools.zip_longest(panels.flat, titles, points.values()):
        if cloud is None:
            axes.remove()
            panels[-2, -1].tick_params(labelbottom=True)
            continue
        observed, predicted = np.array(cloud["observed"]), np.array(cloud["predicted"])
        dots = {"s": 4, "color": COLOURS[0], "alpha": 0.4, "linewidths": 0}
        if kind == "predicted":
            axes.scatter(observed, predicted, **dots)
            ends = [observed.min(), observed.max()]
            axes.plot(ends, ends, **_REFERENCE)
        else:
            axes.scatter(predicted, observed - predicted, **dots)
            axes.axhline(0, **_REFERENCE)
        axes.set_title(name)
        axes.locator_params(nbins=4)
        axes.ticklabel_format(scilimits=(-3, 4))
        axes.grid()
    x_label, y_label = (
        ("Observed", "Predicted") if kind == "predicted" else ("Predicted", "Residual")
    )
    figure.supxlabel(x_label, fontsize="medium")
    figure.supylabel(y_label, fontsize="medium")

"""Net benefit against the threshold, beside treating all rows and treating none."""

from typing import Any

import numpy as np

from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import INK
from dsnn_bench.report.figures.curves import HEIGHT, line_style
from dsnn_bench.tasks.formulas import net_benefit_of_treating_all

_DEPTH = 0.15
"""How far below 0 the figure reaches, as a share of the greatest possible net benefit."""


def paint_decision_curves(
    curves: dict[str, Any], prevalence: float, threshold: float | None, title: str, figure: Any
) -> None:
    """Draw each model's curve, unless it is None, and mark the `threshold` if there is one."""
    drawn = {model: curve for model, curve in curves.items() if curve}
    references = ["Treat all", "Treat none"] + (["Threshold"] if threshold else [])
    legend = layout.Legend([*drawn, *references])
    layout.size_figure(figure, title, HEIGHT + layout.AXIS + legend.height)
    axes, handles = figure.subplots(), []
    for index, curve in enumerate(curves.values()):
        if curve:
            handles += axes.plot(*curve, markevery=(4 + 2 * index, 20), **line_style(index))
    thresholds = np.array(next(iter(drawn.values()))[0])
    treating_all = net_benefit_of_treating_all(prevalence, thresholds)
    handles += axes.plot(thresholds, treating_all, color="#777777", ls="--", linewidth=0.8)
    handles.append(axes.axhline(0, color=INK, linewidth=0.8, zorder=1))
    if threshold:
        handles.append(axes.axvline(threshold, color=INK, ls=":", linewidth=0.8))
    axes.set(xlim=(0, thresholds[-1]), xlabel="Threshold probability", ylabel="Net benefit")
    top = prevalence or 0.01  # A test file may have no positive row.
    axes.set_ylim(-_DEPTH * top, 1.05 * top)
    axes.locator_params(nbins=6)
    axes.grid()
    legend.draw(figure, handles)

"""A search's score against its number of draws, which shows whether more would help."""

from typing import Any

import numpy as np

from dsnn_bench.report import wording
from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS
from dsnn_bench.scoring.stored.columns import corrected_columns
from dsnn_bench.scoring.stored.results import Results

_HEIGHT = 1.6


def paint_draws(results: Results, imputation: str, model: str, title: str, figure: Any) -> None:
    from matplotlib.ticker import MaxNLocator

    metric, curve = results.metric, results.detail(imputation, model)["draw_curve"]
    row = results.summary.set_index(["imputation", "model"]).loc[imputation, model]
    estimate, low, high = row[corrected_columns(metric.name)]
    corrected, at_best = np.array([curve["corrected"], curve["at_best"]], dtype=float)
    legend = layout.Legend(["Corrected estimate", "Best draw's mean (optimistic)"])
    (axes,) = layout.stacked_panels(figure, title, [""], _HEIGHT, legend.height)
    steps = {"drawstyle": "steps-post", "linewidth": 1.2}
    handles = [
        *axes.plot(curve["draws"], corrected, color=COLOURS[0], zorder=3, **steps),
        *axes.plot(curve["draws"], at_best, color=COLOURS[7], linestyle="--", **steps),
    ]
    axes.errorbar(
        curve["draws"][-1], estimate, yerr=np.abs([[estimate - low], [high - estimate]]),
        fmt="o", color=COLOURS[0], capsize=2, linewidth=1, markersize=4,
    )  # fmt: skip
    axes.set(xlabel="Number of draws", ylabel=wording.axis_label(metric))
    axes.xaxis.set_major_locator(MaxNLocator(nbins=6, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    legend.draw(figure, handles)

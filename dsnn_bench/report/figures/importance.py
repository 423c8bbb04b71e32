"""Each column's permutation importance for one model."""

from typing import Any

import pandas as pd

from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import INK, SHADE
from dsnn_bench.tasks.metrics import Metric

_MOST_COLUMNS = 20


def paint_importance(importance: pd.DataFrame, metric: Metric, title: str, figure: Any) -> None:
    shown = importance.nlargest(_MOST_COLUMNS, "importance")
    cut = f" (top {len(shown)} of {len(importance)})" if len(shown) < len(importance) else ""
    rows = layout.Rows(shown["column"].tolist(), least=0.17)
    (axes,) = layout.stacked_panels(figure, title + cut, [""], rows.height + layout.LINE)
    bars = {"xerr": shown["std"].fillna(0), "error_kw": {"ecolor": INK, "linewidth": 0.7}}
    axes.barh(rows.positions, shown["importance"], 0.12, color=SHADE, **bars)
    axes.axvline(0, color="#777777", linewidth=0.8)
    rows.label(axes)
    change = "Fall" if metric.higher_is_better else "Rise"
    unit = " (points)" if metric.unit == "%" else ""
    axes.set_xlabel(f"{change} in {metric.noun}\nwhen shuffled{unit}")
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")

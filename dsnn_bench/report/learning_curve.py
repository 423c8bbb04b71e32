"""Would more rows help? The answer in a sentence, and the learning curve behind it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS, Plot
from dsnn_bench.report.page import Section
from dsnn_bench.results.columns import interval_columns
from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.metrics import Metric

_HEIGHT = 1.8


def learning_curve_section(results: Results) -> Section:
    curve, metric, title = results.learning_curve, results.metric, "More rows"
    if curve is None or curve[metric.name].isna().all():
        return Section(title, "")
    model = curve["model"].iloc[0]
    caption = (
        f"The {metric.noun} of {model} on the test folds, with its 95% interval, after training on "
        "a part of each training fold. If the curve has not flattened at its right end, more rows "
        "are likely to help."
    )
    paint = partial(_paint, curve, metric, f"{model} on {results.name}")
    return Section(title, more_rows_answer(results), plots=[Plot("learning_curve", caption, paint)])


def more_rows_answer(results: Results) -> str:
    """Answer by what the last doubling of the rows gained. With no curve, the text is empty."""
    if (curve := results.learning_curve) is None:
        return ""
    metric, label = results.metric, results.label(*curve.iloc[0][["imputation", "model"]])
    gain, low, high = np.array(label.gain_by_doubling, dtype=float)
    if np.isnan([gain, low, high]).any():
        return f"These folds cannot show whether more rows would help {label.model}."
    *_, half, whole = curve["rows"]
    verdict = "More rows would probably help"
    if low <= 0:
        verdict = "These data do not show that more rows would help"
    size, start, end = (wording.score(metric, value) for value in (gain, low, high))
    unit = " points" if metric.unit == "%" else ""
    return (
        f"{verdict}: from {half:,} to {whole:,} training rows, {label.model}'s {metric.noun} "
        f"improved by {size}{unit} (95% interval {start} to {end})."
    )


def _paint(curve: pd.DataFrame, metric: Metric, title: str, figure: Any) -> None:
    layout.size_figure(figure, title, _HEIGHT + layout.AXIS)
    axes, rows = figure.subplots(), curve["rows"]
    score, low, high = (curve[name] for name in interval_columns(metric.name))
    axes.fill_between(rows, low, high, color=COLOURS[0], alpha=0.2, linewidth=0)
    axes.plot(rows, score, "o-", color=COLOURS[0], ms=3, linewidth=1)
    axes.set(xscale="log", xlabel="Training rows", ylabel=wording.axis_label(metric))
    axes.set_xticks(rows, [f"{count:,}" for count in rows])
    axes.minorticks_off()
    axes.grid(axis="y")

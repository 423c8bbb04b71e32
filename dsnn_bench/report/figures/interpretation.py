"""The figures of what a label learned: its columns' importance, and their effects."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.report import wording
from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS, GREY, INK, SHADE, Plot
from dsnn_bench.report.labels import file_stems, titled_labels
from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.metrics import Metric

_MOST_IMPORTANCES = 20
_MOST_PAIRS = 6
_FAR = 5
_MOST_CLASSES = 4
_CURVE_HEIGHT = 1.5
_MARKERS = "os^D"
_CURVES = ("numeric", "fuzzy", "circular", "date")
_ERROR_BARS = {"ecolor": INK, "linewidth": 0.7}
_SHARES = " *"

EFFECTS_NOTE = (
    "An effect shows how the prediction changes with one column, while the other columns stay as "
    "they are in real rows. These are accumulated local effects. They say what the model learned, "
    "and not what causes the outcome. Rows that lack the cell are left out. A band or a whisker "
    "reaches from the lowest to the highest fold. All the effects share one scale."
)


def interpretation_plots(results: Results) -> Iterator[Plot]:
    for imputation, model, stem, title in titled_labels(results):
        importance = _rows_of(results.importance, imputation, model)
        if not importance.empty and importance["importance"].notna().any():
            shown = importance.nlargest(_MOST_IMPORTANCES, "importance")
            pairs = results.label(imputation, model).correlated
            pairs = [pair for pair in pairs if shown["column"].isin(pair[:2]).any()]
            caption = (
                f"{title}: permutation importance, which is how much worse the score gets when a "
                "column is shuffled (mean ± SD of the test folds). The model relies most on the "
                f"columns with long bars. {_sharing_sentences(pairs)}"
            )
            if len(shown) < len(importance):
                title += f" (top {len(shown)} of {len(importance)})"
            sharing = {name for pair in pairs for name in pair[:2]}
            paint = partial(_paint_importance, shown, sharing, results.importance_metric, title)
            yield Plot(f"importance-{stem}", caption, paint)
        if not (effects := _rows_of(results.effects, imputation, model)).empty:
            yield from _effect_plots(results, effects, model)


def _rows_of(table: pd.DataFrame | None, imputation: str, model: str) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame()
    return table[(table["imputation"] == imputation) & (table["model"] == model)]


def _sharing_sentences(pairs: list[tuple[str, str, float]]) -> str:
    if not pairs:
        return "Two columns with the same information can both look unimportant."
    named = [f"{one} with {other} ({correlation:.2f})" for one, other, correlation in pairs]
    if len(named) > _MOST_PAIRS:
        named[_MOST_PAIRS:] = [f"{len(named) - _MOST_PAIRS} more in details.json"]
    return (
        "The columns with a star share their importance, as each is closely correlated with "
        f"another: {wording.joined(named)}. Read their bars together, since the model may use "
        "either one."
    )


def _paint_importance(
    shown: pd.DataFrame, sharing: set[Any], metric: Metric, title: str, figure: Any
) -> None:
    names = [name + _SHARES * (name in sharing) for name in shown["column"]]
    rows = layout.NamedRows(names, least=0.17)
    (axes,) = layout.stacked_panels(figure, title, [""], rows.height + layout.LINE)
    bars = {"xerr": shown["std"].fillna(0), "error_kw": _ERROR_BARS}
    axes.barh(rows.positions, shown["importance"], 0.12, color=SHADE, **bars)
    change = "Fall" if metric.higher_is_better else "Rise"
    unit = " (points)" if metric.unit == "%" else ""
    _finish_bars(axes, rows, f"{change} in {metric.noun}\nwhen shuffled{unit}")


def _finish_bars(axes: Any, rows: layout.NamedRows, name: str) -> None:
    axes.axvline(0, color=GREY, linewidth=0.8)
    rows.label(axes)
    axes.set_xlabel(name)
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")


def _effect_plots(results: Results, effects: pd.DataFrame, model: str) -> Iterator[Plot]:
    """Plot each column's effect. With many classes, plot those that the column moves most."""
    dataset, classes = results.spec.dataset, results.task.classes
    if not classes:
        subject, axis = f"predicted {dataset.target.column}", "Change in prediction"
        effects = effects.assign(**{"class": ""})
    else:
        whose = effects["class"].iloc[0] if len(classes) == 2 else "each class"
        subject, axis = f"probability of {whose}", "Change in probability"
    ends = np.array([min(effects["low"].min(), 0), max(effects["high"].max(), 0)])
    limits = ends + 0.05 * (np.ptp(ends) or 1) * np.array([-1, 1])
    stems = file_stems(effects["column"].unique().tolist())
    for column, own in effects.groupby("column", sort=False):
        kind, by_class = dataset.features[column]["type"], own.groupby("class", sort=False)
        moved_most = (
            by_class["effect"].agg(lambda values: values.abs().max()).nlargest(_MOST_CLASSES)
        )
        series = {name: rows for name, rows in by_class if name in moved_most.index}
        if kind == "text":
            caption = (
                f"What a word in {column} adds to {model}'s {subject}, in the texts that have it."
            )
        else:
            caption = f"How {column} moves {model}'s {subject}, against the average row."
        if len(series) < by_class.ngroups:
            caption += f" These are the {len(series)} classes that it moves most."
        paint = partial(_paint_curves if kind in _CURVES else _paint_bars, series, kind)
        title = f"Effect of {column}"
        yield Plot(f"effect-{stems[column]}", caption, partial(paint, title, axis, limits))


def _paint_curves(
    series: dict[str, pd.DataFrame], kind: str, title: str, axis: str, limits: Any, figure: Any
) -> None:
    from matplotlib import dates

    legend = layout.Legend(list(series)) if len(series) > 1 else None
    height = _CURVE_HEIGHT + layout.AXIS + (legend.height if legend else 0)
    layout.size_figure(figure, title, height)
    axes, handles = figure.subplots(), []
    for rows, colour, marker in zip(series.values(), COLOURS, cycle(_MARKERS), strict=False):
        x = rows["value"].to_numpy().astype("datetime64[s]" if kind == "date" else float)
        effect, low, high = rows[["effect", "low", "high"]].to_numpy().T
        dense = _without_far_ends(x.astype(float))
        axes.fill_between(x[dense], low[dense], high[dense], color=colour, alpha=0.2, linewidth=0)
        axes.plot(x, effect, ":", color=colour, marker=marker, ms=2, linewidth=1)
        handles += axes.plot(x[dense], effect[dense], color=colour, marker=marker, ms=2, lw=1)
    if kind == "date":
        axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=5))
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        axes.locator_params(axis="x", nbins=5)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(ylim=limits, ylabel=axis)
    axes.grid(axis="y")
    if legend:
        legend.add_to(figure, handles)


def _without_far_ends(x: Floats) -> slice:
    """Leave out a first or last step that an outlier makes long, as its shape is not known."""
    steps = np.diff(x)
    is_far = steps > max(_FAR * np.median(steps), np.ptp(x) / _FAR)
    return slice(int(is_far[0]), len(x) - int(is_far[-1]))


def _paint_bars(
    series: dict[str, pd.DataFrame], kind: str, title: str, axis: str, limits: Any, figure: Any
) -> None:
    first = next(iter(series.values()))
    is_sorted = kind in ("nominal", "text")
    order = np.argsort(-first["effect"].to_numpy()) if is_sorted else np.arange(len(first))
    thickness = 0.12 if len(series) == 1 else 0.07
    rows = layout.NamedRows(first["value"].iloc[order].tolist(), 0.05 + thickness * len(series))
    legend = layout.Legend(list(series)) if len(series) > 1 else None
    (axes,) = layout.stacked_panels(
        figure, title, [""], rows.height, legend.height if legend else 0
    )
    handles = []
    for index, of_class in enumerate(series.values()):
        effect, low, high = of_class[["effect", "low", "high"]].to_numpy()[order].T
        at = rows.positions + thickness * (index - (len(series) - 1) / 2)
        whiskers = {"xerr": np.abs([effect - low, high - effect]), "error_kw": _ERROR_BARS}
        colour = COLOURS[index] if legend else SHADE
        handles.append(axes.barh(at, effect, thickness, color=colour, **whiskers))
    _finish_bars(axes, rows, axis)
    axes.set_xlim(limits)
    if legend:
        legend.add_to(figure, handles)

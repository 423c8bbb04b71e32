"""The figures of predictions against the truth: curves for classes, scatter plots for numbers."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dsnn_bench.report import wording
from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS, DASHED, INK, Plot
from dsnn_bench.report.score_notes import positive_share
from dsnn_bench.report.standings import standings_of
from dsnn_bench.results.records import Diagnostics, Scatter, TargetRecord
from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.curves import GRID
from dsnn_bench.tasks.formulas import net_benefit_of_treating_all
from dsnn_bench.tasks.regression import MOST_POINTS_PLOTTED

_MOST_MODELS = 8
_MARKERS = "os^Dvx+*"
_CURVE_HEIGHT, _PANEL_HEIGHT, _TITLE_WIDTH = 2.6, 1.25, 1.2
_DEPTH = 0.15
"""How far below 0 a decision curve reaches, as a share of the greatest possible net benefit."""
_SCATTER_REFERENCE = DASHED | {"color": "#555555"}

_CURVE_CAPTIONS = {
    "roc": "ROC curves, {where} A curve shows the share of positive rows that a model finds, "
    "against its share of false alarms. Prefer the curve nearest the top left corner.",
    "precision_recall": "Precision-recall curves, {where} A curve shows how many of a model's "
    "alarms are right, against the share of positive rows that it finds. Prefer the curve nearest "
    "the top right corner.",
    "calibration": "Calibration, in ten bins of equally many rows, {where} Trust a model's "
    "probabilities where it lies near the diagonal. Above the diagonal they are too low, and below "
    "it they are too high.",
    "decision": "Decision curves, {where} A model is useful at the thresholds where it lies above "
    "both treating all and treating none.",
}
_ON_FOLDS = {"roc": "averaged over the folds", "precision_recall": "over the test folds"}
_AXES = {
    "roc": ("False positive rate", "True positive rate", "Chance"),
    "precision_recall": ("Recall", "Precision", "Chance"),
    "calibration": ("Predicted probability", "Observed share", "Perfect"),
}
_SCATTER_AXES = {"predicted": ("Observed", "Predicted"), "residuals": ("Predicted", "Residual")}
_SCATTER_CAPTIONS = {
    "predicted": "Predicted against observed, {where} The closer the points lie to the dashed "
    "line, the better the model.",
    "residuals": "Residuals (observed minus predicted) against predicted, {where} Look for a "
    "curve, which means a systematic error, or a funnel, which means that some predictions are "
    "less precise than others.",
}


@dataclass(frozen=True)
class _Scored:
    """What the best models gave under one imputation, across the folds or on the test file."""

    diagnostics: Mapping[str, Diagnostics | None]
    """By label. A label that was not scored on the test file has None."""
    target: TargetRecord
    on_test_file: bool
    heading: str
    suffix: str
    """The end of the files' names."""
    omission: str
    """A sentence for the captions, if there were too many models to show."""


def prediction_plots(results: Results) -> Iterator[Plot]:
    plots_of = _curve_plots if results.task.classes else _scatter_plots
    for imputation, standings in standings_of(results).items():
        finished, heading = standings.finished, standings.heading
        if results.task.classes:  # A curve has no title that could mark it as leaky.
            finished = finished[~finished["leaky"]]
        shown = finished[:_MOST_MODELS].sort_index()["model"]
        omission = ""
        if len(shown) < len(finished):
            omission = f" Only the best {_MOST_MODELS} models are drawn."
        suffix = f"-{imputation}" if wording.compares_imputations(results) else ""
        on_folds = {model: results.label(imputation, model) for model in shown}
        if on_folds:
            scored = _Scored(on_folds, results.assessment, False, heading, suffix, omission)
            yield from plots_of(results, scored)
        on_test = {model: label.test for model, label in on_folds.items()}
        if results.assessment.test and any(on_test.values()):
            heading, suffix = f"{heading}, test file", f"{suffix}-test"
            scored = _Scored(on_test, results.assessment.test, True, heading, suffix, omission)
            yield from plots_of(results, scored)


def _curve_plots(results: Results, scored: _Scored) -> Iterator[Plot]:
    title = f"{scored.heading}: class {scored.target.positive}"
    for name, caption in _CURVE_CAPTIONS.items():
        # A model keeps its place where it has no curve, so that its style is the same throughout.
        curves = {
            model: (place, diagnostics.curves[name])
            for place, (model, diagnostics) in enumerate(scored.diagnostics.items())
            if diagnostics and name in diagnostics.curves
        }
        if not curves:
            continue
        prevalence = positive_share(scored.target)
        stem, paint = name, partial(_paint_curves, name, curves, prevalence, title)
        if name == "decision":
            rule = results.threshold
            marked = rule.value if rule and not rule.is_chosen else None
            paint = partial(_paint_decision_curves, curves, prevalence, marked, title)
            stem = "decision_curve"
        where = _ON_FOLDS.get(name, "of all test folds together")
        if scored.on_test_file:
            where = "on the test file"
        caption = caption.format(where=f"{where}.{scored.omission}")
        yield Plot(stem + scored.suffix, caption, paint)


def _scatter_plots(results: Results, scored: _Scored) -> Iterator[Plot]:
    points = {
        model: found.points for model, found in scored.diagnostics.items() if found and found.points
    }
    where = "on the test file" if scored.on_test_file else "on all test folds"
    count = next(iter(points.values())).of
    if count > MOST_POINTS_PLOTTED:
        where += f": {MOST_POINTS_PLOTTED:,} of the {count:,} predictions, the same in each panel"
    title = f"{scored.heading}: {results.spec.dataset.target.column}"
    for name, caption in _SCATTER_CAPTIONS.items():
        caption = caption.format(where=f"{where}.{scored.omission}")
        yield Plot(name + scored.suffix, caption, partial(_paint_scatter, name, points, title))


def _paint_curves(
    name: str, curves: dict[str, Any], prevalence: float, title: str, figure: Any
) -> None:
    x_label, y_label, reference = _AXES[name]
    axes, handles, top = figure.subplots(), [], 1.0
    for place, curve in curves.values():
        if name == "calibration":
            handles += axes.plot(*curve, **_line_style(place) | {"markevery": None})
        else:
            x, y = (np.r_[0, GRID], np.r_[0, curve]) if name == "roc" else (GRID, curve)
            handles += axes.plot(x, y, **_line_style(place))
    if name == "calibration":  # A rare class would leave most of the unit square empty.
        top = np.clip(1.1 * max(np.max(curve) for _, curve in curves.values()), 0.01, 1)
    heights = [prevalence] * 2 if name == "precision_recall" else [0, top]
    handles += axes.plot([0, top], heights, zorder=1, **DASHED)
    limits = (-0.02 * top, 1.02 * top)
    axes.set(xlim=limits, ylim=limits, xlabel=x_label, ylabel=y_label)
    _finish_curves(axes, title, [*curves, reference], handles)


def _paint_decision_curves(
    curves: dict[str, Any], prevalence: float, threshold: float | None, title: str, figure: Any
) -> None:
    """Plot net benefit beside treating all and treating none, and mark any `threshold`."""
    axes, handles, names = figure.subplots(), [], [*curves, "Treat all", "Treat none"]
    for place, (thresholds, benefits) in curves.values():
        handles += axes.plot(thresholds, benefits, **_line_style(place))
    # Every model's curve has the same thresholds.
    treating_all = net_benefit_of_treating_all(prevalence, np.array(thresholds))
    handles += axes.plot(thresholds, treating_all, **DASHED)
    handles.append(axes.axhline(0, color=INK, linewidth=0.8, zorder=1))
    if threshold:
        handles.append(axes.axvline(threshold, color=INK, ls=":", linewidth=0.8))
        names.append("Threshold")
    axes.set(xlim=(0, thresholds[-1]), xlabel="Threshold probability", ylabel="Net benefit")
    top = prevalence or 0.01  # A test file may have no positive row.
    axes.set_ylim(-_DEPTH * top, 1.05 * top)
    _finish_curves(axes, title, names, handles)


def _line_style(place: int) -> dict[str, Any]:
    """Give each model its own colour and marker, and stagger the markers along the lines."""
    markers = {"marker": _MARKERS[place], "ms": 3.5, "markevery": (4 + 2 * place, 20)}
    return {"color": COLOURS[place], "linewidth": 1, **markers}


def _finish_curves(axes: Any, title: str, names: list[str], handles: list[Any]) -> None:
    legend = layout.Legend(names)
    layout.size_figure(axes.figure, title, _CURVE_HEIGHT + layout.AXIS + legend.height)
    axes.locator_params(nbins=6)
    axes.grid()
    legend.add_to(axes.figure, handles)


def _paint_scatter(name: str, points: dict[str, Scatter], title: str, figure: Any) -> None:
    """Plot a panel for each model, all on one scale."""
    columns, rows = min(len(points), 2), math.ceil(len(points) / 2)
    titles = [layout.wrapped(model, _TITLE_WIDTH * 2 / columns) for model in points]
    each = _PANEL_HEIGHT * 2 / columns + max(map(layout.text_height, titles))
    layout.size_figure(figure, title, rows * each + layout.AXIS + layout.LINE)
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    for axes, model, cloud in itertools.zip_longest(panels.flat, titles, points.values()):
        if cloud is None:
            axes.remove()
            panels[-2, -1].tick_params(labelbottom=True)
            continue
        observed, predicted = np.array(cloud.observed), np.array(cloud.predicted)
        dots = {"s": 4, "color": COLOURS[0], "alpha": 0.4, "linewidths": 0}
        if name == "predicted":
            axes.scatter(observed, predicted, **dots)
            ends = [observed.min(), observed.max()]
            axes.plot(ends, ends, **_SCATTER_REFERENCE)
        else:
            axes.scatter(predicted, observed - predicted, **dots)
            axes.axhline(0, **_SCATTER_REFERENCE)
        axes.set_title(model)
        axes.locator_params(nbins=4)
        axes.ticklabel_format(scilimits=(-3, 4))
        axes.grid()
    x_label, y_label = _SCATTER_AXES[name]
    figure.supxlabel(x_label, fontsize="medium")
    figure.supylabel(y_label, fontsize="medium")

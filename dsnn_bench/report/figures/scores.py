"""The figures of scores: estimates, box plots of the folds, a search's progress, and mean ranks."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, known
from dsnn_bench.report import wording
from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS, DASHED, INK, SHADE, Plot
from dsnn_bench.report.figures.layout import NamedRows, stacked_panels
from dsnn_bench.report.labels import draw_numbers, file_stems, titled_labels
from dsnn_bench.results.columns import corrected_columns
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.study_results import Ranking
from dsnn_bench.tasks.metrics import Metric

_BOXES = "A box holds the middle half of the folds. Its line is the median, its diamond the mean."
_GRID_ADVICE = "The best grid point is shaded. If it is at an end of the grid, extend the grid."
_ESTIMATE = {"fmt": "o", "color": COLOURS[0], "capsize": 2, "linewidth": 1, "markersize": 4}
_ABOVE_POINT = {"xytext": (0, 3.5), "textcoords": "offset points", "ha": "center"}
_MOST_BOXES = 60
_CURVE_HEIGHT = 1.6
_BAR_STEP = 0.07
_BOX_ROW, _UPRIGHT_HEIGHT, _VERTICAL_AXIS = 0.22, 1.4, 0.6


def estimates_plot(results: Results) -> Plot:
    metric = results.metric
    caption = (
        f"Each model's corrected estimate of {metric.noun}, with its 95% interval. A model whose "
        "bar crosses the dashed line may be no better than the baseline."
    )
    if wording.shows_published(results):
        where = " at its best grid point" if wording.is_optimistic(results) else ""
        caption = (
            f"Each model's mean {metric.noun}{where}. Compare each dot with the triangle under it, "
            "which is the published figure."
        )
    return Plot(metric.name, caption, partial(_paint_means, results))


def folds_plot(results: Results) -> Plot:
    caption = (
        f"{results.metric.title} in the folds behind each model's corrected estimate. {_BOXES} "
        "The best model is shaded. A long box means that the score depends much on the fold."
    )
    return Plot("boxplot", caption, partial(_paint_folds, results))


def tuning_plots(results: Results) -> list[Plot]:
    """Return the box plots of the grids, and then the curve of each search."""
    folds, plots = f"{results.metric.title} in the folds", []
    side_by_side = models_by_setting(results)
    for setting, stem in file_stems(list(side_by_side)).items():
        caption = f"{folds} at each value of {setting}. {_BOXES} {_GRID_ADVICE}"
        paint = partial(_paint_side_by_side, results, side_by_side[setting])
        plots.append(Plot(f"boxplot-by-{stem}", caption, paint))
    for model, stem in file_stems(results.summary["model"].unique().tolist()).items():
        if results.varied(model):
            advice = "The best draw is shaded." if results.spec.is_search(model) else _GRID_ADVICE
            caption = f"{folds} at each grid point of {model}. {_BOXES} {advice}"
            plots.append(Plot(f"boxplot-{stem}", caption, partial(_paint_grid, results, model)))
    for imputation, model, stem, title in titled_labels(results):
        if results.label(imputation, model).draw_curve:
            caption = (
                f"{title}: the estimate that each number of draws would have given, with the 95% "
                "interval of the last. If the solid line has levelled off, more draws are unlikely "
                "to help."
            )
            paint = partial(_paint_draws, results, imputation, model, title)
            plots.append(Plot(f"draws-{stem}", caption, paint))
    return plots


def ranks_plot(ranking: Ranking) -> Plot:
    """Return Demšar's diagram, with every name on the left so that it fits a column."""
    caption = (
        f"Each model's mean rank by {ranking.metric.noun}, where 1 is best. A thick bar joins "
        "models that these datasets cannot tell apart."
    )
    return Plot("critical_difference", caption, partial(_paint_ranks, ranking))


def _paint_means(results: Results, figure: Any) -> None:
    """Plot the corrected estimates or, beside published figures, the best points' means."""
    metric, rows = results.metric, NamedRows(_model_labels(results), least=0.3, above=0.08)
    name, baseline = results.baseline(metric.name)
    published = wording.shows_published(results)
    if published:
        mean = "Best point's mean" if wording.is_optimistic(results) else "Folds' mean"
        labels = [f"{mean} ± SD" if results.has_fold_scores else mean, name, "Published"]
    else:
        labels = ["Corrected, with 95% interval", name]
    legend = layout.Legend(labels)
    titles = _panel_titles(results)
    panels = stacked_panels(figure, results.name, titles, rows.height, legend.height)
    for axes, (imputation, summary) in zip(panels, results.by_imputation(), strict=True):
        if published:
            values = summary[metric.name]
            reach: Any = [results.best_point_sd(imputation, model) for model in summary["model"]]
        else:
            values, low, high = summary[corrected_columns(metric.name)].to_numpy(dtype=float).T
            reach = np.abs([values - low, high - values])
        handles = [
            axes.errorbar(values, rows.positions, xerr=reach, **_ESTIMATE),
            axes.axvline(baseline, **DASHED),
        ]
        if published:
            below = rows.positions + 0.07
            handles += axes.plot(summary["reported"], below, "^", color=COLOURS[5], ms=4)
        for position, value, status in zip(rows.positions, values, summary["status"], strict=True):
            if np.isnan(value):
                _mark_absent(axes, position, failed=status != "ok", upright=False)
            else:
                text = wording.rounded(metric, value).rstrip("%")
                axes.annotate(text, (value, position), fontsize=7, **_ABOVE_POINT)
        _label_rows(axes, metric, rows)
    if metric.unit == "%":
        panels[0].set_xlim(right=min(panels[0].get_xlim()[1], 101.5))
    legend.add_to(figure, handles)


def _paint_folds(results: Results, figure: Any) -> None:
    rows = NamedRows(_model_labels(results), _BOX_ROW)
    panels = stacked_panels(figure, results.name, _panel_titles(results), rows.height)
    for axes, (imputation, summary) in zip(panels, results.by_imputation(), strict=True):
        samples = [
            results.fold_scores(imputation, row.model) if row.status == "ok" else None
            for row in summary.itertuples()
        ]
        _boxes(axes, results.metric, samples, (summary["rank"] == 1).fillna(False).tolist(), rows)


def _paint_grid(results: Results, model: str, figure: Any) -> None:
    """Plot a box for each grid point. The boxes stand upright if their labels fit side by side."""
    summary, ticks = results.summary[results.summary["model"] == model], _ticks(results, model)
    rows = None if _fit_upright(ticks, panels=1) else NamedRows(ticks, _BOX_ROW)
    titles = [_panel_title(results, row.imputation, row.leaky) for row in summary.itertuples()]
    height = rows.height if rows else _UPRIGHT_HEIGHT
    panels = stacked_panels(figure, f"{model} on {results.name}", titles, height)
    for axes, row in zip(panels, summary.itertuples(), strict=True):
        _grid_boxes(axes, results, row, rows)
        axes.label_outer()


def models_by_setting(results: Results) -> dict[str, list[str]]:
    """Group the models that vary just one setting over the same few values, by that setting."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for model in results.summary["model"].unique():
        if len(varied := results.varied(model)) == 1:
            ticks = _ticks(results, model)
            if _fit_upright(ticks, panels=2):
                alike.setdefault((*varied, *ticks), []).append(model)
    return {key[0]: models for key, models in alike.items() if len(models) > 1}


def _paint_side_by_side(results: Results, models: list[str], figure: Any) -> None:
    """Plot models' grids two to a row on one scale, as the thesis shows the SNN and the DSNN."""
    rows = list(results.summary[results.summary["model"].isin(models)].itertuples())
    parts = [(row.model, _panel_title(results, row.imputation, row.leaky)) for row in rows]
    titles = [layout.wrapped(", ".join(word for word in words if word), 1.3) for words in parts]
    each = _UPRIGHT_HEIGHT + max(map(layout.text_height, titles)) + layout.AXIS + layout.LINE
    pairs = math.ceil(len(rows) / 2)
    layout.size_figure(figure, results.name, pairs * each)
    panels = figure.subplots(pairs, 2, sharey=True, squeeze=False)
    for axes, row, title in itertools.zip_longest(panels.flat, rows, titles):
        if row is None:
            axes.remove()
        else:
            _grid_boxes(axes, results, row, None)
            axes.set_title(title)
    for axes in panels[:, 1]:
        axes.set_ylabel("")


def _paint_draws(results: Results, imputation: str, model: str, title: str, figure: Any) -> None:
    metric, curve = results.metric, results.label(imputation, model).draw_curve
    assert curve
    row = results.summary.set_index(["imputation", "model"]).loc[imputation, model]
    estimate, low, high = row[corrected_columns(metric.name)]
    corrected, at_best = np.array([curve.corrected, curve.at_best], dtype=float)
    legend = layout.Legend(["Corrected estimate", "Best draw's mean (optimistic)"])
    (axes,) = layout.stacked_panels(figure, title, [""], _CURVE_HEIGHT, legend.height)
    steps = {"drawstyle": "steps-post", "linewidth": 1.2}
    handles = [
        *axes.plot(curve.draws, corrected, color=COLOURS[0], zorder=3, **steps),
        *axes.plot(curve.draws, at_best, color=COLOURS[7], linestyle="--", **steps),
    ]
    reach = np.abs([[estimate - low], [high - estimate]])
    axes.errorbar(curve.draws[-1], estimate, yerr=reach, **_ESTIMATE)
    axes.set(xlabel="Number of draws", ylabel=wording.axis_label(metric))
    axes.locator_params(axis="x", nbins=6, integer=True, steps=[1, 2, 5, 10])
    axes.grid(axis="y")
    legend.add_to(figure, handles)


def _paint_ranks(ranking: Ranking, figure: Any) -> None:
    ranks, bars = ranking.mean_ranks, tied_groups(ranking)
    labels = [f"{model} ({rank:.2f})" for model, rank in ranks.items()]
    rows = NamedRows(labels, least=0.17, above=_BAR_STEP * (len(bars) + 1))
    friedman = f"Friedman's p {wording.p_value(ranking.tests.friedman_p)}"
    title = f"{len(ranking.scores)} datasets, " + friedman.replace(" ", "\N{NBSP}")
    (axes,) = stacked_panels(figure, title, [""], rows.height)
    left = 1 - 0.03 * len(ranks)
    for rank, position in zip(ranks, rows.positions, strict=True):
        axes.plot([rank, rank, left], [0, position, position], color=INK, linewidth=0.7)
    for step, group in enumerate(bars, start=1):
        ends = ranks[group].agg(["min", "max"])
        axes.plot(ends, [step * _BAR_STEP] * 2, color=COLOURS[0], linewidth=2.5)
    rows.label(axes)
    axes.set(xlim=(left, len(ranks) + 1 - left), xlabel=f"Mean rank by {ranking.metric.noun}")
    axes.set_xticks(range(1, len(ranks) + 1, 1 + len(ranks) // 8))
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.tick_params(axis="y", length=0)
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)


def tied_groups(ranking: Ranking) -> list[list[str]]:
    """Find the longest runs of models, in order of rank, in which none beats another."""
    models = ranking.mean_ranks.index.tolist()
    groups: list[list[str]] = []
    for start in range(len(models)):
        group: list[str] = []
        for model in models[start:]:
            if any(ranking.tests.differ(model, member) for member in group):
                break
            group.append(model)
        if len(group) > 1 and not (groups and group[-1] in groups[-1]):
            groups.append(group)
    return groups


def _points_to_show(results: Results, model: str) -> list[str]:
    """List a model's grid points in the spec's order. Of a very large grid, keep the best."""
    folds = results.folds[results.folds["model"] == model]
    means = folds.groupby("parameters", sort=False)[results.metric.name].mean()
    best = (results.metric.sign * means).fillna(-np.inf).nlargest(_MOST_BOXES)
    return [point for point in means.index if point in best.index]


def _ticks(results: Results, model: str) -> list[str]:
    """Label each grid point: by its value if one setting varies and they fit, else in words."""
    points, varied = _points_to_show(results, model), results.varied(model)
    if numbers := draw_numbers(results, model):
        return [f"draw {numbers[point]}" for point in points]
    values = [wording.settings_of(point, varied).get(varied[0], "default") for point in points]
    if len(varied) == 1 and _fit_upright(values, panels=1):
        return values
    return [wording.describe_point(point, varied) for point in points]


def _fit_upright(ticks: list[str], panels: int) -> bool:
    widest = max(0.25, *map(layout.text_width, ticks)) + 0.08
    return panels * len(ticks) * widest <= layout.WIDTH - _VERTICAL_AXIS - 0.1 * panels


def _grid_boxes(axes: Any, results: Results, row: Any, rows: NamedRows | None) -> None:
    folds, points = results.folds, _points_to_show(results, row.model)
    folds = folds[(folds["model"] == row.model) & (folds["imputation"] == row.imputation)]
    metric, samples = results.metric, []
    for point in points:
        fits = folds[folds["parameters"] == point]
        has_failed = fits[results.task.default_metric].isna().any()
        samples.append(None if has_failed else fits[metric.name].to_numpy())
    _boxes(axes, metric, samples, [point == row.parameters for point in points], rows)
    if rows is None:
        name = ", ".join(wording.UNITS.get(key, key) for key in results.varied(row.model))
        if draw_numbers(results, row.model):
            name = "settings"
        axes.set_xticks(range(len(points)), _ticks(results, row.model))
        axes.set_xlim(-0.6, len(points) - 0.4)
        axes.set(xlabel=name[0].upper() + name[1:], ylabel=wording.axis_label(metric))
        axes.grid(axis="y")


def _boxes(
    axes: Any,
    metric: Metric,
    samples: Sequence[Floats | None],
    shaded: list[bool],
    rows: NamedRows | None,
) -> None:
    """Plot boxes along `rows`, or upright without them. A sample of None had a failed fit."""
    positions = list(rows.positions if rows else range(len(samples)))
    plotted = [np.empty(0) if sample is None else known(sample) for sample in samples]
    for position, sample, values in zip(positions, samples, plotted, strict=True):
        if not len(values):
            _mark_absent(axes, position, failed=sample is None, upright=rows is None)
    parts = axes.boxplot(
        plotted,
        positions=positions,
        orientation="horizontal" if rows else "vertical",
        widths=0.55 * (_BOX_ROW if rows else 1),
        manage_ticks=False,
        patch_artist=True,
        showmeans=True,
        medianprops={"color": COLOURS[5], "linewidth": 1.6},
        meanprops={"marker": "D", "markersize": 2, "markerfacecolor": INK, "markeredgecolor": INK},
        flierprops={"markersize": 3, "markeredgewidth": 0.7},
    )
    for box, is_shaded in zip(parts["boxes"], shaded, strict=True):
        box.set_facecolor(SHADE if is_shaded else "white")
    if rows:
        _label_rows(axes, metric, rows)


def _label_rows(axes: Any, metric: Metric, rows: NamedRows) -> None:
    rows.label(axes)
    axes.set_xlabel(wording.axis_label(metric))
    if metric.unit != "%":  # Such a metric has longer tick labels than a percentage.
        axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")
    axes.label_outer()


def _mark_absent(axes: Any, position: float, *, failed: bool, upright: bool) -> None:
    where = (position, 0.5) if upright else (0.5, position)
    along = axes.get_xaxis_transform() if upright else axes.get_yaxis_transform()
    words = "failed" if failed else "not given"
    rotation = 90 if upright else 0
    axes.text(*where, words, transform=along, ha="center", va="center", rotation=rotation)


def _model_labels(results: Results) -> list[str]:
    """List the models, and mark those that leak under every imputation."""
    leaks: pd.Series = results.summary.groupby("model", sort=False)["leaky"].all()
    return [wording.marked(model, leaky) for model, leaky in leaks.items()]


def _panel_titles(results: Results) -> list[str]:
    return [
        _panel_title(results, name, rows["leaky"].all()) for name, rows in results.by_imputation()
    ]


def _panel_title(results: Results, imputation: str, leaky: bool) -> str:
    if imputation == "none" and not wording.compares_imputations(results):
        return wording.LEAKY if leaky else ""
    return wording.marked(wording.imputation_phrase(imputation), leaky)

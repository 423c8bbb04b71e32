"""Chapter 5's figures: accuracy by model, and box plots of the folds at each grid point."""

from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.canvas import COLOURS, INK, wrapped
from dsnn_bench.scoring.results import Results

_ACCURACY = "Accuracy (%)"
_MOST_BOXES = 60


def paint_accuracy(results: Results, figure: Any) -> None:
    groups = list(results.by_imputation())
    labels = [
        wording.marked(row.model, _leaks_alone(results, row.model))
        for row in groups[0][1].itertuples()
    ]
    figure.set_size_inches(max(5.6, 1.2 + 2.8 * len(groups)), 1.5 + 0.34 * len(labels))
    panels = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (imputation, rows) in zip(panels, groups, strict=True):
        positions = np.arange(len(rows))
        axes.errorbar(
            rows["accuracy"], positions, xerr=rows["std"], fmt="o", color=COLOURS[0], capsize=2.5,
            linewidth=1.2, markersize=5, label="Mean ± SD of the folds",
        )  # fmt: skip
        for position, accuracy in enumerate(rows["accuracy"]):
            _label_point(axes, accuracy, position)
        if results.summary["reported"].notna().any():
            axes.plot(
                rows["reported"], positions + 0.18, "^", color=COLOURS[5], ms=5, label="Published"
            )
        baseline = results.details["baseline"]["accuracy"]
        axes.axvline(
            baseline, color="#777777", linestyle="--", linewidth=0.9, label="Majority class"
        )
        axes.set(xlabel=_ACCURACY, title=_panel_title(results, imputation, rows["leaky"].all()))
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(labels)), list(map(wrapped, labels)))
    panels[0].set_ylim(len(labels) - 0.5, -0.7)
    panels[0].set_xlim(right=min(panels[0].get_xlim()[1], 101.5))
    figure.suptitle(results.name)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def paint_grid(results: Results, model: str, figure: Any) -> None:
    folds = results.folds[results.folds["model"] == model]
    rows = results.summary[results.summary["model"] == model]
    varied = results.detail(rows["imputation"].iloc[0], model)["axes"]
    points = _points_to_show(folds)
    if len(varied) == 1:
        ticks = [wording.settings_of(point, varied)[varied[0]] for point in points]
    else:
        ticks = [wording.describe_point(point, varied) for point in points]
    upright = len(points) <= 6 and max(map(len, ticks)) <= 8
    if upright:
        figure.set_size_inches(1 + 2.7 * len(rows), 2.9)
    else:
        figure.set_size_inches(2.6 + 2.8 * len(rows), 1.2 + 0.36 * len(points))
    panels = figure.subplots(1, len(rows), sharex=True, sharey=True, squeeze=False)[0]
    for axes, row in zip(panels, rows.itertuples(), strict=True):
        by_point = folds[folds["imputation"] == row.imputation].groupby("parameters")["accuracy"]
        samples = [by_point.get_group(point).to_numpy() for point in points]
        _boxes(axes, samples, [point == row.parameters for point in points], upright)
        axes.set_title(_panel_title(results, row.imputation, row.leaky))
        _label_axes(
            axes, ticks, wording.UNITS.get(varied[0], varied[0]) * (len(varied) == 1), upright
        )
    figure.suptitle(wrapped(f"{model} on {results.name}", 45))


def paint_folds(results: Results, figure: Any) -> None:
    groups = list(results.by_imputation())
    figure.set_size_inches(max(5.6, 1.2 + 2.8 * len(groups)), 1.2 + 0.34 * len(groups[0][1]))
    panels = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (imputation, rows) in zip(panels, groups, strict=True):
        models = rows["model"].tolist()
        samples = [results.detail(imputation, m).get("fold_accuracies", [np.nan]) for m in models]
        _boxes(
            axes, samples, [model == wording.best_model(rows) for model in models], upright=False
        )
        axes.set_title(_panel_title(results, imputation, rows["leaky"].all()))
        _label_axes(axes, [wording.marked(m, _leaks_alone(results, m)) for m in models], "", False)
    figure.suptitle(results.name)


def _points_to_show(folds: pd.DataFrame) -> list[str]:
    """In the spec's order; of a very large grid, the most accurate."""
    means = folds.groupby("parameters", sort=False)["accuracy"].mean()
    return means.index[means.index.isin(means.fillna(0).nlargest(_MOST_BOXES).index)].tolist()


def _boxes(axes: Any, samples: list[Any], stressed: list[bool], upright: bool) -> None:
    """A sample with a failed fold is not drawn."""
    for position, sample in enumerate(samples):
        if np.isnan(sample).any():
            where = (position, 0.5) if upright else (0.5, position)
            along = axes.get_xaxis_transform() if upright else axes.get_yaxis_transform()
            axes.text(*where, "failed", transform=along, ha="center", va="center")
    drawn = axes.boxplot(
        samples,
        positions=range(len(samples)),
        orientation="vertical" if upright else "horizontal",
        widths=0.55,
        manage_ticks=False,
        patch_artist=True,
        showmeans=True,
        medianprops={"color": COLOURS[5], "linewidth": 1.5},
        meanprops={"marker": "D", "markersize": 3, "markerfacecolor": INK, "markeredgecolor": INK},
        flierprops={"markersize": 3.5},
    )
    for box, is_stressed in zip(drawn["boxes"], stressed, strict=True):
        box.set_facecolor("#9CCBEA" if is_stressed else "#F2F2F2")


def _label_axes(axes: Any, ticks: list[str], name: str, upright: bool) -> None:
    positions, ends = range(len(ticks)), (-0.6, len(ticks) - 0.4)
    if upright:
        axes.set_xticks(positions, ticks)
        axes.set(xlim=ends, xlabel=name[:1].upper() + name[1:], ylabel=_ACCURACY)
    else:
        axes.set_yticks(positions, list(map(wrapped, ticks)))
        axes.set(ylim=ends[::-1], ylabel=name, xlabel=_ACCURACY)
    axes.grid(axis="y" if upright else "x")
    axes.label_outer()


def _label_point(axes: Any, accuracy: float, position: int) -> None:
    if np.isnan(accuracy):
        axes.text(
            0.5, position, "failed", transform=axes.get_yaxis_transform(), ha="center", va="center"
        )
    else:
        above = {"xytext": (0, 4.5), "textcoords": "offset points", "ha": "center"}
        axes.annotate(f"{accuracy:.1f}", (accuracy, position), fontsize=7.5, **above)


def _leaks_alone(results: Results, model: str) -> bool:
    """Whether the model leaks under every imputation, so that its own label must say so."""
    return bool(results.summary.loc[results.summary["model"] == model, "leaky"].all())


def _panel_title(results: Results, imputation: str, leaky: bool) -> str:
    if imputation == "none" and results.summary["imputation"].nunique() == 1:
        return wording.LEAKY * bool(leaky)
    return wording.marked(wording.imputation_phrase(imputation), leaky)

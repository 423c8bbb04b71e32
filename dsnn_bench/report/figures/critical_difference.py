"""Demšar's diagram of mean ranks, with every name on the left so that it fits a column."""

from functools import partial
from typing import Any

from dsnn_bench.report import wording
from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS, INK, Plot
from dsnn_bench.results.study_results import Ranking

_BAR_STEP = 0.07


def ranks_plot(ranking: Ranking) -> Plot:
    caption = (
        f"Each model's mean rank by {ranking.metric.noun}, where 1 is best. A thick bar joins "
        "models that these datasets cannot tell apart."
    )
    return Plot("critical_difference", caption, partial(_paint_ranks, ranking))


def _paint_ranks(ranking: Ranking, figure: Any) -> None:
    ranks, bars = ranking.mean_ranks.sort_values(kind="stable"), tied_groups(ranking)
    labels = [f"{model} ({rank:.2f})" for model, rank in ranks.items()]
    rows = layout.NamedRows(labels, least=0.17, above=_BAR_STEP * (len(bars) + 1))
    friedman = f"Friedman's p {wording.p_value(ranking.tests.friedman_p)}"
    title = f"{len(ranking.scores)} datasets, " + friedman.replace(" ", "\N{NBSP}")
    (axes,) = layout.stacked_panels(figure, title, [""], rows.height)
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
    models = ranking.mean_ranks.sort_values(kind="stable").index.tolist()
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

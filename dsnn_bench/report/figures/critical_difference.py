"""Demšar's critical-difference diagram, with every name on the left so that it fits a column."""

from typing import Any

from dsnn_bench.report import wording
from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS, INK
from dsnn_bench.scoring.ranking import Ranking
from dsnn_bench.scoring.significance import LEVEL

_BAR_STEP = 0.07


def paint_ranks(ranking: Ranking, figure: Any) -> None:
    ranks, bars = ranking.mean_ranks.sort_values(kind="stable"), tied_groups(ranking)
    labels = [f"{model} ({rank:.2f})" for model, rank in ranks.items()]
    rows = layout.Rows(labels, least=0.17, above=_BAR_STEP * (len(bars) + 1))
    friedman = f"Friedman's p {wording.p_value(ranking.friedman_p)}".replace(" ", "\N{NBSP}")
    title = (
        f"{len(ranking.scores)} datasets: critical difference "
        f"{ranking.critical_difference:.2f}, {friedman}"
    )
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
    """The longest runs of models, by rank, that Nemenyi's test cannot tell apart."""
    models = ranking.mean_ranks.sort_values(kind="stable").index.tolist()
    groups: list[list[str]] = []
    for start, first in enumerate(models):
        group = [model for model in models[start:] if ranking.nemenyi_p.at[first, model] >= LEVEL]
        if len(group) > 1 and not (groups and group[-1] in groups[-1]):
            groups.append(group)
    return groups

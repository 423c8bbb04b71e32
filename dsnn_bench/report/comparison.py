"""The report across several runs: mean ranks, their tests and the critical-difference diagram."""

from functools import partial
from pathlib import Path
from typing import Any

from dsnn_bench.core.files import write_together
from dsnn_bench.core.spreadsheets import to_csv
from dsnn_bench.report import wording
from dsnn_bench.report.canvas import COLOURS, INK, Drawing
from dsnn_bench.report.folder import readable_files
from dsnn_bench.report.page import render
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.scoring.ranking import ENOUGH_DATASETS, Ranking
from dsnn_bench.scoring.significance import LEVEL


def publish_comparison(ranking: Ranking, folder: Path) -> None:
    caption = (
        "Mean ranks; lower is better. A bar joins models that Nemenyi's test cannot tell apart."
    )
    picture = Drawing("critical_difference", caption, partial(_paint, ranking))()
    tables = [rank_table(ranking), _nemenyi_table(ranking)]
    page = render(
        "comparison.html",
        title=tables[0].title,
        conclusion=_conclusion(ranking),
        warnings=cautions(ranking),
        picture=picture,
        tables=tables,
    )
    ranks = ranking.mean_ranks.rename("mean_rank").to_frame()
    ranks = ranks.assign(
        mean_accuracy=ranking.accuracies.mean(),
        friedman_p=ranking.friedman_p,
        critical_difference=ranking.critical_difference,
    )
    stored = {"ranks.csv": to_csv(ranks.round(8).rename_axis("model").reset_index())}
    write_together(folder, readable_files(tables, [picture], page) | stored)


def rank_table(ranking: Ranking) -> TextTable:
    def line(name: str, values: Any, best: float) -> Line:
        bold = tuple(index for index, value in enumerate(values, start=1) if value == best)
        return Line([name, *map(wording.number, values)], bold)

    accuracies, ranks = ranking.accuracies, ranking.mean_ranks
    lines = [line(str(name), row, row.max()) for name, row in accuracies.iterrows()]
    lines.append(line("Mean accuracy", accuracies.mean(), accuracies.mean().max()))
    lines.append(line("Mean rank", ranks, ranks.min()))
    test = (
        f"Friedman's test: p {wording.p_value(ranking.friedman_p)}. Nemenyi's critical difference "
        f"at {LEVEL}: {ranking.critical_difference:.2f} ranks. A table counts once: its runs and "
        "imputations are averaged, and leaky rows are left out."
    )
    title = f"{len(ranks)} models on {len(accuracies)} tables"
    return TextTable(title, ["Table", *accuracies], 1, lines, [test, *cautions(ranking)])


def cautions(ranking: Ranking) -> list[str]:
    found = []
    if len(ranking.accuracies) < ENOUGH_DATASETS:
        found.append(
            f"{len(ranking.accuracies)} datasets are too few to say much: with fewer than "
            f"{ENOUGH_DATASETS} these tests miss all but the largest differences."
        )
    if ranking.left_out:
        found.append(
            f"Not ranked, for want of a result on every table: {', '.join(ranking.left_out)}."
        )
    return found


def _nemenyi_table(ranking: Ranking) -> TextTable:
    lines = []
    for model, row in ranking.nemenyi_p.iterrows():
        cells = ["" if other == model else wording.p_value(p) for other, p in row.items()]
        lines.append(
            Line([str(model), *cells], tuple(at for at, p in enumerate(row, 1) if p < LEVEL))
        )
    return TextTable("Nemenyi's p for each pair", ["Model", *ranking.nemenyi_p], 1, lines)


def _conclusion(ranking: Ranking) -> str:
    best = ranking.mean_ranks.idxmin()
    lead = f"{best} has the best mean rank, {ranking.mean_ranks[best]:.2f}"
    beaten = ranking.nemenyi_p.index[ranking.nemenyi_p[best] < LEVEL].tolist()
    if ranking.friedman_p >= LEVEL or not beaten:
        return f"{lead}, but it is not significantly better than any other model."
    return f"{lead}, and it is significantly better than {wording.joined(beaten)}."


def _paint(ranking: Ranking, figure: Any) -> None:
    import scikit_posthocs

    ranks = ranking.mean_ranks
    figure.set_size_inches(6.8, 1.7 + 0.16 * len(ranks))
    axes = figure.subplots()
    scikit_posthocs.critical_difference_diagram(
        ranks,
        ranking.nemenyi_p,
        ax=axes,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        color_palette=dict.fromkeys(ranks.index, INK),
        elbow_props={"linewidth": 0.8},
        crossbar_props={"color": COLOURS[0], "linewidth": 3},
    )
    axes.spines["top"].set_visible(True)
    figure.suptitle(
        f"Mean rank on {len(ranking.accuracies)} tables (critical difference "
        f"{ranking.critical_difference:.2f}; Friedman p {wording.p_value(ranking.friedman_p)})"
    )

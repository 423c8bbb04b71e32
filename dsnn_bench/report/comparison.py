"""The report across several runs: mean ranks, their tests and the critical-difference diagram."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dsnn_bench.core.spreadsheets import to_csv
from dsnn_bench.report import wording
from dsnn_bench.report.figures.canvas import Drawing
from dsnn_bench.report.figures.critical_difference import paint_ranks
from dsnn_bench.report.folder import readable_files
from dsnn_bench.report.ownership import RANKS, RANKS_FIGURE, comparison_folder, study_folder
from dsnn_bench.report.page import render
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.scoring.ranking import ENOUGH_DATASETS, Ranking, TooFewToRankError, rank_models
from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.scoring.stored.study_results import COMPARISON, StudyResults
from dsnn_bench.tasks.metrics import Metric

log = logging.getLogger(__name__)


def publish_study(study: StudyResults) -> list[TextTable]:
    """Write what a study adds to its runs. Returns the table of ranks, if there is one."""
    list_runs(study)
    return publish_comparison(list(study.runs.values()), study.folder / COMPARISON, study.absent)


def list_runs(study: StudyResults) -> None:
    """And withdraw the comparison, which must not pass for that of these runs."""
    study_folder(study.folder).write(study.files())
    comparison_folder(study.folder / COMPARISON).write({})


def publish_comparison(
    runs: Sequence[Results], folder: Path, absent: Sequence[str] = ()
) -> list[TextTable]:
    """Returns the table of ranks, if these runs can be ranked. `absent` datasets have no run."""
    try:
        ranking = rank_models(runs, absent)
    except TooFewToRankError as error:
        log.warning("too few to compare: %s", error)
        return []
    destination = comparison_folder(folder)
    caption = (
        f"Mean ranks by {ranking.metric.noun}; lower is better. A bar joins models that "
        "Nemenyi's test cannot tell apart."
    )
    picture = Drawing(RANKS_FIGURE, caption, partial(paint_ranks, ranking))()
    cautions = _cautions(ranking)
    tables = [rank_table(ranking), _nemenyi_table(ranking)]
    page = render(
        "comparison.html",
        title=tables[0].title,
        conclusion=_conclusion(ranking),
        warnings=cautions,
        picture=picture,
        tables=tables,
    )
    stored = {RANKS: to_csv(ranking.frame())}
    destination.write(readable_files(tables, [picture], page) | stored)
    for caution in cautions:
        log.warning("%s", caution)
    return tables[:1]


def rank_table(ranking: Ranking) -> TextTable:
    def line(name: str, values: Any, best: float, by: Metric | None = None) -> Line:
        bold = tuple(index for index, value in enumerate(values, start=1) if value == best)
        cells = [wording.score(by, value) if by else wording.number(value) for value in values]
        return Line([name, *cells], bold)

    metric, scores, ranks = ranking.metric, ranking.scores, ranking.mean_ranks
    best_of = max if metric.higher_is_better else min
    rows = zip(scores.iterrows(), ranking.metric_by_dataset, strict=True)
    lines = [line(str(name), row, best_of(row), own) for (name, row), own in rows]
    if (means := ranking.means.get(metric.name)) is not None:
        lines.append(line(f"Mean {metric.noun}", means, best_of(means), metric))
    lines.append(line("Mean rank", ranks, ranks.min()))
    test = (
        f"Friedman's test: p {wording.p_value(ranking.friedman_p)}. Nemenyi's critical difference "
        f"at {LEVEL}: {ranking.critical_difference:.2f} ranks. A dataset counts once: its runs "
        "and imputations are averaged, and leaky rows are left out."
    )
    title = f"{len(ranks)} models on {len(scores)} datasets, by {metric.noun}"
    return TextTable(title, ["Dataset", *scores], 1, lines, [test, *_cautions(ranking)])


def _cautions(ranking: Ranking) -> list[str]:
    found = []
    if len(ranking.scores) < ENOUGH_DATASETS:
        found.append(
            f"{len(ranking.scores)} datasets are too few to say much: with fewer than "
            f"{ENOUGH_DATASETS} these tests miss all but the largest differences."
        )
    if ranking.left_out:
        found.append(
            f"Not ranked, for want of a result on every dataset: {', '.join(ranking.left_out)}."
        )
    if ranking.metrics_differ:
        found.append(
            f"These runs have different primary metrics, so {ranking.metric.noun} ranks them; "
            "choose one with `report --metric`."
        )
    if ranking.doubtful:
        found.append(f"See the warnings in the reports of {', '.join(ranking.doubtful)}.")
    if ranking.absent:
        found.append(f"These datasets have no run, and are left out: {', '.join(ranking.absent)}.")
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
    lead = f"{best} has the best mean rank by {ranking.metric.noun}, {ranking.mean_ranks[best]:.2f}"
    beaten = ranking.nemenyi_p.index[ranking.nemenyi_p[best] < LEVEL].tolist()
    if ranking.friedman_p >= LEVEL or not beaten:
        return f"{lead}, but it is not significantly better than any other model."
    return f"{lead}, and it is significantly better than {wording.joined(beaten)}."

"""The report across several runs: its conclusion, tables, diagram and methods."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dsnn_bench.core.spreadsheets import to_csv
from dsnn_bench.report import wording
from dsnn_bench.report.comparison_methods import comparison_methods
from dsnn_bench.report.comparison_tables import cautions, comparison_tables
from dsnn_bench.report.figures.canvas import Drawing
from dsnn_bench.report.figures.critical_difference import paint_ranks
from dsnn_bench.report.folder import readable_files
from dsnn_bench.report.ownership import (
    METHODS,
    PAIRS,
    RANKS,
    RANKS_FIGURE,
    comparison_folder,
    study_folder,
)
from dsnn_bench.report.page import render
from dsnn_bench.report.tables import TextTable
from dsnn_bench.scoring.ranking import Ranking, TooFewToRankError, rank_models
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.scoring.stored.study_results import COMPARISON, StudyResults

log = logging.getLogger(__name__)


def publish_study(study: StudyResults) -> list[TextTable]:
    """Write what a study adds to its runs. Returns its tables, if the runs can be ranked."""
    list_runs(study)
    return publish_comparison(list(study.runs.values()), study.folder / COMPARISON, study.absent)


def list_runs(study: StudyResults) -> None:
    """And withdraw the comparison, which must not pass for that of these runs."""
    study_folder(study.folder).write(study.files())
    comparison_folder(study.folder / COMPARISON).write({})


def publish_comparison(
    runs: Sequence[Results], folder: Path, absent: Sequence[str] = ()
) -> list[TextTable]:
    """Returns the tables, if these runs can be ranked. `absent` datasets have no run."""
    try:
        ranking = rank_models(runs, absent)
    except TooFewToRankError as error:
        log.warning("too few to compare: %s", error)
        return []
    destination = comparison_folder(folder)
    caption = (
        f"Mean ranks by {ranking.metric.noun}; lower is better. A bar joins models of which none "
        "is significantly better than another."
    )
    picture = Drawing(RANKS_FIGURE, caption, partial(paint_ranks, ranking))()
    tables, methods = comparison_tables(ranking), comparison_methods(ranking)
    page = render(
        "comparison.html",
        title=tables[0].title,
        conclusion=_conclusion(ranking),
        warnings=cautions(ranking),
        picture=picture,
        tables=tables,
        methods=methods,
    )
    stored = {
        RANKS: to_csv(ranking.frame()),
        PAIRS: to_csv(ranking.pair_frame()),
        METHODS: f"{methods}\n".encode(),
    }
    destination.write(readable_files(tables, [picture], page) | stored)
    for caution in cautions(ranking):
        log.warning("%s", caution)
    return tables


def _conclusion(ranking: Ranking) -> str:
    ranks = ranking.mean_ranks
    best = ranks.idxmin()
    verb = "shares" if (ranks == ranks[best]).sum() > 1 else "has"
    lead = f"{best} {verb} the best mean rank by {ranking.metric.noun}, {ranks[best]:.2f}"
    if beaten := ranking.tests.beaten_by(best):
        return f"{lead}, and it is significantly better than {wording.joined(beaten)}."
    return f"{lead}, but it is not significantly better than any other model."

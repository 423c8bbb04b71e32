"""The report across several runs: its conclusion, tables, diagram and methods."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dsnn_bench.core.spreadsheets import to_csv
from dsnn_bench.report import wording
from dsnn_bench.report.comparison_methods import comparison_methods
from dsnn_bench.report.comparison_tables import cautions, comparison_tables, standing_table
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
from dsnn_bench.report.sections import Section, methods_section, terms_section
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
    """Record which runs a study has, and remove its comparison, which was of earlier runs."""
    study_folder(study.folder).write(study.files())
    comparison_folder(study.folder / COMPARISON).write({})


def publish_comparison(
    runs: Sequence[Results], folder: Path, absent: Sequence[str] = ()
) -> list[TextTable]:
    """Write the comparison of these runs, and return its tables. Too few runs give no tables.

    `absent` names the datasets that were meant to take part, but have no run.
    """
    try:
        ranking = rank_models(runs, absent)
    except TooFewToRankError as error:
        log.warning("too few to compare: %s", error)
        return []
    destination = comparison_folder(folder)
    caption = (
        f"Each model's mean rank by {ranking.metric.noun}, where 1 is best. A thick bar joins "
        "models that these datasets cannot tell apart."
    )
    picture = Drawing(RANKS_FIGURE, caption, partial(paint_ranks, ranking))()
    tables, methods = comparison_tables(ranking), comparison_methods(ranking)
    page = render(
        title=tables[0].title,
        subtitle="The models are ranked on each dataset, and the ranks are then compared.",
        conclusion=comparison_conclusion(ranking),
        warnings=cautions(ranking),
        table=standing_table(ranking),
        pictures=[picture],
        sections=[
            Section("All scores", "Each model's estimate on each dataset.", tables=tables[:1]),
            Section("Differences", "Whether the gaps are more than luck.", tables=tables[1:]),
            methods_section(methods),
            terms_section([ranking.metric]),
        ],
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


def comparison_conclusion(ranking: Ranking) -> str:
    """Say which model ranks best across the datasets, and which others it surely beats."""
    ranks = ranking.mean_ranks
    best = ranks.idxmin()
    verb = "shares" if (ranks == ranks[best]).sum() > 1 else "has"
    lead = (
        f"{best} {verb} the best mean rank by {ranking.metric.noun}, {ranks[best]:.2f}, among "
        f"{len(ranks)} models on {len(ranking.scores)} datasets."
    )
    if beaten := ranking.tests.beaten_by(best):
        return f"{lead} It is significantly better than {wording.joined(beaten)}."
    return f"{lead} It is not significantly better than any other model, so its lead may be luck."

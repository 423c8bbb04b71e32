"""Write the folder of a run, a study or a comparison. Nothing is replaced until all is ready."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from dsnn_bench.core.spreadsheets import to_csv
from dsnn_bench.report import ownership
from dsnn_bench.report.comparison_page import comparison_page
from dsnn_bench.report.data_tables import by_pages, data_tables
from dsnn_bench.report.figures import canvas
from dsnn_bench.report.page import Page
from dsnn_bench.report.run_page import run_page
from dsnn_bench.report.tables import TextTable, to_latex, to_markdown
from dsnn_bench.results.run_results import STORED_FILES, Results
from dsnn_bench.results.study_results import (
    COMPARISON,
    StudyResults,
    TooFewToRankError,
    rank_models,
)

log = logging.getLogger(__name__)


def publish_run(results: Results, workers: int = 1, *, is_stored: bool = False) -> Results:
    """Write a run's results and report, and return the results with the list of their files.

    If the results are stored in their folder already, only that list is brought up to date.
    """
    files = _readable_files(run_page(results), workers)
    for table in data_tables(results):
        files[ownership.DATA_TABLE] = _latex(by_pages(table))
    folder = ownership.run_folder(results.folder)
    if not is_stored:
        results = results.with_files([*files, *results.file_names])
        folder.write(files | results.files())
    elif results.record.files is None:  # An earlier format stays as it was stored.
        folder.write(files, keep=ownership.unlisted_files(results))
    else:
        stored = [name for name in results.record.files if name in STORED_FILES]
        results = results.with_files([*files, *stored])
        folder.write(files | {"run.json": results.files()["run.json"]}, keep=stored)
    return results


def publish_study(study: StudyResults) -> list[TextTable]:
    """Write what a study adds to its runs. Returns its tables, if the runs can be ranked."""
    list_runs(study)
    return publish_comparison(list(study.runs.values()), study.folder / COMPARISON, study.absent)


def list_runs(study: StudyResults) -> None:
    """Record which runs a study has, and remove its comparison, which was of earlier runs."""
    ownership.study_folder(study.folder).write(study.files())
    ownership.comparison_folder(study.folder / COMPARISON).write({})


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
    page = comparison_page(ranking)
    files = _readable_files(page)
    files[ownership.RANKS] = to_csv(ranking.frame())
    files[ownership.PAIRS] = to_csv(ranking.pair_frame())
    ownership.comparison_folder(folder).write(files)
    for warning in page.warnings:
        log.warning("%s", warning)
    return page.exported


def _readable_files(page: Page, workers: int = 1) -> dict[str, bytes]:
    figures, tables = canvas.plot_figures(page.plots, workers), page.exported
    return figures | {
        "report.html": page.html(figures),
        "table.md": "\n".join(map(to_markdown, tables)).encode(),
        "table.tex": _latex(tables),
        ownership.METHODS: f"{page.methods}\n".encode(),
    }


def _latex(tables: Iterable[TextTable]) -> bytes:
    return "\n".join(["% Needs booktabs and graphicx.", *map(to_latex, tables)]).encode()

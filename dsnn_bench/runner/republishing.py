"""The `report` command: publish stored runs and studies again, and compare several runs."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dsnn_bench.core.errors import InputError
from dsnn_bench.report.ownership import check_run_folder, check_study_folder
from dsnn_bench.report.publishing import publish_comparison, publish_run, publish_study
from dsnn_bench.report.score_tables import terminal_tables
from dsnn_bench.report.tables import TextTable
from dsnn_bench.results.replacing import loss_by_replacing
from dsnn_bench.results.run_results import Results, holds_run
from dsnn_bench.results.study_results import (
    COMPARISON,
    STUDY_FILE,
    StudyResults,
    holds_study,
)
from dsnn_bench.results.summary import rescore
from dsnn_bench.scoring.thresholds import Threshold

log = logging.getLogger(__name__)


def republish(
    folders: Sequence[Path],
    out: Path | None,
    metric: str | None = None,
    threshold: Threshold | None = None,
    trusted: Sequence[str] = (),
) -> Iterator[TextTable]:
    """Publish each folder again, in place or in `out/<folder's name>/`, and yield its tables.

    Several runs also get a comparison, in a folder beside them.
    """
    paths = list(dict.fromkeys(folder.resolve() for folder in folders))
    if len(paths) > 1:
        paths = _without_stray_matches(paths)
    studies = [StudyResults.load(path) for path in paths if holds_study(path)]
    runs = [Results.load(path) for path in paths if not holds_study(path)]
    if out and len({path.name for path in paths}) < len(paths):
        raise InputError(f"two runs would be drawn into the same folder of {out}; rename one")
    is_rescored = metric is not None or threshold is not None
    if is_rescored:
        runs = [rescore(run, metric, threshold, trusted) for run in runs]
        for index, study in enumerate(studies):
            rescored = {
                name: rescore(run, metric, threshold, trusted) for name, run in study.runs.items()
            }
            studies[index] = replace(study, runs=rescored)
    for study in studies:
        folder = out / study.folder.name if out else study.folder
        check_study_folder(folder, study.designs)
        for name, run in study.runs.items():
            yield from _republish_run(run, folder / name, is_rescored)
        yield from _announced(publish_study(replace(study, folder=folder)), folder)
    for run in runs:
        folder = out / run.folder.name if out else run.folder
        yield from _republish_run(run, folder, is_rescored)
    if len(runs) > 1:
        folder = out or Path(os.path.commonpath([run.folder.parent for run in runs]))
        if holds_study(folder):
            raise InputError(f"{folder} has its own comparison; draw this one elsewhere with --out")
        yield from _announced(publish_comparison(runs, folder / COMPARISON), folder)


def _without_stray_matches(paths: list[Path]) -> list[Path]:
    """Mend what a shell pattern matches: `results/*` has a comparison, and `study/*` its parts."""
    studies = [path.parent for path in paths if path.name == STUDY_FILE]
    others = [path for path in paths if path.parent not in studies]
    return studies + [path for path in others if path.name != COMPARISON or holds_run(path)]


def _republish_run(run: Results, folder: Path, is_rescored: bool) -> list[TextTable]:
    check_run_folder(folder)
    for finding in run.findings:
        log.warning("%s: %s", run.name, finding)
    in_place = folder.resolve() == run.folder.resolve()
    if not in_place and (loss := loss_by_replacing(folder, run.record, run.record.data.content)):
        log.warning("%s", loss)
    publish_run(replace(run, folder=folder), is_stored=in_place and not is_rescored)
    log.info("Wrote %s", folder / "report.html")
    return terminal_tables(run)


def _announced(ranks: list[TextTable], folder: Path) -> list[TextTable]:
    if ranks:
        log.info("Wrote %s", folder / COMPARISON / "report.html")
    return ranks

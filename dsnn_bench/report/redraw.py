"""Draw stored runs again, and compare them if there are several."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dsnn_bench.core.errors import InputError
from dsnn_bench.report.comparison import cautions, publish_comparison, rank_table
from dsnn_bench.report.drawings import drawings_of
from dsnn_bench.report.folder import publish
from dsnn_bench.report.run_tables import accuracy_tables
from dsnn_bench.report.tables import TextTable
from dsnn_bench.scoring.ranking import rank_models
from dsnn_bench.scoring.results import Results

log = logging.getLogger(__name__)

COMPARISON = "comparison"


def redraw(folders: Sequence[Path], out: Path | None) -> Iterator[TextTable]:
    """In place, or in `out/<folder's name>/`. The comparison goes beside the runs."""
    paths = list(dict.fromkeys(folder.resolve() for folder in folders))
    if len(paths) > 1:  # `results/*` also matches the comparison drawn last time
        paths = [p for p in paths if (p / "run.json").exists() or not (p / "ranks.csv").exists()]
    runs = list(map(Results.load, paths))
    if out and len({path.name for path in paths}) < len(paths):
        raise InputError(f"two runs would be drawn into the same folder of {out}; rename one")
    for run in runs:
        pictures = [drawing() for drawing in drawings_of(run)]
        if out is None or (out / run.folder.name).resolve() == run.folder:
            publish(run, pictures, {})
        else:
            publish(replace(run, folder=out / run.folder.name), pictures, run.files())
        yield from accuracy_tables(run)
    if len(runs) < 2:
        return
    try:
        ranking = rank_models(runs)
    except InputError as error:
        log.warning("too few datasets to compare: %s", error)
        return
    folder = (out or Path(os.path.commonpath([path.parent for path in paths]))) / COMPARISON
    if (folder / "run.json").exists():
        raise InputError(f"{folder} holds a run; draw the comparison elsewhere with --out")
    publish_comparison(ranking, folder)
    for caution in cautions(ranking):
        log.warning("%s", caution)
    log.info("Wrote %s", folder / "report.html")
    yield rank_table(ranking)

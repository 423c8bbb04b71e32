"""Run specs, for the command and for Python: load them all, then give each its folder."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.fingerprint import shortened
from dsnn_bench.ingest.source import file_stem
from dsnn_bench.report.ownership import check_run_folder, check_study_folder
from dsnn_bench.runner.execution import RunOptions, open_executor
from dsnn_bench.runner.run import run_into
from dsnn_bench.runner.study import run_study_into
from dsnn_bench.scoring.stored.results import Results, holds_run
from dsnn_bench.scoring.stored.study_results import StudyResults, holds_study
from dsnn_bench.spec.experiment import Experiment, Request
from dsnn_bench.spec.loading import experiments_of, load_spec
from dsnn_bench.spec.study import Study

StrPath = str | PathLike[str]
DEFAULT_OUT = Path("results")
_UNNAMED = "experiment"


def run_experiment(
    spec: StrPath | Mapping[str, Any],
    out: StrPath | None = None,
    *,
    jobs: int | None = None,
    models: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    seed: int | None = None,
    data: StrPath | pd.DataFrame | None = None,
    fresh: bool = False,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Results | StudyResults:
    """Cross-validate a spec, or a bundled experiment, and write `out/<name>/`.

    The arguments are those of `dsnn-bench run`, but `spec` may also be a dict and `data` a
    DataFrame. Raises `InputError` for a bad spec or dataset. A fit that fails raises nothing: its
    row of `.summary` has the status `failed`. Nor does a study's bad dataset, if another can run:
    it is in `.errors`.
    """
    if not isinstance(data, str | PathLike | pd.DataFrame | None):
        raise InputError(f"`data` is a path or a DataFrame, not a {type(data).__name__}")
    request = Request(
        _UNNAMED if isinstance(spec, Mapping) else str(spec),
        models=models.split(",") if isinstance(models, str) else models,
        datasets=datasets.split(",") if isinstance(datasets, str) else datasets,
        seed=seed,
        data=data if data is None or isinstance(data, pd.DataFrame) else Path(data),
        content=spec if isinstance(spec, Mapping) else None,
    )
    options = RunOptions(jobs, scheduler, fresh, quiet)
    (results,) = run_specs([request], None if out is None else Path(out), options)
    return results


def run_specs(
    requests: Sequence[Request], out: Path | None, options: RunOptions
) -> Iterator[Results | StudyResults]:
    """Every spec is checked before the first one trains."""
    by_folder: dict[Path, Experiment | Study] = {}
    for request in requests:
        loaded = load_spec(replace(request, runs_here=options.scheduler is None))
        folder = out / loaded.name if out else DEFAULT_OUT / f"{loaded.name}{_suffix(loaded)}"
        if other := by_folder.get(folder):
            both = f"{other.request.spec} and {request.spec}"
            raise InputError(f"{both} would both write {folder}; give one another `name`")
        if holds_run(folder) if isinstance(loaded, Study) else holds_study(folder):
            kind = "one dataset's run" if isinstance(loaded, Study) else "a study"
            raise InputError(f"{folder} holds {kind}; move it, or give this spec another `name`")
        by_folder[folder] = loaded
    _check_folders(by_folder)
    for folder, loaded in by_folder.items():
        results: Results | StudyResults
        with open_executor(options, loaded.name, loaded.fit_count) as executor:
            if isinstance(loaded, Study):
                results = run_study_into(folder, loaded, executor)
            else:
                results = run_into(folder, loaded, executor)
        yield results


def _check_folders(by_folder: Mapping[Path, Experiment | Study]) -> None:
    inputs = [file for spec in by_folder.values() for e in experiments_of(spec) for file in e.files]
    for folder, loaded in by_folder.items():
        if isinstance(loaded, Experiment):
            check_run_folder(folder, inputs)
        else:
            check_study_folder(folder, loaded.designs, inputs)


def _suffix(loaded: Experiment | Study) -> str:
    """Unless told where to write, a changed run leaves the full results alone."""
    request, experiments, parts = loaded.request, experiments_of(loaded), []
    if request.datasets:
        parts += ["datasets", *(experiment.name for experiment in experiments)]
    if request.data_name and request.content is None:
        parts += ["data", file_stem(request.data_name)]
    if request.seed is not None:
        parts += ["seed", str(request.seed)]
    if request.models:
        parts += ["models", *experiments[0].asked_for]
    suffix = re.sub(r"[^\w.-]+", "_", "".join(f"-{part}" for part in parts), flags=re.ASCII)
    return shortened(suffix, 100)

"""Run specs, for the command and for Python: load them all, then give each its folder."""

import re
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from dsnn_bench.core.errors import InputError
from dsnn_bench.runner.execution import RunOptions, open_executor
from dsnn_bench.runner.run import run_into
from dsnn_bench.scoring.results import Results
from dsnn_bench.spec.experiment import Experiment, Overrides, load_experiment

StrPath = str | PathLike[str]
DEFAULT_OUT = Path("results")


def run_experiment(
    spec: StrPath,
    out: StrPath | None = None,
    *,
    jobs: int | None = None,
    models: Sequence[str] | None = None,
    seed: int | None = None,
    data: StrPath | None = None,
    fresh: bool = False,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Results:
    """Cross-validate a spec, or a bundled experiment, and write `out/<name>/`.

    The arguments are those of `dsnn-bench run`. Raises `InputError` for a bad spec or table. A
    fit that fails raises nothing: its row of `.summary` has the status `failed`.
    """
    labels = models.split(",") if isinstance(models, str) else models
    overrides = Overrides(labels, seed, None if data is None else Path(data))
    folder = None if out is None else Path(out)
    options = RunOptions(jobs, scheduler, fresh, quiet)
    (results,) = run_specs([str(spec)], overrides, folder, options)
    return results


def run_specs(
    specs: Sequence[str], overrides: Overrides, out: Path | None, options: RunOptions
) -> Iterator[Results]:
    """Every spec is checked before the first one trains."""
    by_folder: dict[Path, Experiment] = {}
    for spec in specs:
        experiment = load_experiment(spec, overrides, check_memory=options.scheduler is None)
        folder = _folder(experiment, out)
        if folder in by_folder:
            other = by_folder[folder].given_as
            raise InputError(
                f"{other} and {spec} would both write {folder}; give one another `name`"
            )
        by_folder[folder] = experiment
    for folder, experiment in by_folder.items():
        with open_executor(options, experiment.name, experiment.fit_count) as executor:
            results = run_into(folder, experiment, executor)
        yield results


def _folder(experiment: Experiment, out: Path | None) -> Path:
    """Unless told where to write, a changed run gets a suffix and leaves the full results alone."""
    overrides, parts = experiment.overrides, []
    if out is None:
        if overrides.data:
            parts.append(f"data-{overrides.data.name.partition('.')[0]}")
        if overrides.seed is not None:
            parts.append(f"seed-{overrides.seed}")
        if overrides.models:
            parts.append("-".join(["models", *(grid.label for grid in experiment.grids)]))
    suffix = re.sub(r"[^\w.-]+", "_", "".join(f"-{part}" for part in parts), flags=re.ASCII)
    return (out or DEFAULT_OUT) / f"{experiment.spec.name}{suffix[:100]}"

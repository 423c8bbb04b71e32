"""Run experiments into their folders."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from dsnn_bench.core.errors import InputError
from dsnn_bench.parallel.pools import LocalPool
from dsnn_bench.report.folder import publish
from dsnn_bench.runner.assembly import Assembly
from dsnn_bench.runner.cache import claim_folder
from dsnn_bench.runner.execution import Execution, open_pool
from dsnn_bench.runner.figures import Figures
from dsnn_bench.runner.plan import plan_fits
from dsnn_bench.scoring.results import Results
from dsnn_bench.spec.experiment import Experiment, Overrides, load_experiment

log = logging.getLogger(__name__)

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
    (results,) = run_all([str(spec)], folder, overrides, jobs, scheduler, fresh=fresh, quiet=quiet)
    return results


def run_all(
    specs: Sequence[str],
    out: Path | None,
    overrides: Overrides,
    jobs: int | None,
    scheduler: str | None,
    *,
    fresh: bool,
    quiet: bool,
) -> Iterator[Results]:
    """Every spec is checked before the first one trains."""
    by_folder: dict[Path, Experiment] = {}
    for spec in specs:
        experiment = load_experiment(spec, overrides, check_memory=scheduler is None)
        folder = _folder(experiment, out)
        if folder in by_folder:
            other = by_folder[folder].given_as
            raise InputError(
                f"{other} and {spec} would both write {folder}; give one another `name`"
            )
        by_folder[folder] = experiment
    with open_pool(jobs, scheduler) as pool:
        for folder, experiment in by_folder.items():
            yield _run(experiment, folder, Execution(pool, quiet, fresh), LocalPool(jobs))


def _run(
    experiment: Experiment, folder: Path, execution: Execution, figure_pool: LocalPool
) -> Results:
    with claim_folder(folder) as cache:
        started, fits = time.perf_counter(), plan_fits(experiment)
        outcomes, reused = execution.outcomes(experiment.spec.name, experiment.dataset, fits, cache)
        assembly = Assembly(experiment, fits, outcomes)
        results = assembly.results(folder, reused, time.perf_counter() - started)
        for note in results.run["warnings"]:
            log.warning("%s", note)
        draw = Figures(results, figure_pool, cache.figures, execution.fresh)
        publish(results, {"predictions.npz": assembly.predictions_file()} | results.files(), draw)
    return results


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

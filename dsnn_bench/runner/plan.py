"""The fits of an experiment, and the jobs that they are sent to workers in."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.diagnostics.leaks import LEAKY_IMPUTATIONS
from dsnn_bench.runner.evaluation import Fit, Job
from dsnn_bench.runner.provenance import foreign_code
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.grid import Grid


@dataclass(frozen=True, eq=False)
class GridSearch:
    """One label's grid under one imputation. It becomes a row of the summary."""

    imputation: str
    grid: Grid
    fits: list[list[Fit]]
    """Grid points x splits."""

    @property
    def identity(self) -> dict[str, Any]:
        """What names it in the stored files."""
        return {"imputation": self.imputation, "model": self.grid.label}

    @property
    def leaky(self) -> bool:
        return self.grid.leaky or self.imputation in LEAKY_IMPUTATIONS


@dataclass(frozen=True, eq=False)
class Plan:
    experiment: Experiment
    searches: list[GridSearch]

    @property
    def fits(self) -> list[Fit]:
        """Without repeats."""
        every = (fit for search in self.searches for fits in search.fits for fit in fits)
        return list({fit.key: fit for fit in every}.values())


def plan_fits(experiment: Experiment) -> Plan:
    searches = [
        _plan_search(experiment, imputation, grid)
        for imputation in experiment.spec.imputation
        for grid in experiment.grids
    ]
    return Plan(experiment, searches)


def _plan_search(experiment: Experiment, imputation: str, grid: Grid) -> GridSearch:
    splits = [split for split in experiment.splits if split.inner is None or grid.size > 1]
    common = fingerprint(experiment.dataset, imputation, foreign_code(grid.estimator_path))
    fits = []
    for model in map(grid.estimator, grid.points()):
        point = fingerprint(common, model)
        keys = {split: fingerprint(point, split, split.seed)[:32] for split in splits}
        fits.append([Fit(key, model, imputation, split) for split, key in keys.items()])
    return GridSearch(imputation, grid, fits)


def make_jobs(fits: Iterable[Fit]) -> list[Job]:
    """Fits that share a costly stage make one job.

    Jobs go fold by fold, so that a worker can reuse a fold's imputation, and longest first within
    a fold, so that the run ends on short ones.
    """
    by_fold: dict[object, dict[str, Job]] = defaultdict(lambda: defaultdict(list))
    for fit in fits:
        stage = fit.model.shared_stage()
        job = fit.key if stage is None else fingerprint(stage)
        by_fold[fit.imputation, fit.split][job].append(fit)
    # Of equals the later goes first, as grids usually list their costlier points last.
    return [job for jobs in by_fold.values() for job in sorted(jobs.values(), key=_effort)[::-1]]


def _effort(job: Job) -> float:
    return sum(fit.model.effort for fit in job)

"""List the fits of an experiment, and group them into jobs for the workers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.kinds.catalogue import LINEAR
from dsnn_bench.runner.evaluation import Fit, Job
from dsnn_bench.scoring.designs import final_seed
from dsnn_bench.scoring.ensembles import Part
from dsnn_bench.scoring.splits import Split
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.grid import Grid


@dataclass(frozen=True, eq=False)
class GridSearch:
    """One label's grid under one imputation. It becomes a row of the summary."""

    imputation: str
    grid: Grid
    points: list[dict[str, Any]]
    fits: list[list[Fit]]
    """For each grid point, its fit on each split."""

    @property
    def identity(self) -> dict[str, Any]:
        """The keys that identify this search in the stored files."""
        return {"imputation": self.imputation, "model": self.grid.label}

    @property
    def leaky(self) -> bool:
        return self.grid.leaky or self.imputation in LEAKY_IMPUTATIONS


@dataclass(frozen=True, eq=False)
class Plan:
    """Every fit of an experiment, grouped by imputation and label."""

    experiment: Experiment
    searches: list[GridSearch]

    @property
    def fit_count(self) -> int:
        return sum(len(fits) for search in self.searches for fits in search.fits)

    @property
    def fits(self) -> list[Fit]:
        """The distinct fits. Those that share a key are listed once."""
        every = (fit for search in self.searches for fits in search.fits for fit in fits)
        return list({fit.key: fit for fit in every}.values())


def plan_fits(experiment: Experiment) -> Plan:
    searches = [
        _plan_search(experiment, imputation, grid, grid.points)
        for imputation in experiment.spec.imputation
        for grid in experiment.grids
    ]
    return Plan(experiment, searches)


class Choice(NamedTuple):
    """A grid point and an imputation that were chosen to be trained on all rows."""

    imputation: str
    grid: Grid
    point: dict[str, Any]


def choice_of(experiment: Experiment, part: Part) -> Choice:
    grid = next(grid for grid in experiment.grids if grid.label == part.search.model)
    return Choice(part.search.imputation, grid, grid.points[part.number])


def plan_final_fits(experiment: Experiment, choices: Sequence[Choice]) -> Plan:
    """Plan to train each choice on all rows, just as `fit` would, and to predict any test file."""
    dataset = experiment.dataset
    train = np.arange(len(dataset.y))
    if experiment.test_set:
        dataset = dataset.followed_by(experiment.test_set)
        test = np.arange(len(train), len(dataset.y))
    else:
        test = train[:1]  # Every fit must predict some row, but this prediction is never read.
    final = replace(
        experiment,
        spec=experiment.spec.model_copy(update={"importance": False}),
        dataset=dataset,
        splits=[Split(train, test, seed=final_seed(experiment.spec.cv))],
    )
    searches = [
        _plan_search(final, imputation, grid, [point], grid.size)
        for imputation, grid, point in choices
    ]
    return Plan(final, searches)


def _plan_search(
    experiment: Experiment,
    imputation: str,
    grid: Grid,
    points: list[dict[str, Any]],
    best_of: int | None = None,
) -> GridSearch:
    """Plan the fits of these grid points. A fit's key hashes whatever its outcome depends on."""
    dataset, importance = experiment.dataset, experiment.spec.importance
    common = fingerprint(dataset, dataset.outcomes, imputation, grid.code)
    shuffling = (dataset.task, dataset.is_split_by_row)

    def fits_of(point: dict[str, Any]) -> Iterator[Fit]:
        model, columns = experiment.estimator(grid, point), experiment.columns_of(point)
        settings = fingerprint(common, model, columns)
        if best_of and grid.kind is LINEAR:  # The equation depends on two more things.
            settings = fingerprint(settings, dataset.task, best_of > 1)
        for split in experiment.splits_for(grid):
            measures = importance and split.inner is None
            key = fingerprint(settings, split, split.seed, shuffling if measures else None)[:32]
            yield Fit(key, model, columns, imputation, split, measures, grid.code, best_of)

    return GridSearch(imputation, grid, points, [list(fits_of(point)) for point in points])


def make_jobs(fits: Iterable[Fit]) -> list[Job]:
    """Group fits into jobs. Fits that share a costly stage go in the same job.

    Jobs go fold by fold, so that a worker can reuse a fold's imputation, and longest first within
    a fold, so that the run ends on short ones.
    """
    by_fold: dict[object, dict[str, Job]] = defaultdict(lambda: defaultdict(list))
    for fit in fits:
        stage = fit.model.shared_stage()
        job = fit.key if stage is None else fingerprint(stage, fit.columns)
        by_fold[fit.imputation, fit.split][job].append(fit)
    # On a tie the later job goes first, as grids usually list their costlier points last.
    return [job for jobs in by_fold.values() for job in sorted(jobs.values(), key=_effort)[::-1]]


def _effort(job: Job) -> float:
    return sum(fit.model.effort for fit in job)

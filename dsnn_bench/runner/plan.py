"""List the fits of an experiment, and group them into jobs for the workers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.seeds import derive_seed
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS
from dsnn_bench.kinds.catalogue import LINEAR
from dsnn_bench.runner.evaluation import Fit, Job
from dsnn_bench.scoring.choices import GridPoint
from dsnn_bench.scoring.out_of_fold import Split
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.grid import Grid
from dsnn_bench.table.dataset import Dataset


@dataclass(frozen=True, eq=False)
class LabelFits:
    """One label's grid under one imputation. It becomes a row of the summary."""

    imputation: str
    grid: Grid
    points: list[dict[str, Any]]
    fits: list[list[Fit]]
    """For each grid point, its fit on each split."""

    @property
    def identity(self) -> dict[str, Any]:
        """The keys that identify this label in the stored files."""
        return {"imputation": self.imputation, "model": self.grid.label}

    @property
    def all_fits(self) -> list[Fit]:
        return [fit for point_fits in self.fits for fit in point_fits]

    @property
    def leaky(self) -> bool:
        return self.grid.leaky or self.imputation in LEAKY_IMPUTATIONS


@dataclass(frozen=True, eq=False)
class Plan:
    """Every fit of an experiment, grouped by imputation and label."""

    experiment: Experiment
    labels: list[LabelFits]
    test_set: Dataset | None = None
    """The rows that the fits predict in place of their splits' test rows, if any."""

    @property
    def fits(self) -> list[Fit]:
        """The distinct fits. Those that share a key are listed once."""
        return list({fit.key: fit for label in self.labels for fit in label.all_fits}.values())


def plan_fits(experiment: Experiment) -> Plan:
    labels = [
        _plan_label(experiment, imputation, grid, grid.points, experiment.splits_for(grid))
        for imputation in experiment.spec.imputation
        for grid in experiment.grids
    ]
    return Plan(experiment, labels)


def plan_points(
    experiment: Experiment, grid: Grid, points: list[dict[str, Any]]
) -> list[LabelFits]:
    """Plan some of a grid's points, under each imputation."""
    splits = experiment.splits_for(grid)
    return [
        _plan_label(experiment, one, grid, points, splits) for one in experiment.spec.imputation
    ]


def plan_fit(experiment: Experiment, point: GridPoint, split: Split) -> LabelFits:
    """Plan to train a chosen grid point on one split."""
    grid = experiment.grid_of(point.label.name)
    settings = grid.points[point.number]
    return _plan_label(experiment, point.label.imputation, grid, [settings], [split])


def plan_final_fit(experiment: Experiment, imputation: str, label: str, point: int) -> LabelFits:
    """Plan to train a label's grid point on all rows, for the test file and for `fit` alike."""
    grid = experiment.grid_of(label)
    rows = np.arange(len(experiment.dataset.y))
    # Without a test file the fit must still predict some row, but that prediction is never read.
    split = Split(rows, rows[:1], seed=derive_seed(experiment.spec.cv.seed, "all rows", "model"))
    return _plan_label(experiment, imputation, grid, [grid.points[point]], [split], is_final=True)


def _plan_label(
    experiment: Experiment,
    imputation: str,
    grid: Grid,
    points: list[dict[str, Any]],
    splits: list[Split],
    *,
    is_final: bool = False,
) -> LabelFits:
    """Plan the fits of these grid points. A fit's key hashes whatever its result depends on."""
    dataset = experiment.dataset
    best_of = grid.size if is_final else None
    common = fingerprint(dataset, dataset.outcomes, imputation, grid.code)
    if is_final:  # An equation depends on the positive class, and on whether its point was chosen.
        equation = (dataset.task, grid.size > 1) if grid.kind is LINEAR else None
        common = fingerprint(common, experiment.test_set, equation)
    kept = set() if grid.leaky else set(experiment.interpreted_splits)

    def fits_of(point: dict[str, Any]) -> Iterator[Fit]:
        model, columns = experiment.estimator(grid, point), experiment.columns_of(point)
        uses_measures = model.uses_measures() or imputation == "closest"
        measures = {
            column: function
            for column, function in experiment.measures.items()
            if uses_measures and column in columns
        }
        code = grid.code and grid.code.joined(function.code for function in measures.values())
        settings = fingerprint(common, model, columns, measures)
        for split in splits:
            key = fingerprint(settings, split, split.seed)[:32]
            yield Fit(
                key, model, columns, imputation, split, split in kept, code, best_of, measures
            )

    return LabelFits(imputation, grid, points, [list(fits_of(point)) for point in points])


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

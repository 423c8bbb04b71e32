"""The fits of a run, and the jobs that they are sent to workers in."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.diagnostics.leaks import LEAKY_IMPUTATIONS
from dsnn_bench.models.base import Classifier
from dsnn_bench.runner.provenance import foreign_code
from dsnn_bench.scoring.splits import Split
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.grid import Grid


@dataclass(frozen=True, eq=False)
class Fit:
    key: str
    """A hash of the data, split, settings and seed. Fits with equal keys are run once."""
    imputation: str
    grid: Grid
    index: int
    point: dict[str, Any]
    split: Split

    def estimator(self, features: Any = None) -> Classifier:
        imputation = LEAKY_IMPUTATIONS.get(self.imputation, self.imputation)
        return self.grid.estimator(
            self.point, features=features, imputation=imputation, random_state=self.split.seed
        )


Job = list[Fit]


def plan_fits(experiment: Experiment) -> list[Fit]:
    fits = []
    for imputation in experiment.spec.imputation:
        for grid in experiment.grids:
            splits = [split for split in experiment.splits if split.inner is None or grid.size > 1]
            for index, point in enumerate(grid.points()):
                settings = grid.estimator(point).get_params(deep=False)
                model = fingerprint(grid.kind, settings, foreign_code(grid.estimator_path))
                for split in splits:
                    key = fingerprint(experiment.dataset, imputation, model, split, split.seed)
                    fits.append(Fit(key[:32], imputation, grid, index, point, split))
    return fits


def make_jobs(fits: Iterable[Fit]) -> list[Job]:
    """Fits that share a costly stage make one job.

    Jobs go fold by fold, so that a worker can reuse a fold's imputation, and longest first within
    a fold, so that the run ends on short ones.
    """
    by_fold: dict[object, dict[str, Job]] = defaultdict(lambda: defaultdict(list))
    for fit in {fit.key: fit for fit in fits}.values():
        stage = fit.estimator().shared_stage()
        by_fold[fit.imputation, fit.split][fit.key if stage is None else fingerprint(stage)].append(
            fit
        )
    return [
        job for jobs in by_fold.values() for job in sorted(jobs.values(), key=_effort, reverse=True)
    ]


def _effort(job: Job) -> tuple[float, int]:
    # Grids usually list their costlier points last.
    return sum(fit.estimator().effort for fit in job), job[0].index

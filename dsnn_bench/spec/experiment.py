"""What a run works from: a request, and the experiment or the study that it gives."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from dsnn_bench.core.errors import SettingError, under
from dsnn_bench.core.levels import find_names
from dsnn_bench.ingest.source import FRAME
from dsnn_bench.kinds.clashes import names_of
from dsnn_bench.kinds.nested_settings import nested_settings
from dsnn_bench.models.base import Learner
from dsnn_bench.parallel.own_functions import OwnFunction
from dsnn_bench.scoring.out_of_fold import Split
from dsnn_bench.spec.axes import point_with
from dsnn_bench.spec.grid import COLUMNS, Grid
from dsnn_bench.spec.labels import Ensemble
from dsnn_bench.spec.sections import Spec
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.task import Task

NEGATIVE_NAMES = {"0", "-1", "false", "no", "negative"}

Draws = Mapping[str, Collection[int]]
"""The numbers of some draws, by the label of their search."""


@dataclass(frozen=True, eq=False)
class Request:
    """What the user asked for: a spec, and the changes to it."""

    spec: str
    """A path, or the name of a bundled experiment."""
    models: Sequence[str] | None = None
    datasets: Sequence[str] | None = None
    seed: int | None = None
    budget: float | None = None
    data: Path | pd.DataFrame | None = None
    runs_here: bool = True
    """Whether the fits will run on this machine. If not, its memory sets no limit."""
    saves_a_model: bool = False
    content: Mapping[str, Any] | None = None
    """The spec itself, if it came from Python. `spec` is then only a name for it."""

    @property
    def data_name(self) -> str | None:
        if self.data is None:
            return None
        return self.data.name if isinstance(self.data, Path) else FRAME


@dataclass(frozen=True, eq=False)
class Experiment:
    """A checked spec of one dataset, with its data loaded and split, and ready to run."""

    request: Request
    files: list[Path]
    """Every file that the experiment was read from, starting with the spec."""
    spec: Spec
    asked_for: list[str]
    """The labels that `--models` names, or every label if that option was not given."""
    grids: list[Grid]
    ensembles: list[Ensemble]
    dataset: Dataset
    splits: list[Split]
    test_set: Dataset | None
    measures: Mapping[str, OwnFunction]
    """The user's own similarity functions, by column. The dataset's features do not hold them."""
    findings: Sequence[str] = ()
    """What the report must say of the data and the design."""
    study_name: str | None = None
    """The study that this experiment came from, when one of its datasets is used alone."""
    seconds_to_load: float = 0.0
    """The time that it took to read and check all this, which a budget must allow for."""

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def task(self) -> Task:
        return self.dataset.task

    @property
    def labels(self) -> list[str]:
        """The labels that will run, in the spec's order, including the members of ensembles."""
        running = {entry.label for entry in self.grids + self.ensembles}
        return [label for label in self.spec.models if label in running]

    @property
    def fit_count(self) -> int:
        fits = sum(grid.size * len(self.splits_for(grid)) for grid in self.grids)
        return fits * len(self.spec.imputation) + self.test_fit_count

    @property
    def test_fit_count(self) -> int:
        """The number of fits expected for the test file.

        A greedy ensemble may need more, which is known only once its weights are chosen.
        """
        return len(self.grids) * len(self.spec.imputation) if self.test_set else 0

    @property
    def interpreted_splits(self) -> list[Split]:
        """The splits on which importances and effects are measured: those of the first repeat."""
        outer = [split for split in self.splits if split.inner is None and split.repeat == 0]
        return outer if self.spec.importance else []

    def grid_of(self, label: str) -> Grid:
        return next(grid for grid in self.grids if grid.label == label)

    def for_scores_only(self) -> Self:
        """Return the experiment without the work that changes no score."""
        spec = self.spec.model_copy(update={"importance": False, "learning_curve": False})
        return replace(self, spec=spec)

    def with_draws(self, draws: Draws) -> Self:
        """Return the experiment with only these draws. A search that has none keeps its first."""
        grids = [
            replace(grid, search=grid.search.only(draws.get(grid.label, ())))
            if grid.search
            else grid
            for grid in self.grids
        ]
        return replace(self, grids=grids)

    def splits_for(self, grid: Grid) -> list[Split]:
        """Return the splits that a grid is fitted on.

        Inner folds serve to choose among grid points, so a grid of one point skips them.
        """
        return [split for split in self.splits if split.inner is None or grid.size > 1]

    def columns_of(self, point: dict[str, Any]) -> tuple[str, ...]:
        """Return the features that a grid point uses, in the dataset's order."""
        features = list(self.dataset.frame)
        with under(COLUMNS):
            found = find_names("feature", point.get(COLUMNS, features), features)
            if len(used := set(found)) < len(found):
                raise SettingError("a column is listed twice")
        return tuple(name for name in features if name in used)

    def estimator(self, grid: Grid, point: dict[str, Any], **common: Any) -> Learner:
        if self.has_first_class_as_positive:  # The libraries constrain the second class's score.
            opposites = {
                keys: {column: -1 * sign for column, sign in signs.items()}
                for keys, signs in nested_settings(point)
                if keys[-1] in names_of("lightgbm", "monotone_constraints") and type(signs) is dict
            }
            point = point_with(point, opposites)
        return grid.estimator(self.task.settings(point), **common)

    @property
    def has_first_class_as_positive(self) -> bool:
        """Whether the user means the first of two classes, and it is not just a rarer `no`."""
        if len(self.task.classes) != 2 or self.task.positive != 0:
            return False
        is_declared = self.spec.dataset.target.positive is not None
        return is_declared or self.task.classes[0].casefold() not in NEGATIVE_NAMES


@dataclass(frozen=True, eq=False)
class Study:
    """A checked spec of several datasets, with an experiment for each one that can run."""

    request: Request
    name: str
    experiments: list[Experiment]
    """The experiments that can run. Each is named after its dataset."""
    errors: dict[str, str]
    """For each dataset that was asked for but cannot run, the reason."""
    designs: dict[str, str]
    """For every dataset of the spec, asked for or not, a hash of what is to be run on it."""

    @property
    def fit_count(self) -> int:
        return sum(experiment.fit_count for experiment in self.experiments)

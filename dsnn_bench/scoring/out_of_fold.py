"""All that a run's fits said. Every score, by any metric, is derived from this."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.scoring.splits import Split
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.predictions import Predictions
from dsnn_bench.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Rows:
    """What scoring needs of a dataset."""

    y: Array
    groups: Ints | None
    lines: Ints
    positions: Ints
    subgroups: dict[str, pd.Categorical] = field(default_factory=dict)
    """By column, each row's level."""


@dataclass(eq=False)
class PointPredictions:
    """Of one grid point. None stands for a fit that failed."""

    parameters: str
    outer: list[Predictions | None]
    """For each fold."""
    inner: list[list[Predictions | None]] = field(default_factory=list)
    """Under nested selection, for each fold's own folds."""
    test: Predictions | None = None
    """On the test file, if this point was the one chosen."""
    artifacts: dict[str, Any] = field(default_factory=dict)
    importance: list[dict[str, list[float]]] = field(default_factory=list)
    """For each fold and metric, how much worse it gets when each column is shuffled."""
    threshold: float | None = None
    """For the model that is trained on all rows, if the run has a threshold."""
    equation: dict[str, Any] | None = None
    """A linear model's terms when it is trained on all rows, if this point was the one chosen."""

    @property
    def gives_probabilities(self) -> bool:
        return all(found and found.are_probabilities for found in self.outer)

    @property
    def failed(self) -> bool:
        return any(None in folds for folds in (self.outer, *self.inner))


@dataclass(frozen=True, eq=False)
class SearchPredictions:
    """Of one label's grid under one imputation. It becomes a row of the summary."""

    imputation: str
    model: str
    kind: str
    axes: list[str]
    """The settings that the grid varies."""
    leaky: bool
    points: list[PointPredictions]

    @property
    def identity(self) -> dict[str, Any]:
        return {"imputation": self.imputation, "model": self.model}

    @property
    def failed(self) -> bool:
        return any(point.failed for point in self.points)

    @property
    def gives_probabilities(self) -> bool:
        return all(point.gives_probabilities for point in self.points)


@dataclass(frozen=True, eq=False)
class RunPredictions:
    task: Task
    rows: Rows
    test_rows: Rows | None
    splits: list[Split]
    """The outer ones, repeat by repeat."""
    inner_tests: list[list[Ints]]
    """For each of them, the test rows of its own folds."""
    searches: list[SearchPredictions]
    threshold: Threshold | None = None
    """The rule by which the predicted classes were decided again, if any."""

    @property
    def repeats(self) -> Ints:
        """Each split's repeat."""
        return np.array([split.repeat for split in self.splits])

    @property
    def repeat_count(self) -> int:
        return self.splits[-1].repeat + 1

    @property
    def fold_count(self) -> int:
        """In one repeat."""
        return len(self.splits) // self.repeat_count

    @property
    def test_share(self) -> float:
        """Test rows over training rows."""
        return sum(len(s.test) for s in self.splits) / sum(len(s.train) for s in self.splits)

"""A run's splits, and the predictions of its fits on them. Every score is derived from these."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.scoring.selection import choose_for_each_fold
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions, pooled
from dsnn_bench.tasks.task import Task

TRAINING_ROWS = "training_rows"
LabelKey = tuple[str, str]
"""An imputation and a label."""


@dataclass(frozen=True, eq=False)
class Split:
    """The training rows and test rows of one fold, as indices.

    A row may be on neither side. Within one repeat, no row is tested twice.
    """

    train: Ints
    test: Ints
    repeat: int = 0
    fold: int = 0
    inner: int | None = None
    """Under nested selection, the number of this inner fold. It is None for an outer split."""
    seed: int = 0

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.train, self.test)


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """The parts of a dataset that scoring needs, which do not include its features."""

    outcomes: Outcomes
    lines: Ints
    """Each row's line in its file."""
    positions: Ints
    """Each row's position in the data, from 0."""
    subgroups: dict[str, pd.Categorical] = field(default_factory=dict)
    """Each row's level in every subgroup column, by the column's name."""


@dataclass(eq=False)
class PointPredictions:
    """The predictions of one grid point. None stands for a fit that failed."""

    parameters: str
    """The point's settings, as JSON."""
    outer: list[Predictions | None]
    """The predictions of each fold's test rows."""
    inner: list[list[Predictions | None]] = field(default_factory=list)
    """Under nested selection, the predictions of each fold's inner folds."""
    test: Predictions | None = None
    """The predictions of the test file, if this point was chosen to be trained on all rows."""
    artifacts: dict[str, Any] = field(default_factory=dict)
    threshold: float | None = None
    """The threshold of the model that is trained on all rows, if the run has a threshold."""
    equation: dict[str, Any] | None = None
    """A linear model's terms when it is trained on all rows, if this point was the one chosen."""

    @property
    def decided_test(self) -> Predictions | None:
        """The predictions of the test file, with their classes decided at `threshold`."""
        if self.test is None or self.threshold is None:
            return self.test
        return self.test.at_threshold(self.threshold)

    @property
    def gives_probabilities(self) -> bool:
        return all(fold and fold.are_probabilities for fold in self.outer)

    @property
    def failed(self) -> bool:
        return any(None in folds for folds in (self.outer, *self.inner))

    def decided(self, rule: Threshold | None, repeats: Ints) -> Self:
        """Return a copy whose classes are decided by a threshold. `repeats` has each fold's repeat.

        A fold's threshold is chosen on its inner folds if it has any, and otherwise on the other
        folds. A point that failed, or that has no probabilities, is returned unchanged.
        """
        if rule is None or self.failed or not self.gives_probabilities:
            return self
        outer: list[Any] = self.outer
        inner: list[Any] = self.inner
        if inner:
            thresholds = [rule.choose(pooled(inner_folds)) for inner_folds in inner]
            inner = [
                [predictions.at_threshold(threshold) for predictions in inner_folds]
                for inner_folds, threshold in zip(inner, thresholds, strict=True)
            ]
        else:
            thresholds = choose_for_each_fold(
                lambda folds: rule.choose(pooled([outer[fold] for fold in folds])), repeats
            )
        decided = [fold.at_threshold(at) for fold, at in zip(outer, thresholds, strict=True)]
        return replace(
            self, outer=decided, inner=inner, threshold=rule.choose_on_all(outer, repeats)
        )


@dataclass(frozen=True, eq=False)
class LabelPredictions:
    """The predictions of one label's grid under one imputation, behind one row of the summary."""

    imputation: str
    name: str
    kind: str
    axes: list[str]
    """The settings that the grid varies."""
    leaky: bool
    points: list[PointPredictions]

    @property
    def identity(self) -> dict[str, Any]:
        """The columns that identify this label's rows in the stored tables."""
        return {"imputation": self.imputation, "model": self.name}

    @property
    def key(self) -> LabelKey:
        return self.imputation, self.name

    @property
    def is_ensemble(self) -> bool:
        return self.kind == ENSEMBLE.name

    @property
    def failed(self) -> bool:
        return any(point.failed for point in self.points)

    @property
    def gives_probabilities(self) -> bool:
        return all(point.gives_probabilities for point in self.points)


@dataclass(eq=False)
class Interpretation:
    """What a label learned, under the choices that the run made for it. All is JSON."""

    importance: list[dict[str, list[float]]] = field(default_factory=list)
    """For each fold and metric, how much worse the score gets when each column is shuffled."""
    correlated: list[tuple[str, str, float]] = field(default_factory=list)
    """The pairs of columns that share their importance, each with its correlation."""
    effects: list[dict[str, Any]] = field(default_factory=list)
    """The label's rows of `effects.csv`."""


@dataclass(frozen=True, eq=False)
class RunPredictions:
    """The predictions of every label in a run, with the rows and splits that they refer to."""

    task: Task
    rows: ScoredRows
    test_rows: ScoredRows | None
    splits: list[Split]
    """The outer splits, ordered by repeat."""
    inner_tests: list[list[Ints]]
    """For each outer split, the test rows of its inner folds."""
    labels: list[LabelPredictions]
    threshold: Threshold | None = None
    """The rule by which the predicted classes were decided again, if any."""
    interpretations: dict[LabelKey, Interpretation] = field(default_factory=dict)
    learning_curves: dict[LabelKey, list[PointPredictions]] = field(default_factory=dict)
    """A label's predictions after training on ever more rows. `TRAINING_ROWS` is each point's only
    parameter."""

    def decided(self, rule: Threshold | None) -> Self:
        """Return the run with every predicted class decided by a threshold, if one is given.

        Only the probabilities are read, so a run can be given one threshold after another.
        """
        labels = [
            replace(label, points=[point.decided(rule, self.repeats) for point in label.points])
            for label in self.labels
        ]
        return replace(self, labels=labels, threshold=rule)

    @property
    def repeats(self) -> Ints:
        """Each split's repeat."""
        return np.array([split.repeat for split in self.splits])

    @property
    def repeat_count(self) -> int:
        return self.splits[-1].repeat + 1

    @property
    def fold_count(self) -> int:
        """The number of folds in one repeat."""
        return len(self.splits) // self.repeat_count

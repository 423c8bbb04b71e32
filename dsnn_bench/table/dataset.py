"""A typed table with its target, ready to be split."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.table.features import Feature, Fuzzy, Numeric
from dsnn_bench.table.profile import Extent, Profile, Timeline
from dsnn_bench.table.schema import Schema
from dsnn_bench.table.table import Table
from dsnn_bench.tasks.task import Task

NEVER_TESTED = -1
"""The fold of a row that only trains."""


@dataclass(frozen=True)
class Conventions:
    """How a training file was written. It settles what further rows leave open."""

    decimal_commas: bool = False
    marks: dict[str, dict[str, str]] = field(default_factory=dict)
    """By column: for a point or a comma that its numbers held, the decimal mark they had."""
    levels_like_missing: dict[str, list[str]] = field(default_factory=dict)
    """By column: the missing markers that the file declared to be levels, as ARFF can."""
    units: dict[str, str] = field(default_factory=dict)
    """By column of numbers: the sign or the unit that they were written with, if any."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    frame: pd.DataFrame
    features: dict[str, Feature]
    ignored: tuple[str, ...]
    y: Array
    """Indices among the task's classes, or the numbers to predict."""
    task: Task
    cuts: tuple[float, ...] = ()
    """Where a column of numbers was cut into classes."""
    groups: Ints | None = None
    written_groups: pd.Categorical | None = None
    """As the file names them. `groups` may join several of these, where they share duplicates."""
    times: Ints | None = None
    timeline: Timeline | None = None
    folds: Ints | None = None
    subgroups: dict[str, pd.Categorical] = field(default_factory=dict)
    """By column, each row's level. They serve the report alone."""
    lines: Ints
    positions: Ints
    """Each row's index among the file's, of which those with no target were left out."""
    sha256: str
    conventions: Conventions
    settled: Schema | None = None
    """For rows of a test file, the training file's schema."""

    def schema(self) -> Schema:
        return self.settled or self._learned_schema

    @cached_property
    def _learned_schema(self) -> Schema:
        return Schema.learn(self.frame, self.features)

    def table(self) -> Table:
        """All rows, typed. For checks and diagnostics: a model learns its own from its fold."""
        return self.schema().encode(self.frame, order="F")  # checks go column by column

    @cached_property
    def fingerprint(self) -> str:
        """Of the content, however the file was saved."""
        return fingerprint(self.table(), self.y)

    @cached_property
    def strata(self) -> Ints:
        """The classes, or a number's quintiles, for the checks that are defined on classes."""
        return self.task.strata(self.y)

    @property
    def is_split_by_row(self) -> bool:
        """Whether rows go to folds at random, so that a test fold is like the whole dataset."""
        return self.groups is None and self.times is None and self.folds is None

    def profile(self) -> Profile:
        extents = {
            name: extent
            for name, feature in self.features.items()
            if isinstance(feature, Numeric | Fuzzy)
            and (extent := Extent.of(self.frame[name].to_numpy()))
        }
        return Profile(self.frame.isna().mean().to_dict(), extents, self.timeline)

    def groups_of(self, rows: Ints) -> Ints | None:
        return None if self.groups is None else self.groups[rows]

    def followed_by(self, other: Self) -> Self:
        """The cells and targets of both, so that one split can train on these and test on those."""
        frame = pd.concat([self.frame, other.frame], ignore_index=True)
        y = np.concatenate([self.y, other.y])
        return replace(self, frame=frame, y=y, settled=self.schema())

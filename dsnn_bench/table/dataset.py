"""A typed table with its target, ready to be split."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints, known
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.table.features import Feature, Fuzzy, Numeric
from dsnn_bench.table.schema import Schema
from dsnn_bench.table.table import Table
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.task import Task

NEVER_TESTED = -1
"""The fold number of a row that is only ever used for training."""
DECILES = np.arange(1, 10) / 10


@dataclass(frozen=True)
class Extent:
    """The range of a column's numbers, and their typical sizes. A size is an absolute value."""

    least: float
    most: float
    sizes: tuple[float, ...]
    """The 1st, 50th and 99th percentiles of the sizes.

    Zeros are left out, as most units share 0.
    """
    deciles: tuple[float, ...] = ()
    """The values' nine deciles. Model files before format 6 lack them."""

    @classmethod
    def of(cls, values: Floats) -> Self | None:
        """Measure the values that are not missing. Return None if they do not vary."""
        seen = known(values)
        if not len(seen) or seen.min() == seen.max():
            return None
        sizes = np.percentile(np.abs(seen[seen != 0]), [1, 50, 99])
        deciles = np.quantile(seen, DECILES, method="inverted_cdf").tolist()
        return cls(float(seen.min()), float(seen.max()), tuple(sizes.tolist()), tuple(deciles))


@dataclass(frozen=True)
class Timeline:
    """The column that `cv.order` names, and how far the training rows reach in it."""

    column: str
    feature: Feature
    """How the column's cells become numbers: as dates, as numbers, or as ordered levels."""
    last: float
    """The value of the latest training row, as such a number."""


@dataclass(frozen=True)
class EventCodes:
    """What the levels of a column mean, if it says how each row's follow-up ended."""

    event: str
    censored: tuple[str, ...]
    competing: tuple[str, ...]
    """The other events, after which the event can no longer happen."""

    @property
    def levels(self) -> tuple[str, ...]:
        return self.event, *self.censored, *self.competing


@dataclass(frozen=True)
class Profile:
    """A summary of the training rows, which a model file keeps."""

    missing_shares: dict[str, float]
    """The share of missing cells in each feature."""
    extents: dict[str, Extent]
    """The extent of each numeric or fuzzy feature whose values vary."""
    timeline: Timeline | None


@dataclass(frozen=True)
class Conventions:
    """How a training file was written. This settles what would be ambiguous in new rows."""

    decimal_commas: bool = False
    marks: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each column, maps a point or a comma seen in its numbers to the decimal mark they had."""
    levels_like_missing: dict[str, list[str]] = field(default_factory=dict)
    """For each column, the missing markers that the file declared as levels, as ARFF can."""
    units: dict[str, str] = field(default_factory=dict)
    """For each numeric column, the sign or unit that its numbers were written with, if any."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """The rows of a file that have a target, with their feature types and what splits them."""

    frame: pd.DataFrame
    features: dict[str, Feature]
    ignored: tuple[str, ...]
    outcomes: Outcomes
    task: Task
    cuts: tuple[float, ...] = ()
    """The values at which a numeric target was cut into classes, if it was."""
    event_codes: EventCodes | None = None
    written_groups: pd.Categorical | None = None
    """The groups as the file names them. The outcomes may join those that share duplicate rows."""
    timeline: Timeline | None = None
    folds: Ints | None = None
    subgroups: dict[str, pd.Categorical] = field(default_factory=dict)
    """For each subgroup column, the level of each row. Only the report uses these."""
    lines: Ints
    positions: Ints
    """Each row's index among the file's rows, which include those left out for having no target."""
    rows_left_out: int
    sha256: str
    conventions: Conventions
    settled: Schema | None = None
    """For rows of a test file, the training file's schema."""

    @property
    def y(self) -> Array:
        return self.outcomes.y

    def schema(self) -> Schema:
        return self.settled or self._learned_schema

    @cached_property
    def _learned_schema(self) -> Schema:
        return Schema.learn(self.frame, self.features)

    def table(self) -> Table:
        """Encode all rows as a typed table.

        This is for checks and diagnostics only. A model learns its own encoding from its fold.
        """
        return self.schema().encode(self.frame, order="F")  # The checks go column by column.

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the typed cells and the target, whatever format the file was saved in."""
        return fingerprint(self.table(), self.y)

    @cached_property
    def strata(self) -> Ints:
        """Each row's class, or its quintile of a numeric target, for checks that need classes."""
        return self.task.strata(self.y)

    def profile(self) -> Profile:
        """Summarise these rows, so that new rows can be compared with them."""
        extents = {}
        for name, feature in self.features.items():
            if isinstance(feature, Numeric | Fuzzy):
                extent = Extent.of(self.frame[name].to_numpy())
                if extent is not None:
                    extents[name] = extent
        return Profile(self.frame.isna().mean().to_dict(), extents, self.timeline)

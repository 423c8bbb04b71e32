"""What rows have beside their features."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from dsnn_bench.core.arrays import Array, Bools, Floats, Ints
from dsnn_bench.core.row_weights import effective_count, relative
from dsnn_bench.tasks.censoring import censoring_weights


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The target of some rows, with their other roles. A role has a value for every row, or none.

    The roles travel together, so a new one needs only a field here to be sliced with its rows,
    hashed into each fit's key, stored with the predictions and shown to the metrics.
    """

    y: Array
    """The target: indices among the task's classes, or the numbers to predict."""
    groups: Ints | None = None
    """Rows of one group are never on both sides of a split."""
    times: Ints | None = None
    """Each row's place in time. Equal times have equal places."""
    sample_weight: Floats | None = None
    """How many rows of the population each row stands for."""
    follow_up: Floats | None = None
    """For a time to an event, how long each row was followed, up to the horizon."""
    is_censored: Bools | None = None
    """Whether a row was lost before the horizon. Its `y` is then only a filler."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def roles(self) -> dict[str, Array]:
        """The roles that these rows have, by name."""
        roles = {role.name: getattr(self, role.name) for role in fields(self)}
        return {name: values for name, values in roles.items() if values is not None}

    @cached_property
    def weights(self) -> Floats | None:
        """How much each row counts, in training and in every score. None if all count alike.

        Censoring is estimated from these rows alone, so training learns nothing from a test fold.
        """
        if self.follow_up is None or self.is_censored is None:
            return self.sample_weight
        of_rows = np.ones(len(self)) if self.sample_weight is None else self.sample_weight
        return of_rows * censoring_weights(self.follow_up, self.is_censored, of_rows)

    @property
    def relative_weights(self) -> Floats:
        """The weights with a mean of 1. They are all 1 if the rows count alike."""
        return relative(self.weights, len(self))

    @property
    def is_counted(self) -> Bools:
        """Whether each row has a weight over 0."""
        return self.relative_weights > 0

    @property
    def counted_y(self) -> Array:
        return self.y[self.is_counted]

    def for_training(self) -> dict[str, Array]:
        """Return the roles as arguments of `fit`.

        The rows that count get a mean weight of 1, so that a penalty means the same in any unit.
        """
        roles = {"y": self.y, "groups": self.groups, "times": self.times}
        if self.weights is not None:
            roles["sample_weight"] = self.relative_weights * self.is_counted.mean()
        return {name: values for name, values in roles.items() if values is not None}

    def details(self) -> dict[str, Any]:
        """Describe any weights and censoring as JSON values."""
        details: dict[str, Any] = {}
        if self.weights is not None:
            details["effective_rows"] = effective_count(self.weights)
        if self.is_censored is not None:
            details["censored_rows"] = int(self.is_censored.sum())
        return details

    @property
    def group_count(self) -> int | None:
        return None if self.groups is None else len(np.unique(self.groups))

    def take(self, rows: Array) -> Self:
        """Return the outcomes of the rows that an array of indices or a mask selects."""
        return type(self)(**{name: values[rows] for name, values in self.roles.items()})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join the outcomes of several sets of rows, which must have the same roles."""
        names = parts[0].roles
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})

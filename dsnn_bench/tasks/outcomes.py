"""What rows have beside their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Array, Ints


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The target of some rows, with their other roles. A role has a value for every row, or none.

    The roles travel together, so a new one needs only a field here to be sliced with its rows,
    hashed into each fit's key, stored with the predictions and shown to the metrics. An estimator
    gets each role that its `fit` has a parameter for, so the fields are named as those are.
    """

    y: Array
    """The target: indices among the task's classes, or the numbers to predict."""
    groups: Ints | None = None
    """Rows of one group are never on both sides of a split."""
    times: Ints | None = None
    """Each row's place in time. Equal times have equal places."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def roles(self) -> dict[str, Array]:
        """The roles that these rows have, by name."""
        return {name: values for name, values in vars(self).items() if values is not None}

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

"""The typed table that every estimator works on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.table.features import Feature, Numeric


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers as they are, levels as their codes, and NaN for a missing cell."""

    names: tuple[str, ...]
    features: tuple[Feature, ...]
    values: Floats
    groups: Ints | None = None
    """Of training rows: equal for those of one subject, which validation must keep together."""
    times: Array | None = None
    """Of training rows, for a model that validates on the latest of them."""

    @classmethod
    def of_numbers(cls, values: Floats) -> Self:
        names = tuple(f"x{index}" for index in range(values.shape[1]))
        return cls(names, (Numeric(),) * len(names), values.astype(float))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.names, self.features, self.values, self.groups)

    def take(self, rows: Array | slice) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        times = None if self.times is None else self.times[rows]
        return replace(self, values=self.values[rows], groups=groups, times=times)

    def select(self, names: tuple[str, ...]) -> Self:
        """These columns alone."""
        if names == self.names:
            return self
        indices = list(map(self.names.index, names))
        features = tuple(self.features[index] for index in indices)
        return replace(self, names=names, features=features, values=self.values[:, indices])

    def columns(self) -> Iterator[tuple[Feature, Floats]]:
        return zip(self.features, self.values.T, strict=True)

    def frame(self) -> pd.DataFrame:
        """With levels in place of their codes."""
        columns = (feature.decode(values) for feature, values in self.columns())
        return pd.DataFrame(dict(zip(self.names, columns, strict=True)))


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]

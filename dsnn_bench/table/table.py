"""The typed table that every estimator works on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.table.features import Compound, Feature, FreeText, Numeric


@dataclass(frozen=True)
class Part:
    """Says which date or text a column was derived from, and its share of that one's weight."""

    source: str
    share: float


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
    texts: Mapping[float, str] | None = None
    """The text that each code in a text column stands for."""
    parts: Mapping[str, Part] | None = None
    """By name, the columns that were derived from a date or a text."""

    @classmethod
    def of_numbers(cls, values: Floats) -> Self:
        names = tuple(f"x{index}" for index in range(values.shape[1]))
        return cls(names, (Numeric(),) * len(names), values.astype(float))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def fingerprint(self) -> str:
        # `verify` compares this hash with the one in a stored run. Earlier releases did not hash
        # `parts`, so a table that has none must leave it out, or its data would seem to differ.
        content = (self.names, self.features, self.values, self.groups)
        return fingerprint(*content, self.parts) if self.parts else fingerprint(*content)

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

    @property
    def has_compounds(self) -> bool:
        return any(isinstance(feature, Compound) for feature in self.features)

    def part(self, name: str) -> Part:
        """A plain column is the only part of itself."""
        return (self.parts or {}).get(name) or Part(name, 1.0)

    def sources(self) -> tuple[Ints, tuple[str, ...]]:
        """For each column, the index of the user's column that it comes from; and their names."""
        sources = np.array([self.part(name).source for name in self.names], dtype=object)
        indices, names = pd.factorize(sources)
        return indices, tuple(names)

    def by_source(self, amounts: Floats) -> Floats:
        """Add up the amounts of each date's or text's parts. The last axis is the columns."""
        indices, names = self.sources()
        totals = np.zeros((len(names), *amounts.shape[:-1]))
        np.add.at(totals, indices, amounts.T)
        return totals.T

    def texts_of(self, codes: Floats) -> list[str]:
        """A missing cell is the empty text."""
        texts = self.texts or {}
        return [texts.get(code, "") for code in codes.tolist()]

    def cells(self, column: int) -> Array | pd.Categorical:
        """One column in its own terms: levels, dates or texts in place of their codes."""
        feature, values = self.features[column], self.values[:, column]
        if isinstance(feature, FreeText):
            return np.array(self.texts_of(values), dtype=object)
        return feature.decode(values)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: self.cells(at) for at, name in enumerate(self.names)})


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]

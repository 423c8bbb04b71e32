"""The typed table that every estimator works on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints, is_rounding_apart
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.row_weights import relative
from dsnn_bench.table.features import Compound, Feature, FreeText, Numeric


@dataclass(frozen=True)
class Part:
    """The date or text column that a column was derived from, and its share of that weight."""

    source: str
    share: float


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns as floats: numbers as they are, levels as codes, and NaN if missing."""

    ROLES: ClassVar = ("groups", "times", "sample_weight")
    """The fields that hold a value for each training row, or None."""

    names: tuple[str, ...]
    features: tuple[Feature, ...]
    values: Floats
    groups: Ints | None = None
    """The group of each training row. Validation must keep the rows of one group together."""
    times: Array | None = None
    """The time of each training row, for a model that validates on the latest rows."""
    texts: Mapping[float, str] | None = None
    """The text that each code in a text column stands for."""
    parts: Mapping[str, Part] | None = None
    """The origin of each column that was derived from a date or a text, by the column's name."""
    sample_weight: Floats | None = None
    """How much each training row counts. Every weight is over 0."""

    @classmethod
    def of_numbers(cls, values: Floats) -> Self:
        names = tuple(f"x{index}" for index in range(values.shape[1]))
        return cls(names, (Numeric(),) * len(names), values.astype(float))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def roles(self) -> dict[str, Array]:
        """The roles that these rows have, by name."""
        return {name: values for name in self.ROLES if (values := getattr(self, name)) is not None}

    @property
    def relative_weights(self) -> Floats:
        """The rows' weights with a mean of 1. They are all 1 if the rows have none."""
        return relative(self.sample_weight, len(self))

    @cached_property
    def fingerprint(self) -> str:
        # `verify` compares this hash with the one in a stored run. Earlier releases hashed neither
        # parts nor other roles, so empty ones are left out, or the data would seem to differ.
        other_roles = {name: values for name, values in self.roles.items() if name != "groups"}
        extras = filter(None, (self.parts, other_roles))
        return fingerprint(self.names, self.features, self.values, self.groups, *extras)

    def take(self, rows: Array | slice) -> Self:
        roles: dict[str, Any] = {name: values[rows] for name, values in self.roles.items()}
        return replace(self, values=self.values[rows], **roles)

    def select(self, names: tuple[str, ...]) -> Self:
        """Return a table of only these columns, in this order."""
        if names == self.names:
            return self
        indices = list(map(self.names.index, names))
        features = tuple(self.features[index] for index in indices)
        return replace(self, names=names, features=features, values=self.values[:, indices])

    def columns(self) -> Iterator[tuple[Feature, Floats]]:
        return zip(self.features, self.values.T, strict=True)

    def constant_columns(self) -> dict[int, float]:
        """Return the value of each column that varies at most by rounding errors, by its index."""
        lowest, highest = np.fmin.reduce(self.values), np.fmax.reduce(self.values)
        constant = np.flatnonzero(is_rounding_apart(lowest, highest))
        return dict(zip(constant.tolist(), lowest[constant].tolist(), strict=True))

    @property
    def has_compounds(self) -> bool:
        return any(isinstance(feature, Compound) for feature in self.features)

    def part(self, name: str) -> Part:
        """Return a column's origin. One that was not derived is its own source, with share 1."""
        return (self.parts or {}).get(name) or Part(name, 1.0)

    def sources(self) -> tuple[Ints, tuple[str, ...]]:
        """Return each column's index among the user's original columns, and their names."""
        sources = np.array([self.part(name).source for name in self.names], dtype=object)
        indices, names = pd.factorize(sources)
        return indices, tuple(names)

    def by_source(self, amounts: Floats) -> Floats:
        """Add up amounts over the parts of each date or text. The last axis is the columns."""
        indices, names = self.sources()
        totals = np.zeros((len(names), *amounts.shape[:-1]))
        np.add.at(totals, indices, amounts.T)
        return totals.T

    def texts_of(self, codes: Floats) -> list[str]:
        """Return the text for each code. A missing cell gives the empty text."""
        texts = self.texts or {}
        return [texts.get(code, "") for code in codes.tolist()]

    def cells(self, column: int) -> Array | pd.Categorical:
        """Return one column with levels, dates or texts in place of their codes."""
        feature, values = self.features[column], self.values[:, column]
        if isinstance(feature, FreeText):
            return np.array(self.texts_of(values), dtype=object)
        return feature.decode(values)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: self.cells(index) for index, name in enumerate(self.names)})

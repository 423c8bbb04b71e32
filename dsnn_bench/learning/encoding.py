"""Turn a typed table into numbers, for the models that need them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Bools, Floats, Ints, one_hot
from dsnn_bench.table.features import Discrete, Feature
from dsnn_bench.table.table import Table

NumericEncoding = Literal["onehot", "codes", "ranks"]
Encoding = Literal["onehot", "codes", "ranks", "native"]
Scale = Literal["standard", "range", "none"]


@dataclass(frozen=True, eq=False)
class Encoder:
    """Scales numbers and codes by the training rows. One-hot columns stay 0 or 1."""

    encode: Encoding
    sources: Ints
    empty: Bools
    means: Floats
    origins: Floats
    units: Floats

    @classmethod
    def fit(cls, table: Table, encode: Encoding, scale: Scale) -> Self:
        parts = [_expand(feature, values, encode) for feature, values in table.columns()]
        sources = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        scaled = np.array([_is_scaled(feature, encode) for feature in table.features])[sources]
        matrix = np.hstack(parts)
        empty = np.isnan(matrix).sum(axis=0) == len(matrix)
        matrix[:, empty] = 0
        means = np.nanmean(matrix, axis=0)
        origins, units = np.zeros_like(means), np.ones_like(means)
        if scale != "none":
            numbers = matrix[:, scaled]
            lowest, highest = np.nanmin(numbers, axis=0), np.nanmax(numbers, axis=0)
            standard = scale == "standard"
            origins[scaled] = means[scaled] if standard else lowest
            spread = np.nanstd(numbers, axis=0) if standard else highest - lowest
            units[scaled] = np.where(highest > lowest, spread, 1)
        return cls(encode, sources, empty, (means - origins) / units, origins, units)

    def matrix(self, table: Table) -> Floats:
        """A missing cell stays NaN."""
        parts = [_expand(feature, values, self.encode) for feature, values in table.columns()]
        matrix = np.hstack(parts)
        matrix -= self.origins
        matrix /= self.units
        return matrix

    def complete_matrix(self, table: Table) -> Floats:
        """A missing cell takes the training mean of its coordinates."""
        matrix = self.matrix(table)
        np.copyto(matrix, self.means, where=np.isnan(matrix))
        return matrix

    def frame(self, table: Table) -> pd.DataFrame:
        """For `native`: levels as categoricals, and NaN for missing or unseen cells."""
        columns = {}
        for index, (source, values) in enumerate(
            zip(self.sources, self.matrix(table).T, strict=True)
        ):
            name, feature = table.names[source], table.features[source]
            if isinstance(feature, Discrete) and feature.levels:
                values = feature.categorical(values)
            columns[f"{name} ({index})" if name in columns else name] = values
        return pd.DataFrame(columns)


def _is_one_hot(feature: Feature, encode: Encoding) -> bool:
    return encode == "onehot" or (encode == "ranks" and not feature.ordered)


def _is_scaled(feature: Feature, encode: Encoding) -> bool:
    return not isinstance(feature, Discrete) or not (
        encode == "native" or _is_one_hot(feature, encode)
    )


def _expand(feature: Feature, values: Floats, encode: Encoding) -> Floats:
    if isinstance(feature, Discrete) and feature.levels and _is_one_hot(feature, encode):
        return np.where(np.isnan(values)[:, None], np.nan, one_hot(values, len(feature.levels)))
    return feature.coordinates(values)

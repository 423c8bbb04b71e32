"""Turn a typed table into numbers, for the models that need them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Bools, Floats, Ints, is_rounding_apart, one_hot
from dsnn_bench.table.features import Compound, Discrete, Feature
from dsnn_bench.table.table import Table

NumericEncoding = Literal["onehot", "codes", "ranks"]
Encoding = Literal["onehot", "codes", "ranks", "native"]
Scale = Literal["standard", "range", "none"]

_PARTS_OF_A_COMPOUND = 20


@dataclass(frozen=True, eq=False)
class Encoder:
    """Encodes a table, and scales numbers and codes as fitted on the training rows.

    One-hot columns stay 0 or 1.
    """

    encode: Encoding
    sources: Ints
    """For each encoded column, the index of the table column that it comes from."""
    empty: Bools
    """For each encoded column, whether it was missing in every training row."""
    means: Floats
    origins: Floats
    units: Floats

    @classmethod
    def fit_transform(cls, table: Table, encode: Encoding, scale: Scale) -> tuple[Self, Floats]:
        """Return the fitted encoder and the encoded training rows."""
        matrix, sources = _expand(table, encode)
        scaled = np.array([_is_scaled(feature, encode) for feature in table.features])[sources]
        empty = np.isnan(matrix).sum(axis=0) == len(matrix)
        # Empty columns hold 0 while the statistics are computed, so that every column has a mean.
        matrix[:, empty] = 0
        means = _means(matrix, table.sample_weight)
        origins, units = np.zeros_like(means), np.ones_like(means)
        if scale != "none":
            numbers = matrix[:, scaled]
            lowest, highest = np.nanmin(numbers, axis=0), np.nanmax(numbers, axis=0)
            standard = scale == "standard"
            origins[scaled] = means[scaled] if standard else lowest
            spread = highest - lowest
            if standard:
                spread = np.sqrt(_means(np.square(numbers - means[scaled]), table.sample_weight))
            units[scaled] = np.where(is_rounding_apart(lowest, highest), 1, spread)
        matrix[:, empty] = np.nan
        encoder = cls(encode, sources, empty, (means - origins) / units, origins, units)
        return encoder, encoder._scaled(matrix)

    def matrix(self, table: Table) -> Floats:
        """Return the encoded and scaled rows. A missing cell stays NaN."""
        return self._scaled(_expand(table, self.encode)[0])

    def of_levels(self, table: Table, column: int) -> Floats:
        """Return the encoding of each level of a discrete column, as levels x encoded columns."""
        feature = table.features[column]
        in_column = self.sources == column
        codes = np.arange(len(feature.level_names), dtype=float)
        unscaled = _coordinates(feature, codes, self.encode)
        return (unscaled - self.origins[in_column]) / self.units[in_column]

    def completed(self, matrix: Floats) -> Floats:
        """Replace each NaN with the training mean of its encoded column."""
        return np.where(np.isnan(matrix), self.means, matrix)

    def frame(self, table: Table, matrix: Floats) -> pd.DataFrame:
        """Turn a table's `native` matrix into a DataFrame, with levels as categoricals.

        A level that training never saw becomes NaN.
        """
        columns = {}
        for index, (source, values) in enumerate(zip(self.sources, matrix.T, strict=True)):
            name, feature = table.names[source], table.features[source]
            # A categorical with no levels is of no use to any library.
            column = feature.decode(values) if feature.level_names else values
            columns[f"{name} ({index})" if name in columns else name] = column
        return pd.DataFrame(columns)

    def _scaled(self, matrix: Floats) -> Floats:
        matrix -= self.origins
        matrix /= self.units
        return matrix


def encoded_width(features: Iterable[Feature], encode: Encoding) -> int:
    """Return roughly how many numbers a row becomes, once its dates and texts are expanded."""
    return sum(
        _PARTS_OF_A_COMPOUND
        if isinstance(feature, Compound)
        else _coordinates(feature, np.empty(0), encode).shape[1]
        for feature in features
    )


def _means(matrix: Floats, weights: Floats | None) -> Floats:
    """Return the mean of each column's known cells."""
    if weights is None:
        return np.nanmean(matrix, axis=0)
    return weights @ np.nan_to_num(matrix) / (weights @ ~np.isnan(matrix))


def _is_one_hot(feature: Feature, encode: Encoding) -> bool:
    return encode == "onehot" or (encode == "ranks" and not feature.ordered)


def _is_scaled(feature: Feature, encode: Encoding) -> bool:
    return not isinstance(feature, Discrete) or not (
        encode == "native" or _is_one_hot(feature, encode)
    )


def _expand(table: Table, encode: Encoding) -> tuple[Floats, Ints]:
    """Return the unscaled matrix, and the table column that each of its columns comes from."""
    parts = [_coordinates(feature, values, encode) for feature, values in table.columns()]
    return np.hstack(parts), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])


def _coordinates(feature: Feature, values: Floats, encode: Encoding) -> Floats:
    levels = len(feature.level_names)
    if levels and _is_one_hot(feature, encode):
        return np.where(np.isnan(values)[:, None], np.nan, one_hot(values, levels))
    return feature.coordinates(values)

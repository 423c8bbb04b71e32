"""From a caller's frame or array to a typed table, the same way in training and prediction."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from numbers import Number
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api import types

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.errors import (
    AS_MISSING,
    CellError,
    InputError,
    SettingError,
    listing,
    under,
    unknown,
)
from dsnn_bench.core.levels import TRUTH_VALUES, as_text, loosely, match_all
from dsnn_bench.table.dates import hours_of, seconds_of, without_zone
from dsnn_bench.table.features import (
    Binary,
    Circular,
    Date,
    Discrete,
    Feature,
    FreeText,
    Nominal,
    Numeric,
    Ordinal,
    parse_features,
)
from dsnn_bench.table.table import Table

_MOST_CODES = 12
"""A text column with up to this many distinct whole numbers is taken as nominal codes."""

_FEATURE_OF_OBJECTS = ((bool | np.bool_, Binary()), (Number, Numeric()), (date, Date()))

_HASH_BITS_DROPPED = 12
"""This leaves 52 of a hash's 64 bits, which a float holds exactly."""


@dataclass(frozen=True)
class Schema:
    """The training columns' names and types, with their levels settled."""

    names: tuple[str, ...]
    features: tuple[Feature, ...]

    @classmethod
    def learn(cls, frame: pd.DataFrame, declared: Mapping[str, Any] | None) -> Self:
        """Learn each column's type and levels. One not in `declared` is typed by its values."""
        names = tuple(map(str, frame.columns))
        if len(set(names)) < len(names):
            raise InputError(f"two columns have the same name among: {listing(names)}")
        with under("features"):
            features = parse_features(declared or {})
            by_index = dict(zip(match_all(features, names), features.items(), strict=True))
            if None in by_index:
                raise SettingError(unknown("column", by_index[None][0], names))
        learned = []
        for index, (name, column) in enumerate(frame.items()):
            with _in_column(name):
                feature = by_index[index][1] if index in by_index else _inferred(column)
                if isinstance(feature, Discrete):
                    feature = feature.learn(_distinct_cells(column, feature)[1])
                if isinstance(feature, Date) and column.dtype.kind != "M":
                    _, feature = feature.read(_distinct_cells(column, feature)[1])
            learned.append(feature)
        return cls(names, tuple(learned))

    def encode(self, frame: pd.DataFrame, order: Literal["C", "F"] = "C") -> Table:
        """Encode a frame as a typed table.

        Columns are found by name, so the frame may have them in any order, and may have others.
        """
        values = np.empty((len(frame), len(self.names)), order=order)
        indices = match_all(self.names, [str(name) for name in frame.columns])
        columns = [column for _, column in frame.items()]
        texts: dict[float, str] = {}
        for position, (name, feature) in enumerate(zip(self.names, self.features, strict=True)):
            index = indices[position]
            if index is None:
                raise InputError(f"column {name!r} was used in training but is absent here")
            with _in_column(name):
                if isinstance(feature, FreeText):
                    values[:, position], column_texts = _encode_texts(columns[index], feature)
                    texts |= column_texts
                else:
                    values[:, position] = _encode(columns[index], feature)
        return Table(self.names, self.features, values, texts=texts or None)


@contextmanager
def _in_column(name: str) -> Iterator[None]:
    """Add the column's name to any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"column {name!r}: {error}") from None


def feature_of_dtype(column: pd.Series) -> Feature | None:
    """Return the feature type that a column's own type implies, or None if it implies none.

    The estimators and the readers of typed files both start from this.
    """
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and len(dtype.categories):
        return Ordinal(levels=tuple(dict.fromkeys(map(as_text, dtype.categories))))
    if types.is_bool_dtype(dtype):
        return Binary()
    if isinstance(dtype, pd.CategoricalDtype):
        return Nominal()
    if dtype.kind == "M":
        return Date()
    if dtype.kind in "mc":  # Durations and complex numbers are no feature type.
        return None
    if types.is_numeric_dtype(dtype):
        return Numeric()
    values = column.dropna().unique()
    for python_type, feature in _FEATURE_OF_OBJECTS:
        if len(values) and all(isinstance(value, python_type) for value in values):
            return feature
    return None


def _inferred(column: pd.Series) -> Feature:
    if column.dtype.kind in "mc":
        raise InputError(f"{column.dtype} is not a feature type; turn it into numbers, or drop it")
    return feature_of_dtype(column) or _feature_of_text(column)


def _feature_of_text(column: pd.Series) -> Feature:
    """Type a column of text for an estimator, which unlike `init` may set no column aside."""
    values = column.dropna().unique()
    cells = pd.Series([text for value in values if (text := as_text(value))], dtype=object)
    # A cell with a leading zero, such as 007, is a code and not a number.
    numbers = pd.to_numeric(cells.mask(cells.str.match(r"0[0-9]")), errors="coerce").astype(float)
    known = numbers[np.isfinite(numbers)]
    is_whole = (known % 1 == 0).all()
    if len(known) == len(cells) and not is_whole:
        return Numeric()
    if len(known) <= max(_MOST_CODES, len(cells) / 2):
        return Nominal()
    feature: Feature
    if len(known) == len(cells):
        feature = Numeric()
        doubt = "whole numbers, so it is numeric; if they are codes"
    else:
        stray = cells[~np.isfinite(numbers)].iloc[0]
        feature = Nominal()
        doubt = f"numbers but for {stray!r}, so it is nominal; if it is not"
    message = f"column {column.name!r} is text of {doubt}, give its type in `features`"
    warnings.warn(message, stacklevel=2)
    return feature


def _distinct_cells(column: pd.Series, feature: Feature) -> tuple[Ints, list[str]]:
    """Return each row's index among the distinct cells, and those cells as text.

    The commonest cell comes first. Missing cells are left out, and their rows get the index -1.
    """
    indices, distinct = column.factorize()
    texts = [as_text(cell) for cell in distinct]
    counts = np.bincount(indices + 1, minlength=len(texts) + 1)[1:]
    markers = set(map(loosely, feature.missing))
    kept: dict[str, int] = {}
    renumbered = np.full(len(texts) + 1, -1)
    for index in np.argsort(-counts, kind="stable"):
        if texts[index] and not (markers and loosely(texts[index]) in markers):
            renumbered[index] = kept.setdefault(texts[index], len(kept))
    return renumbered[indices], list(kept)


def _encode_texts(column: pd.Series, feature: FreeText) -> tuple[Floats, dict[float, str]]:
    """Return each row's code, and the text of each code.

    A code is a hash that is short enough to fit a float, so equal texts get equal codes in every
    table.
    """
    indices, cells = _distinct_cells(column, feature)
    codes = (pd.util.hash_array(np.array(cells, dtype=object)) >> _HASH_BITS_DROPPED).astype(float)
    return np.append(codes, np.nan)[indices], dict(zip(codes.tolist(), cells, strict=True))


def _encode(column: pd.Series, feature: Feature) -> Floats:
    if isinstance(feature, Date) and column.dtype.kind == "M" and not feature.missing:
        return seconds_of(without_zone(column, utc=feature.utc))
    if isinstance(feature, Date):
        indices, cells = _distinct_cells(column, feature)
        return np.append(seconds_of(feature.read(cells)[0]), np.nan)[indices]
    if isinstance(feature, Discrete):
        indices, cells = _distinct_cells(column, feature)
        return np.append(feature.codes(cells), np.nan)[indices]
    if types.is_numeric_dtype(column.dtype):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        indices, cells = _distinct_cells(column, feature)
        values = np.array([*(_number(cell, feature) for cell in cells), np.nan])[indices]
    if feature.missing:
        markers = pd.to_numeric(list(feature.missing), errors="coerce")
        values = np.where(np.isin(values, markers), np.nan, values)
    if np.isinf(values).any():
        raise CellError("inf", "is not a finite number; replace it, with NaN if it is missing")
    return values


def _number(cell: str, feature: Feature) -> float:
    if isinstance(feature, Circular) and (hours := hours_of(cell)) is not None:
        return hours * feature.period / 24
    try:
        return float(TRUTH_VALUES.get(cell.casefold(), cell))
    except ValueError:
        raise CellError(cell, "is not a number; correct it", AS_MISSING) from None

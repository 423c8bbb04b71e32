"""Turn the target column into classes."""

from itertools import pairwise

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import SettingError
from dsnn_bench.data.cells import CellReader
from dsnn_bench.data.numbers import NOT_A_NUMBER, is_number
from dsnn_bench.data.readers.raw import RawColumn

_MOST_NUMERIC_CLASSES = 30


def read_classes(reader: CellReader, column: RawColumn, bins: int | None) -> pd.Categorical:
    """Missing where a row has no target."""
    if bins:
        return _quantile_classes(reader, column, bins)
    if looks_continuous(reader, column):
        raise SettingError(
            f"{column.name!r} holds measurements, not classes; cut it into classes with "
            f"`target: {{column: {column.name}, bins: 2}}`"
        )
    classes = _levels(reader, column)
    if len(classes.categories) > max(_MOST_NUMERIC_CLASSES, classes.notna().sum() / 2):
        raise SettingError(
            f"{column.name!r} has {len(classes.categories)} different values in {len(classes)} "
            "rows, too many to be classes; is it the right column?"
        )
    reader.warn_of_lookalikes(column, classes.categories.tolist())
    return classes


def looks_continuous(reader: CellReader, column: RawColumn) -> bool:
    levels = _levels(reader, column).categories.tolist()
    if isinstance(column.declared, tuple) or not all(map(is_number, levels)):
        return False
    has_fractions = not all(level.removeprefix("-").isdecimal() for level in levels)
    sparse = len(column.places) < 20 * len(levels)
    return len(levels) > (10 if has_fractions else _MOST_NUMERIC_CLASSES) and (
        has_fractions or sparse
    )


def _levels(reader: CellReader, column: RawColumn) -> pd.Categorical:
    """Among numbers `NA` is missing, as in any numeric column."""
    levels = reader.levels(column)
    gaps = [level for level in levels.categories if level.casefold() in NOT_A_NUMBER]
    if all(is_number(level) for level in levels.categories if level not in gaps):
        return levels.remove_categories(gaps)
    return levels


def _quantile_classes(reader: CellReader, column: RawColumn, bins: int) -> pd.Categorical:
    values = reader.numbers(column)
    known = values[~np.isnan(values)]
    if not known.size:
        raise SettingError(f"{column.name!r} has no values")
    cuts = np.unique(np.quantile(known, np.arange(1, bins) / bins, method="lower"))
    if len(cuts) < bins - 1 or cuts[-1] == known.max():
        problem = f"{column.name!r} has too many equal values to make {bins} classes"
        raise SettingError(f"{problem}; lower `bins`, or drop it", ("bins",))
    edges = [f"{cut:.15g}" for cut in cuts]
    between = [f"{low} to {high}" for low, high in pairwise(edges)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    return pd.Categorical.from_codes(codes, [f"up to {edges[0]}", *between, f"over {edges[-1]}"])

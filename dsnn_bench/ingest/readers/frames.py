"""Tables that arrive typed. DataFrames, OpenML, Parquet, Stata and SAS all pass through here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable, as_cell, as_cells, check_names
from dsnn_bench.table.features import Discrete
from dsnn_bench.table.schema import feature_of_dtype

_CELLS_EXAMINED = 100
_MIXED = ("mixed", "mixed-integer", "unknown-array")


def from_frame(source: str, frame: pd.DataFrame, expected: Sequence[str] = ()) -> RawTable:
    """Convert a caller's DataFrame to a raw table. The index is kept only if it is `expected`."""
    if wanted := [name for name in frame.index.names if name in expected and name not in frame]:
        frame = frame.reset_index(wanted)
    return typed_table(source, frame)


def typed_table(
    source: str, frame: pd.DataFrame, doubts: Mapping[str, str] | None = None
) -> RawTable:
    """Convert a DataFrame to a raw table, whose line numbers are its rows counted from 1.

    `doubts` holds a note for each column about which the reader had to guess, by its name.
    """
    if frame.empty:
        raise InputError(f"{source}: it holds no rows, or no columns")
    names = [as_cell(name) for name in frame.columns]
    check_names(source, 1, names)
    columns = [
        replace(_column(name, values), doubt=(doubts or {}).get(name, ""))
        for name, (_, values) in zip(names, frame.items(), strict=True)
    ]
    return RawTable(source, columns, np.arange(1, len(frame) + 1))


def _column(name: str, values: pd.Series) -> RawColumn:
    """Keep numbers and dates as they are. Of any other type, write each distinct value as text."""
    if values.dtype.kind in "OV" and types.infer_dtype(values) in _MIXED:
        # Such values cannot be compared as they are: a list has no hash, and True equals 1.
        is_nested = any(map(types.is_list_like, values.dropna()[:_CELLS_EXAMINED]))
        return replace(RawColumn.of(name, as_cells(values.array)), is_nested=is_nested)
    indices, distinct = values.array.factorize(use_na_sentinel=False)
    if distinct.dtype.kind in "iufM":
        column = RawColumn(name, distinct, indices).commonest_first()
    else:
        column = RawColumn.of(name, as_cells(distinct), indices)
    declared = feature_of_dtype(pd.Series(distinct, dtype=values.dtype))
    if isinstance(declared, Discrete) and isinstance(distinct, pd.Categorical):
        levels = dict.fromkeys(map(as_cell, distinct.categories))
        declared = replace(declared, levels=tuple(levels))
    return replace(column, declared=declared)

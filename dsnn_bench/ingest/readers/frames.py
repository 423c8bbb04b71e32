"""Tables that arrive typed. DataFrames, Parquet, Stata and SAS all pass through here."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable, as_cell, check_names

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_CELLS_EXAMINED = 100


def from_frame(source: str, frame: pd.DataFrame, expected: Sequence[str] = ()) -> RawTable:
    """Convert a caller's DataFrame to a raw table. The index is kept only if it is `expected`."""
    if wanted := [name for name in frame.index.names if name in expected and name not in frame]:
        frame = frame.reset_index(wanted)
    table = typed_table(source, frame)
    content = frame.to_csv(index=False, lineterminator="\n").encode()
    return replace(table, sha256=hashlib.sha256(content).hexdigest())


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
        _column(name, values) for name, (_, values) in zip(names, frame.items(), strict=True)
    ]
    if doubts:
        columns = [replace(column, doubt=doubts.get(column.name, "")) for column in columns]
    return RawTable(source, columns, np.arange(1, len(frame) + 1))


def _column(name: str, values: pd.Series) -> RawColumn:
    """Write each value as text with all its digits, keeping any levels and their order."""
    is_nested = values.dtype.kind in "OV" and any(
        map(types.is_list_like, values.dropna()[:_CELLS_EXAMINED])
    )
    cells = [
        "" if is_missing else as_cell(cell)
        for cell, is_missing in zip(values.array, values.isna(), strict=True)
    ]
    if is_nested:
        return replace(RawColumn.of(name, cells), is_nested=True)
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = tuple(as_cell(level) for level in values.cat.categories)
        return replace(RawColumn.of(name, cells, levels), ordered=values.cat.ordered)
    return RawColumn.of(name, cells, float if types.infer_dtype(values) in _NUMBERS else None)

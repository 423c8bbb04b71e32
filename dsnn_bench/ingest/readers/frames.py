"""Tables that arrive typed: a DataFrame, or a Parquet file."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable, as_cell, check_names

_PARQUET = b"PAR1"
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}


def from_frame(source: str, frame: pd.DataFrame, expected: Sequence[str] = ()) -> RawTable:
    """Its lines are its rows, counted from 1. The index is a column only if it is `expected`."""
    if wanted := [name for name in frame.index.names if name in expected and name not in frame]:
        frame = frame.reset_index(wanted)
    if frame.empty:
        raise InputError(f"{source}: it holds no rows, or no columns")
    names = [as_cell(name) for name in frame.columns]
    check_names(source, 1, names)
    columns = [_as_raw(name, c) for name, (_, c) in zip(names, frame.items(), strict=True)]
    digest = hashlib.sha256(frame.to_csv(index=False, lineterminator="\n").encode()).hexdigest()
    return RawTable(source, columns, np.arange(1, len(frame) + 1), sha256=digest)


def is_parquet(content: bytes) -> bool:
    return content.startswith(_PARQUET) and b"\0" in content  # a header may start so too


def read_parquet(source: str, content: bytes, expected: Sequence[str]) -> RawTable:
    try:
        import pyarrow
    except ImportError:
        raise InputError(
            f"{source}: to read Parquet, install dsnn-bench's `parquet` extra"
        ) from None
    try:
        frame = pd.read_parquet(io.BytesIO(content), engine="pyarrow")
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{source}: a damaged Parquet file ({error}); copy it again") from None
    return from_frame(source, frame, expected)


def _as_raw(name: str, column: pd.Series) -> RawColumn:
    if types.is_timedelta64_dtype(column.dtype):
        column = column.dt.total_seconds()
    cells = [
        "" if is_missing else as_cell(cell)
        for cell, is_missing in zip(column.array, column.isna(), strict=True)
    ]
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = tuple(as_cell(level) for level in column.cat.categories)
        return replace(RawColumn.of(name, cells, levels), ordered=column.cat.ordered)
    return RawColumn.of(name, cells, float if types.infer_dtype(column) in _NUMBERS else None)

"""Tables that arrive as DataFrames: a caller's, OpenML's, and those of Parquet, Stata and SAS."""

import gzip
import json
import logging
import warnings
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from http.client import HTTPException
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.readers.raw import (
    RawColumn,
    RawTable,
    as_cell,
    as_cells,
    check_names,
    check_width,
    commonest_first,
)
from dsnn_bench.table.features import Discrete
from dsnn_bench.table.schema import feature_of_dtype

log = logging.getLogger(__name__)

_CUT_OFF = (HTTPException, EOFError, zlib.error, gzip.BadGzipFile, json.JSONDecodeError)
_CELLS_EXAMINED = 100
_MIXED = ("mixed", "mixed-integer", "unknown-array")


def from_frame(
    source: str,
    frame: pd.DataFrame,
    expected: Sequence[str] = (),
    doubts: Mapping[str, str] | None = None,
) -> RawTable:
    """Convert a DataFrame to a raw table, whose line numbers are its rows counted from 1.

    The index is kept only if it is `expected`. `doubts` holds a note for each column about which
    the reader had to guess, by its name.
    """
    if wanted := [name for name in frame.index.names if name in expected and name not in frame]:
        frame = frame.reset_index(wanted)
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
        order, indices = commonest_first(indices)
        column = RawColumn(name, distinct[order], indices)
    else:
        column = RawColumn.of(name, as_cells(distinct), indices)
    declared = feature_of_dtype(pd.Series(distinct, dtype=values.dtype))
    if isinstance(declared, Discrete) and isinstance(distinct, pd.Categorical):
        levels = dict.fromkeys(map(as_cell, distinct.categories))
        declared = replace(declared, levels=tuple(levels))
    return replace(column, declared=declared)


def read_openml(name_or_id: str) -> RawTable:
    """Fetch a table from OpenML, through scikit-learn and its download cache."""
    from sklearn import datasets

    source = f"openml:{name_or_id}"
    which = {"data_id": int(name_or_id)} if name_or_id.isdecimal() else {"name": name_or_id}
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("ignore", "A network error|Invalid cache")
            # The other parser fails on levels that are integers or booleans, and a default target
            # is refused if it has gaps.
            fetched = datasets.fetch_openml(
                **which, target_column=None, parser="liac-arff", n_retries=1, delay=0.5
            )
    except Exception as error:  # A server's answer can be wrong in any way.
        raise InputError(
            f"{source}: {_cause(error)}, or run on a local copy with --data FILE"
        ) from None
    for warning in caught:
        if warning.category is UserWarning:
            log.warning("%s: %s", source, str(warning.message).strip())
    frame = _dense_frame(source, fetched) if fetched.frame is None else fetched.frame
    return replace(from_frame(source, frame), may_lack_columns=True)


def _cause(error: Exception) -> str:
    if isinstance(error, _CUT_OFF) or "checksum" in str(error):
        return "the download was cut off or damaged. Try again"
    if isinstance(error, OSError):
        return f"cannot fetch it from OpenML ({error}). Check the network"
    if "found" in str(error):
        return f"OpenML has no such dataset ({error}). Check the name"
    return f"cannot read what OpenML sent ({type(error).__name__}: {error}). Choose another version"


def _dense_frame(source: str, fetched: Any) -> pd.DataFrame:
    """Build a DataFrame from a sparse dataset, which comes as a matrix with levels as indices."""
    check_width(source, len(fetched.feature_names))
    frame = pd.DataFrame(fetched.data.toarray(), columns=fetched.feature_names)
    for name, levels in fetched.categories.items():
        frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), levels)
    return frame

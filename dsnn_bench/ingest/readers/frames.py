"""Tables that arrive as DataFrames: a caller's, OpenML's, and those of Stata and SAS."""

import gzip
import io
import json
import logging
import math
import re
import struct
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from http.client import HTTPException
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from dsnn_bench.core.errors import InputError, listing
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
_CODE_ORDER = "its labels are in the order of their codes; if that means nothing, use nominal"
_STATA_IN_UNICODE = re.compile(rb"<stata_dta><header><release>(?!117)")
_SAS_EPOCH = "1960-01-01"
_SAS_DATES = {
    "s": re.compile(r"DATETIME|DATEAMPM|[BE]8601DT"),
    "D": re.compile(r"DATE|(YYMMDD|MMDDYY|DDMMYY)[BCDNPS]?|[BE]8601DA|MONYY|WORDDATE|WEEKDATE"),
}
"""The display formats that mark a number as a date, by whether it counts seconds or days."""
_TRANSPORT_ZERO = 16.0**-65
"""pandas reads a transport file's 0 as this, the least number that the format has."""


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
        column = RawColumn(name, *commonest_first(distinct, indices))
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


def read_stata(source: str, content: bytes, encoding: str | None) -> RawTable:
    """Read a Stata file, turning each column whose numbers all have labels into levels.

    Stata does not say whether the labels have an order. pandas takes the order of their codes.
    """
    with _as_input_errors(source, "Stata"):
        frame = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
        labelled = _labelled_columns(content, list(frame.select_dtypes("number")))
        if encoding and not _STATA_IN_UNICODE.match(content):
            frame, labelled = _decoded(frame, encoding), _decoded(labelled, encoding)
    doubts, twins = {}, {}
    for name, values in labelled.items():
        labels = [level for level in values.cat.categories if isinstance(level, str)]
        twins[name] = _column(name, values)
        if len(labels) == len(values.cat.categories):
            twins[name] = _column(name, frame[name])
            frame[name] = values if len(labels) > 2 else values.cat.as_unordered()
            if len(labels) > 2:
                doubts[name] = _CODE_ORDER
        elif labels:  # These are numbers, of which a few have labels.
            listed = listing(
                f"{frame[name][values == label].iloc[0]:g} as {label!r}" for label in labels
            )
            doubts[name] = f"the file labels {listed}; add any that means missing to `missing`"
    raw = from_frame(source, frame, doubts=doubts)
    return replace(raw, columns=[replace(one, twin=twins.get(one.name)) for one in raw.columns])


def _decoded(frame: pd.DataFrame, encoding: str) -> pd.DataFrame:
    """Decode a frame's texts again. pandas takes those of Stata 13 or earlier for Latin-1."""

    def decoded(value: Any) -> Any:
        return value.encode("latin-1").decode(encoding) if isinstance(value, str) else value

    texts = {
        name: values.map(decoded) for name, values in frame.items() if values.dtype.kind == "O"
    }
    return frame.assign(**texts).rename(columns=decoded)


def _labelled_columns(content: bytes, names: list[str]) -> pd.DataFrame:
    """Read those of the named columns that have value labels, as categories.

    pandas refuses a column in which two codes share a label. The columns are then read one by one,
    and that column is left out, so that it keeps its codes.
    """
    try:
        frame = pd.read_stata(io.BytesIO(content), columns=names)
    except ValueError:
        if len(names) < 2:
            return pd.DataFrame()
        return pd.concat([_labelled_columns(content, [name]) for name in names], axis=1)
    return frame.select_dtypes("category")


def read_sas(source: str, content: bytes, encoding: str | None) -> RawTable:
    with _as_input_errors(source, "SAS"):
        frame = pd.read_sas(io.BytesIO(content), format="sas7bdat", encoding=encoding or "infer")
    return from_frame(source, frame)


def read_sas_transport(source: str, content: bytes, encoding: str | None) -> RawTable:
    """Read a SAS transport file. It names no encoding, so UTF-8 is the default."""
    if (tables := content.count(b"HEADER RECORD*******MEMBER  HEADER RECORD")) > 1:
        raise InputError(f"{source}: it holds {tables} tables; export the one to use by itself")
    options = {"format": "xport", "encoding": encoding or "utf-8", "iterator": True}
    with _as_input_errors(source, "SAS"), pd.read_sas(io.BytesIO(content), **options) as reader:
        # pandas takes the blanks in the last rows' text for padding, and would drop those rows.
        filled = len(content[reader.record_start :].rstrip(b" "))
        reader.nobs = math.ceil(filled / reader.record_length)
        frame = reader.read().replace(_TRANSPORT_ZERO, 0.0)
        for name, field in zip(frame, reader.fields, strict=True):
            for unit, formats in _SAS_DATES.items():
                if formats.fullmatch(field["nform"].decode()):
                    frame[name] = pd.to_datetime(frame[name], unit=unit, origin=_SAS_EPOCH)
    return from_frame(source, frame)


@contextmanager
def _as_input_errors(source: str, program: str) -> Iterator[None]:
    """Turn pandas' errors on a file of this program into an `InputError` with a remedy."""
    try:
        yield
    except UnicodeError:
        problem = "its text is not Unicode; name its encoding with `dataset.encoding` or --encoding"
        raise InputError(f"{source}: {problem}") from None
    except (ValueError, LookupError, TypeError, OSError, StopIteration, struct.error) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{source}: not a readable {program} file ({cause}); save it as CSV"
        ) from None

"""The files of Stata and SAS, as pandas reads them."""

import io
import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.ingest.readers.frames import from_frame
from dsnn_bench.ingest.readers.raw import RawTable

_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00")
_SAS = bytes(12) + b"\xc2\xea\x81\x60"
_SAS_TRANSPORT = b"HEADER RECORD*******LIBRARY"
_SAS_EPOCH = "1960-01-01"
_SAS_DATES = {
    "s": re.compile(r"DATETIME|DATEAMPM|[BE]8601DT"),
    "D": re.compile(r"DATE|(YYMMDD|MMDDYY|DDMMYY)[BCDNPS]?|[BE]8601DA|MONYY|WORDDATE|WEEKDATE"),
}
"""The display formats that mark a number as a date, by whether it counts seconds or days."""
_TRANSPORT_ZERO = 16.0**-65
"""pandas reads a transport file's 0 as this, the least number that the format has."""


def is_stata(content: bytes) -> bool:
    return bool(_STATA.match(content))


def is_sas(content: bytes) -> bool:
    return content.startswith((_SAS, _SAS_TRANSPORT))


def read_stata(source: str, content: bytes) -> RawTable:
    """Read a Stata file, turning each column whose numbers all have labels into levels.

    Stata does not say whether the labels have an order. pandas takes the order of their codes.
    """
    with _as_input_errors(source, "Stata"):
        frame = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
        labelled = _labelled_columns(content, list(frame.select_dtypes("number")))
    doubts = {}
    for name, values in labelled.items():
        labels = [level for level in values.cat.categories if isinstance(level, str)]
        if len(labels) == len(values.cat.categories):
            frame[name] = values if len(labels) > 2 else values.cat.as_unordered()
            if len(labels) > 2:
                doubts[name] = (
                    "its labels are in the order of their codes; if that means nothing, use nominal"
                )
        elif labels:  # These are numbers, of which a few have labels.
            listed = listing(
                f"{frame[name][values == label].iloc[0]:g} as {label!r}" for label in labels
            )
            doubts[name] = f"the file labels {listed}; add any that means missing to `missing`"
    return from_frame(source, frame, doubts=doubts)


def _labelled_columns(content: bytes, names: list[str]) -> dict[str, pd.Series]:
    """Read those of the named columns that have value labels, as categories.

    pandas refuses a column in which two codes share a label. The columns are then read one by one,
    and that column is left out, so that it keeps its codes.
    """
    try:
        frame = pd.read_stata(io.BytesIO(content), columns=names)
    except ValueError:
        labelled: dict[str, pd.Series] = {}
        if len(names) > 1:
            for name in names:
                labelled |= _labelled_columns(content, [name])
        return labelled
    return dict(frame.select_dtypes("category").items())


def read_sas(source: str, content: bytes, encoding: str | None) -> RawTable:
    with _as_input_errors(source, "SAS"):
        if content.startswith(_SAS):
            frame = pd.read_sas(
                io.BytesIO(content), format="sas7bdat", encoding=encoding or "infer"
            )
        else:
            frame = _read_transport(content, encoding)
    return from_frame(source, frame)


def _read_transport(content: bytes, encoding: str | None) -> pd.DataFrame:
    """Read a SAS transport file. It names no encoding, so UTF-8 is the default."""
    options = {"format": "xport", "encoding": encoding or "utf-8", "iterator": True}
    with pd.read_sas(io.BytesIO(content), **options) as reader:
        # pandas takes the blanks in the last rows' text for padding, and would drop those rows.
        filled = len(content[reader.record_start :].rstrip(b" "))
        reader.nobs = math.ceil(filled / reader.record_length)
        frame, fields = reader.read().replace(_TRANSPORT_ZERO, 0.0), reader.fields
    for name, field in zip(frame, fields, strict=True):
        for unit, formats in _SAS_DATES.items():
            if formats.fullmatch(field["nform"].decode()):
                frame[name] = pd.to_datetime(frame[name], unit=unit, origin=_SAS_EPOCH)
    return frame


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

"""CSV whose text a spreadsheet will not run as a formula."""

import io
import re
from typing import Any

import pandas as pd

# A sign followed by digits is a number, and a lone sign is a common class name.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?![0-9.]*$))")
# The default parser of pandas 3.0 can change a number's last digit. Later releases are exact, and
# deprecate this option.
_EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__.startswith("3.0.") else {}


def _guard(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def to_csv(frame: pd.DataFrame) -> bytes:
    """Write a frame as CSV, with any text or column name that looks like a formula guarded."""
    text_columns = frame.select_dtypes(exclude="number").columns
    guarded = frame.copy()
    for name in text_columns:
        guarded[name] = frame[name].map(_guard)
    return guarded.rename(columns=_guard).to_csv(index=False, lineterminator="\n").encode()


def from_csv(content: bytes, text_columns: list[str]) -> pd.DataFrame:
    """Read what `to_csv` wrote. The named columns stay text, even `NA` or `007`."""
    frame = pd.read_csv(
        io.BytesIO(content),
        dtype=dict.fromkeys(text_columns, str),
        keep_default_na=False,
        na_values=[""],
        **_EXACT_FLOATS,
    )
    for name in frame.columns.intersection(text_columns):
        frame[name] = frame[name].fillna("").map(_unguard)
    return frame

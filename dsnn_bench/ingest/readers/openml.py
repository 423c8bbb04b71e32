"""Tables from OpenML, through scikit-learn and its download cache."""

import gzip
import json
import logging
import warnings
import zlib
from dataclasses import replace
from http.client import HTTPException
from typing import Any

import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.readers.frames import from_frame
from dsnn_bench.ingest.readers.raw import RawTable, check_width

log = logging.getLogger(__name__)

_CUT_OFF = (HTTPException, EOFError, zlib.error, gzip.BadGzipFile, json.JSONDecodeError)


def read_openml(name_or_id: str) -> RawTable:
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

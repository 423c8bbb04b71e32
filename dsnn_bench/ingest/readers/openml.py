"""Tables from OpenML, through scikit-learn and its download cache."""

import hashlib
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable, check_width
from dsnn_bench.table.levels import as_text


def read_openml(name_or_id: str) -> RawTable:
    source = f"openml:{name_or_id}"
    which = {"data_id": int(name_or_id)} if name_or_id.isdecimal() else {"name": name_or_id}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error")
            frame = datasets.fetch_openml(**which, as_frame=True, n_retries=1, delay=0.5).frame
    except (OSError, ValueError) as error:
        raise InputError(
            f"{source}: cannot fetch it from OpenML ({error}). Check the name and the network, "
            "or run on a local copy with --data FILE"
        ) from None
    check_width(source, frame.shape[1])
    columns = [_as_raw(str(name), column) for name, column in frame.items()]
    digest = hashlib.sha256(frame.to_csv(index=False, lineterminator="\n").encode()).hexdigest()
    return RawTable(source, columns, np.arange(1, len(frame) + 1), sha256=digest)


def _as_raw(name: str, column: pd.Series) -> RawColumn:
    cells = ["" if pd.isna(cell) else as_text(cell) for cell in column]
    if isinstance(column.dtype, pd.CategoricalDtype):
        return RawColumn.of(name, cells, tuple(map(as_text, column.cat.categories)))
    return RawColumn.of(name, cells, float if pd.api.types.is_numeric_dtype(column) else None)

"""Parquet files, and folders of them. Arrow's own types say what a column holds."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.levels import match_all
from dsnn_bench.ingest.readers.frames import from_frame
from dsnn_bench.ingest.readers.raw import MOST_BYTES, RawTable

_LOGS = {"_delta_log": "a Delta Lake", ".hoodie": "an Apache Hudi"}
"""The folder in which each of these formats records which of its Parquet files still count."""
_ORDER_LOST = "the file says that its levels have an order, but does not store it"
_ORDER_DROPPED = f"{_ORDER_LOST}; list them as those of an ordinal"
_ORDER_GUESSED = f"{_ORDER_LOST}; it is taken as rising"


def read_parquet(source: str, content: bytes | Path, expected: Sequence[str]) -> RawTable:
    """Read a Parquet file's bytes, or a folder. An index is kept only if it is `expected`."""
    try:
        import pyarrow
        from pyarrow import dataset
    except ImportError:
        raise InputError(
            f"{source}: to read Parquet, install dsnn-bench's `parquet` extra"
        ) from None
    # pandas registers its period and interval types with Arrow only when it first converts one.
    pyarrow.array(pd.array([], dtype="period[M]"))
    # In Arrow's usual nanoseconds, Spark's INT96 times would wrap around after the year 2262.
    parquet = dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    try:
        if isinstance(content, Path):
            whole = _folder(source, content, parquet)
            parts = list(whole.get_fragments())
        else:
            whole = parquet.make_fragment(pyarrow.py_buffer(content))
            parts = [whole]
        table = whole.to_table()
        keep_order = _with_stored_dictionaries(parts[0].metadata)
        # pandas' metadata may name types that only another library knows. It would also turn
        # whole numbers into floats wherever one is missing, and round the long ones.
        frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except (pyarrow.ArrowException, OSError) as error:
        problem = f"a damaged Parquet file ({error}); copy it again"
        if isinstance(content, Path):
            problem = f"its Parquet files are damaged, or do not form one table ({error})"
        raise InputError(f"{source}: {problem}") from None

    pandas_metadata = parts[0].physical_schema.pandas_metadata or {}
    indices = [name for name in pandas_metadata.get("index_columns", ()) if isinstance(name, str)]
    asked_for = match_all(indices, expected)
    unwanted = [name for name, position in zip(indices, asked_for, strict=True) if position is None]
    frame = frame.drop(columns=unwanted, errors="ignore")
    doubts = _restore_categories(frame, pandas_metadata.get("columns", ()), keep_order)
    raw = from_frame(source, frame, doubts=doubts)
    sha256 = _hash_of_folder(content, whole.files) if isinstance(content, Path) else ""
    return replace(raw, sha256=sha256)


def _hash_of_folder(folder: Path, files: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for file in map(Path, files):
        digest.update(os.fsencode(os.path.relpath(file, folder)))
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _folder(source: str, path: Path, parquet: Any) -> Any:
    """Open a folder of Parquet files as one Arrow dataset.

    The names of its subfolders, such as `site=north`, give cells too, which are read as text.
    """
    import pyarrow
    from pyarrow import dataset

    for log, name in _LOGS.items():
        is_above = any((parent / log).is_dir() for parent in path.resolve().parents)
        if is_above or any(path.rglob(log)):
            raise InputError(
                f"{source}: {name} table, whose files may hold rows that its log has removed; "
                "export its present rows to one Parquet file"
            )
    try:
        discovered = dataset.dataset(path, partitioning="hive", format=parquet)
    except pyarrow.ArrowInvalid as error:
        problem = f"a folder is read as Parquet files, and one is not ({error}); name one file"
        raise InputError(f"{source}: {problem}") from None
    if not discovered.files:
        raise InputError(f"{source}: a folder with no Parquet file in it; check the path")
    if sum(Path(file).stat().st_size for file in discovered.files) > MOST_BYTES:
        raise InputError(f"{source}: over the limit of 2 GB; use fewer or smaller files")
    # Later parts may have further columns, or wider types.
    schemas = [part.physical_schema for part in discovered.get_fragments()]
    in_files = pyarrow.unify_schemas(schemas, promote_options="permissive")
    keys = [
        (name, pyarrow.string()) for name in discovered.schema.names if name not in in_files.names
    ]
    return dataset.dataset(
        sorted(discovered.files, key=_with_padded_numbers),
        pyarrow.schema([*in_files, *keys]),
        format=parquet,
        partitioning=dataset.partitioning(pyarrow.schema(keys), flavor="hive") if keys else None,
        partition_base_dir=str(path),
    )


def _with_padded_numbers(name: str) -> str:
    """Pad the numbers in a name with zeros, so that part.2 sorts before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _with_stored_dictionaries(metadata: Any) -> set[str]:
    """Return the names of the columns whose levels the file stores in a dictionary.

    For any other column of levels, Arrow lists the levels in the order in which they occur.
    """
    if not metadata.num_row_groups:
        return set()
    chunks = map(metadata.row_group(0).column, range(metadata.num_columns))
    return {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}


def _restore_categories(
    frame: pd.DataFrame, column_metadata: Sequence[dict[str, Any]], keep_order: set[str]
) -> dict[str, str]:
    """Restore the frame's categorical columns in place.

    Return a note for each column whose order had to be guessed or dropped. Arrow stores a category
    of numbers as plain numbers, so only pandas' metadata shows that it is one.
    """
    categories = {
        column["field_name"]: column["metadata"]["ordered"]
        for column in column_metadata
        if column["pandas_type"] == "categorical"
    }
    doubts = {}
    for name, values in list(frame.items()):
        if isinstance(values.dtype, pd.CategoricalDtype):
            if values.cat.ordered and name not in keep_order:
                frame[name] = values.cat.as_unordered()
                doubts[name] = _ORDER_DROPPED
        elif name in categories:
            is_rising = categories[name] and pd.api.types.infer_dtype(values) != "string"
            frame[name] = pd.Categorical(values, ordered=is_rising)
            if categories[name]:
                doubts[name] = _ORDER_GUESSED if is_rising else _ORDER_DROPPED
    return doubts

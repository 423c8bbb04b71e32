"""Write and read one file of a results folder. An error in reading names the file to blame."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.spreadsheets import from_csv
from dsnn_bench.results import columns


def to_json(value: Any, indent: int | None) -> bytes:
    return (json.dumps(value, indent=indent, ensure_ascii=False, default=str) + "\n").encode()


def check_format(folder: Path, version: object, latest: int) -> None:
    """Raise `InputError` unless this release can read that version of the format."""
    if version not in range(1, latest + 1):
        raise InputError(
            f"{folder}: results in format {version}, but this release reads up to format {latest}; "
            "upgrade dsnn-bench"
        )


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """Give a stored file's content, and report any error in parsing it as that file's fault."""
    with blaming(path):
        yield path.read_bytes()


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn an error in reading or parsing into an `InputError` that names `path`."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        problem = f"cannot read it ({error.strerror}); is this a folder that `run` wrote?"
        raise InputError(f"{path}: {problem}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path}: damaged ({place}: {first['msg']}); run the spec again") from None
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: damaged ({error}); run the spec again") from None


def read_stored_table(path: Path, headers: list[str], numbers: list[str]) -> pd.DataFrame:
    """Read a CSV file that must have the columns `headers`, and the numeric ones `numbers`."""
    with reading(path) as content:
        table = from_csv(content, columns.TEXT_COLUMNS)
        if absent := [name for name in headers + numbers if name not in table]:
            raise ValueError(f"{absent[0]!r} is missing")
        return table.astype(dict.fromkeys(numbers, float))

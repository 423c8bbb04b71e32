"""Content hashes of arrays, dataclasses and plain values."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

_HASHED_BY_REPR = (type(None), bool, int, float, complex, str, bytes, np.number, np.bool_)
"""The types whose `repr` is their whole value. Other reprs may be cut short, or be addresses."""


def fingerprint(*values: object) -> str:
    """Return a hash that is equal for equal content, in any process.

    It raises `TypeError` for a type whose content it cannot read.
    """
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(piece)
        digest.update(b"\0")
    return digest.hexdigest()


def digest_of_path(path: Path) -> str:
    """Hash a file, or all the files in a folder. What cannot be read counts as empty."""
    digest = hashlib.sha256()
    with suppress(OSError, ValueError):
        for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def shortened(name: str, most_bytes: int) -> str:
    """Cut a name to `most_bytes`. A cut name ends in a hash of the whole, to keep it distinct."""
    if len(name.encode()) <= most_bytes:
        return name
    suffix = f"-{fingerprint(name)[:8]}"
    return name.encode()[: most_bytes - len(suffix)].decode(errors="ignore") + suffix


def _pieces(value: object) -> Iterator[bytes | memoryview]:
    """Yield the bytes to hash for a value: its type's name, and then its content."""
    yield type(value).__qualname__.encode()
    if isinstance(precomputed := getattr(value, "fingerprint", None), str):
        yield precomputed.encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype}{value.shape}".encode()
        yield np.ascontiguousarray(value).data
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        for field in dataclasses.fields(value):
            if field.hash is not False:
                yield from _pieces(getattr(value, field.name))
    elif isinstance(value, Mapping):
        yield from _pieces(sorted(value.items(), key=lambda item: str(item[0])))
    elif isinstance(value, list | tuple):
        yield str(len(value)).encode()
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, _HASHED_BY_REPR):
        yield repr(value).encode()
    else:
        raise TypeError(f"cannot fingerprint the content of a {type(value).__qualname__}")

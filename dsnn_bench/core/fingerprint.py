"""Content hashes of arrays, dataclasses and plain values."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping

import numpy as np


def fingerprint(*values: object) -> str:
    """Equal for equal content, in any process."""
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(piece)
        digest.update(b"\0")
    return digest.hexdigest()


def _pieces(value: object) -> Iterator[bytes | memoryview]:
    yield type(value).__qualname__.encode()
    if isinstance(known := getattr(value, "fingerprint", None), str):
        yield known.encode()
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        yield np.ascontiguousarray(value).data
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        for field in dataclasses.fields(value):
            yield from _pieces(getattr(value, field.name))
    elif isinstance(value, Mapping):
        yield from _pieces(sorted(value.items(), key=lambda item: str(item[0])))
    elif isinstance(value, list | tuple):
        yield str(len(value)).encode()
        for item in value:
            yield from _pieces(item)
    else:
        yield repr(value).encode()

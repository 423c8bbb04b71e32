"""Content hashes of arrays, dataclasses and plain values."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping

import numpy as np

_SPELT_WHOLE = (type(None), bool, int, float, complex, str, bytes, np.number, np.bool_)
"""The types whose `repr` is their whole value. Another's may be cut short, or be an address."""


def fingerprint(*values: object) -> str:
    """Equal for equal content, in any process. Raises `TypeError` for an unknown type."""
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(piece)
        digest.update(b"\0")
    return digest.hexdigest()


def shortened(name: str, most_bytes: int) -> str:
    """A name that is too long ends in a hash of the whole, which keeps it distinct."""
    if len(name.encode()) <= most_bytes:
        return name
    return f"{name.encode()[: most_bytes - 9].decode(errors='ignore')}-{fingerprint(name)[:8]}"


def _pieces(value: object) -> Iterator[bytes | memoryview]:
    yield type(value).__qualname__.encode()
    if isinstance(known := getattr(value, "fingerprint", None), str):
        yield known.encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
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
    elif isinstance(value, _SPELT_WHOLE):
        yield repr(value).encode()
    else:
        raise TypeError(f"cannot fingerprint the content of a {type(value).__qualname__}")

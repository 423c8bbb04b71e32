"""Keep the folds' trained models during a run, so that the best need not be trained again.

They are pickles, so they never enter the cache: loading a pickle from a folder that someone else
wrote would run their code.
"""

import io
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any

import cloudpickle

from dsnn_bench.parallel.resources import free_memory

_MOST_BYTES_OF_A_MODEL = 2**28
_MOST_BYTES = 2**31
_SHARE_OF_FREE_MEMORY = 1 / 4
"""Some systems hold their temporary files in memory."""


class _LimitedBuffer(io.BytesIO):
    def write(self, content: Any) -> int:
        if self.tell() + memoryview(content).nbytes > _MOST_BYTES_OF_A_MODEL:
            raise OverflowError
        return super().write(content)


def pickled(estimator: object) -> bytes | None:
    """Return a trained model's pickle, unless it is too large or cannot be made."""
    with suppress(Exception):
        cloudpickle.dump(estimator, buffer := _LimitedBuffer())
        return buffer.getvalue()
    return None


class KeptModels:
    """Pickles by the key of their fit. A model that finds no room is trained again if needed."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[str, tuple[int, int]] = {}
        self._most_bytes = min(_MOST_BYTES, _SHARE_OF_FREE_MEMORY * free_memory())

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def put_all(self, pickles: Mapping[str, bytes | None]) -> None:
        for key, content in pickles.items():
            start = self._file.seek(0, io.SEEK_END)
            if content and start + len(content) <= self._most_bytes:
                with suppress(OSError):  # The disk is full.
                    if self._file.write(content) == len(content):
                        self._places[key] = start, len(content)

    def get_all(self, keys: Iterable[str]) -> dict[str, bytes]:
        found = {}
        for key in filter(self.__contains__, keys):
            start, size = self._places[key]
            self._file.seek(start)
            found[key] = self._file.read(size)
        return found


@contextmanager
def keeping_models() -> Iterator[KeptModels]:
    """Keep models in a file with no name, so that even a killed run leaves no rows behind."""
    with tempfile.TemporaryFile(buffering=0) as file:
        yield KeptModels(file)

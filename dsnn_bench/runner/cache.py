"""Finished fits, one file each, so that a run can resume and a rerun repeats nothing."""

import io
import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from dsnn_bench.core.files import DRAFT, write_whole, writing_to
from dsnn_bench.core.provenance import code_fingerprint
from dsnn_bench.results.archive import json_array
from dsnn_bench.runner.evaluation import Fit, FitResult, FitResults

log = logging.getLogger(__name__)

_ENTRY = re.compile(r"[0-9a-f]{32}\.npz|figures\.zip")
"""The files that this release or an earlier one keeps in a cache."""


class Cache:
    """A folder with one file for each finished fit or interpretation, named by its key."""

    def __init__(self, folder: Path, *, is_read_only: bool = False) -> None:
        self._folder = folder
        self._is_read_only = is_read_only

    def get(self, key: str) -> dict[str, Any] | None:
        """Return an entry's values by name, or None if it is absent, truncated or corrupt."""
        with suppress(Exception):
            arrays = dict(np.load(io.BytesIO((self._folder / f"{key}.npz").read_bytes())))
            return json.loads(arrays.pop("plain").tobytes()) | arrays
        return None

    def put(self, key: str, values: Mapping[str, Any]) -> None:
        """Store values, each of which is an array or can be written as JSON."""
        if self._is_read_only:
            return
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        plain = {name: value for name, value in values.items() if name not in arrays}
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, plain=json_array(plain), **arrays)
        write_whole(self._folder / f"{key}.npz", content.getvalue())

    def get_all(self, fits: list[Fit]) -> FitResults:
        results: FitResults = {}
        for fit in fits:
            with suppress(TypeError):  # An entry that lacks a field is run again.
                results[fit.key] = FitResult(**(self.get(fit.key) or {}))
        return results

    def put_all(self, results: FitResults) -> None:
        """Store the successful results. A failure is not stored, so the next run tries again."""
        for key, result in results.items():
            if isinstance(result, FitResult):
                self.put(key, vars(result))


def borrowed_cache(root: Path) -> Cache:
    """Open another command's cache for reading only. It need not exist.

    No lock is needed, because an entry appears only once it is completely written.
    """
    return Cache(root / code_fingerprint(), is_read_only=True)


@contextmanager
def claim_folder(root: Path) -> Iterator[Cache]:
    """Lock the run folder that contains the cache at `root`, and yield the cache.

    Entries from other versions of the code are removed, as are the drafts of a killed command.
    """
    run_folder, current = root.parent, root / code_fingerprint()
    with writing_to(run_folder):
        root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(root / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("%s: waiting for another run that is writing here", run_folder)
            lock.acquire()
    try:
        if not (root / ".gitignore").exists():
            write_whole(root / ".gitignore", b"*\n")
        with writing_to(run_folder):
            for folder in (run_folder, current):
                _remove(folder, DRAFT)
            # Each version of the code has a folder, named by its 16-digit `code_fingerprint`.
            for folder in set(root.glob("[0-9a-f]" * 16)) - {current}:
                _remove(folder, DRAFT, _ENTRY)
                with suppress(OSError):
                    folder.rmdir()
        yield Cache(current)
    finally:
        lock.release()


def _remove(folder: Path, *patterns: re.Pattern[str]) -> None:
    """Delete the files in a folder whose names match any of these patterns."""
    for path in folder.glob("*"):
        if any(pattern.fullmatch(path.name) for pattern in patterns):
            path.unlink()

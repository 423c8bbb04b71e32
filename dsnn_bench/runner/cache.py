"""Finished fits, one file each, so that a run can resume and a rerun repeats nothing."""

import io
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from dsnn_bench.core.files import DRAFT, write_whole, writing_to
from dsnn_bench.runner.evaluation import Fit, Outcome, Outcomes
from dsnn_bench.runner.provenance import code_fingerprint

log = logging.getLogger(__name__)

_ENTRY = re.compile(r"[0-9a-f]{32}\.npz|figures\.zip")
_PLAIN_FIELDS = ("are_probabilities", "seconds", "warnings", "artifacts", "importance", "equation")


class Cache:
    def __init__(self, folder: Path, *, is_read_only: bool = False) -> None:
        self._folder, self._is_read_only = folder, is_read_only
        self.figures = folder / "figures.zip"

    def get_all(self, fits: list[Fit]) -> Outcomes:
        return {fit.key: outcome for fit in fits if (outcome := self._get(fit.key))}

    def put_all(self, outcomes: Outcomes) -> None:
        """A failure is not kept, so that the next run tries it again."""
        for key, outcome in outcomes.items():
            if isinstance(outcome, Outcome) and not self._is_read_only:
                self._put(key, outcome)

    def _get(self, key: str) -> Outcome | None:
        try:
            with np.load(io.BytesIO((self._folder / f"{key}.npz").read_bytes())) as entry:
                plain = json.loads(entry["plain"].tobytes())
                scores = entry["scores"] if plain.pop("has_scores") else None
                return Outcome(entry["predicted"], scores, **plain)
        except Exception:  # absent, cut short or failing its checksum: compute it again
            return None

    def _put(self, key: str, outcome: Outcome) -> None:
        plain = {name: getattr(outcome, name) for name in _PLAIN_FIELDS}
        plain["has_scores"] = outcome.scores is not None
        content = io.BytesIO()
        np.savez(
            content,
            predicted=outcome.predicted,
            scores=np.empty(0) if outcome.scores is None else outcome.scores,
            plain=np.frombuffer(json.dumps(plain).encode(), dtype=np.uint8),
        )
        write_whole(self._folder / f"{key}.npz", content.getvalue())


def borrowed_cache(root: Path) -> Cache:
    """Another command's, which may not exist. Its entries are whole, so it needs no lock."""
    return Cache(root / code_fingerprint(), is_read_only=True)


@contextmanager
def claim_folder(root: Path) -> Iterator[Cache]:
    """Hold the run's folder that has this cache, and drop what other code or a kill left."""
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
            for folder in set(root.glob("[0-9a-f]" * 16)) - {current}:
                _remove(folder, DRAFT, _ENTRY)
                with suppress(OSError):
                    folder.rmdir()
        yield Cache(current)
    finally:
        lock.release()


def _remove(folder: Path, *names: re.Pattern[str]) -> None:
    for path in folder.glob("*"):
        if any(name.fullmatch(path.name) for name in names):
            path.unlink()

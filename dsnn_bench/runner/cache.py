"""Finished fits, one file each, so that a run can resume and a rerun repeats nothing."""

import io
import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from dsnn_bench.core.files import write_whole, writing_to
from dsnn_bench.runner.evaluation import Fit, Outcome, Outcomes
from dsnn_bench.runner.provenance import code_fingerprint

log = logging.getLogger(__name__)

_PLAIN_FIELDS = ("are_probabilities", "seconds", "warnings", "artifacts", "importance")


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.figures = folder / "figures.zip"

    def get_all(self, fits: list[Fit]) -> Outcomes:
        return {fit.key: outcome for fit in fits if (outcome := self._get(fit.key))}

    def put_all(self, outcomes: Outcomes) -> None:
        """A failure is not kept, so that the next run tries it again."""
        for key, outcome in outcomes.items():
            if isinstance(outcome, Outcome):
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


@contextmanager
def claim_folder(run_folder: Path) -> Iterator[Cache]:
    """Hold a run's folder against other runs, and drop what other code left in its cache."""
    root = run_folder / ".cache"
    current = root / code_fingerprint()
    with writing_to(run_folder):
        root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(root / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("%s: waiting for another run that is writing here", run_folder)
            lock.acquire()
    try:
        write_whole(root / ".gitignore", b"*\n")
        with writing_to(run_folder):
            for draft in [*run_folder.glob(".*.part"), *current.glob(".*.part")]:
                draft.unlink()
            for entry in root.iterdir():
                if entry.is_dir() and entry != current:
                    shutil.rmtree(entry, ignore_errors=True)
        yield Cache(current)
    finally:
        lock.release()

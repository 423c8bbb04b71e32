"""Seeds derived from coordinates, so that no number depends on the order of the work."""

import hashlib

import numpy as np


def derive_seed(*coordinates: int | str) -> int:
    """Return a 31-bit seed that depends on the coordinates alone."""
    digest = hashlib.sha256("/".join(map(str, coordinates)).encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1


def generator(*coordinates: int | str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(*coordinates))


def sample_rows(rows: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """Return every row index if there are at most `most`, or else a sorted sample of that size."""
    return np.arange(rows) if rows <= most else np.sort(rng.choice(rows, most, replace=False))

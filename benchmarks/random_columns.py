"""Dates and texts that say nothing about any target."""

from string import ascii_lowercase

import numpy as np
import pandas as pd


def random_dates(rng: np.random.Generator, rows: int) -> pd.DatetimeIndex:
    return pd.Timestamp("2018-01-01") + pd.to_timedelta(rng.integers(0, 1096, rows), unit="D")


def random_texts(rng: np.random.Generator, rows: int, words: int, vocabulary: int) -> list[str]:
    """The words follow Zipf's law, as those of a language do."""
    letters = list(ascii_lowercase)
    known = ["".join(rng.choice(letters, rng.integers(3, 10))) for _ in range(vocabulary)]
    frequencies = 1 / np.arange(1, vocabulary + 1)
    drawn = rng.choice(vocabulary, (rows, words), p=frequencies / frequencies.sum())
    return [" ".join(known[word] for word in row) for row in drawn]

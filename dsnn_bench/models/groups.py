"""Read the `groups` that `fit` is given."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.core.errors import InputError

_MOST_WEIGHTS = 10
"""Floats with at most this many distinct values look like sample weights."""


def group_codes(groups: Any, rows: int) -> Ints | None:
    """Check `groups`, and return an integer code for each row's group.

    Return None if the groups are of no use: if every row is its own group, or if all rows are in
    one group, which leaves no other to validate on.
    """
    if groups is None:
        return None
    if (shape := np.shape(groups)) not in [(rows,), (rows, 1)]:
        raise InputError(f"`groups` needs one value for each of the {rows} rows, not shape {shape}")
    codes, names = pd.factorize(np.asarray(groups, dtype=object).ravel())
    if (codes < 0).any():
        raise InputError(f"`groups` has no value at position {codes.argmin()}; give each row one")
    if _look_like_weights(np.asarray(groups)):
        warnings.warn(
            "the third argument of `fit` is `groups`, but these values look like sample weights, "
            "which this model does not take. If they are groups, give them as integers or text",
            stacklevel=5,
        )
    return codes if 1 < len(names) < rows else None


def _look_like_weights(values: Array) -> bool:
    """Guess whether these are sample weights. Group IDs may be floats too, but many and whole."""
    if values.dtype.kind != "f":
        return False
    return bool((values % 1 != 0).any()) or len(np.unique(values)) <= _MOST_WEIGHTS


def split_single_group_classes(codes: Ints, y: Ints) -> Ints | None:
    """If all of a class's rows are in one group, make each of them a group of its own.

    Leaving out a class's only group would teach the model never to predict that class.
    """
    by_class = pd.Series(codes).groupby(y)
    is_lone = ((by_class.transform("nunique") == 1) & (by_class.transform("size") > 1)).to_numpy()
    if not is_lone.any():
        return codes
    warnings.warn(
        "a class has all its training rows in one group, so they are validated one by one, "
        "and its probabilities may be too sure",
        stacklevel=5,
    )
    return group_codes(np.where(is_lone, -1 - np.arange(len(y)), codes), len(y))

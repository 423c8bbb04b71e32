"""Rows that are equal in some respect: how many there are, and the groups that they make."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.table.dataset import Dataset


def codes_of(*keys: Array) -> Ints:
    """Equal for the rows that are equal in every key, and numbered as they first stand."""
    return pd.factorize(_combined(keys))[0]


def partners(keys: list[Array], groups: Ints | None) -> Ints:
    """For each row, how many rows outside its group are equal to it in every key."""
    codes = _combined(keys)
    alike = np.bincount(codes)[codes]
    if groups is None:
        return alike - 1
    within = _combined([codes, groups])
    return alike - np.bincount(within)[within]


def _combined(keys: Iterable[Array]) -> Ints:
    """Codes below the number of rows. Hashing is what costs, so it is done only where needed."""
    first, *others = keys
    codes = _small_codes(first)
    for key in others:
        if np.bincount(codes).max(initial=0) <= 1:  # every row stands alone already
            break
        own = _small_codes(key)
        codes = _small_codes(codes * (own.max() + 1) + own)
    return codes


def _small_codes(key: Array) -> Ints:
    """NaN equals NaN."""
    if key.dtype.kind == "i" and 0 <= key.min(initial=0) <= key.max(initial=0) < len(key):
        return key.astype(int, copy=False)
    return pd.factorize(key, use_na_sentinel=False)[0]


def joined(first: Ints, second: Ints | None) -> Ints:
    """The smallest groups that part no group of either kind."""
    if second is None:
        return first
    from scipy.sparse import coo_array, csgraph

    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), (size, size))
    return codes_of(csgraph.connected_components(links, directed=False)[1][first])


def joined_with_duplicates(dataset: Dataset, groups: Ints | None) -> Ints:
    """These groups, merged wherever two rows have equal features."""
    return joined(codes_of(*dataset.table().values.T), groups)

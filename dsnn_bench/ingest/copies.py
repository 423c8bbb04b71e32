"""Rows that are equal in some respect: how many there are, and the groups that they make."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.table.dataset import Dataset


def codes_of(*keys: Array) -> Ints:
    """Give rows the same code if they are equal in every key, numbered by first appearance."""
    return pd.factorize(_combined(keys))[0]


def partners(keys: list[Array], groups: Ints | None) -> Ints:
    """Count, for each row, the other rows outside its group that equal it in every key."""
    codes = _combined(keys)
    alike = np.bincount(codes)[codes]
    if groups is None:
        return alike - 1
    within = _combined([codes, groups])
    return alike - np.bincount(within)[within]


def _combined(keys: Iterable[Array]) -> Ints:
    """Combine several keys into one code for each row, which is less than the number of rows.

    Hashing takes most of the time, so it is done only where it is needed.
    """
    first, *others = keys
    codes = _small_codes(first)
    for key in others:
        if np.bincount(codes).max(initial=0) <= 1:  # Every row is already unique.
            break
        key_codes = _small_codes(key)
        codes = _small_codes(codes * (key_codes.max() + 1) + key_codes)
    return codes


def _small_codes(key: Array) -> Ints:
    """Give equal values equal codes, each less than the number of rows. NaN equals NaN."""
    if key.dtype.kind == "i" and 0 <= key.min(initial=0) <= key.max(initial=0) < len(key):
        return key.astype(int, copy=False)
    return pd.factorize(key, use_na_sentinel=False)[0]


def joined(first: Ints, second: Ints | None) -> Ints:
    """Merge two groupings into the smallest groups that split no group of either one."""
    if second is None:
        return first
    from scipy.sparse import coo_array, csgraph

    size = first.max() + second.max() + 2
    # Each group is a node of a graph, and each row is an edge between its two groups.
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), (size, size))
    return codes_of(csgraph.connected_components(links, directed=False)[1][first])


def joined_with_duplicates(dataset: Dataset, groups: Ints | None) -> Ints:
    """Merge the groups wherever two rows have equal features."""
    return joined(codes_of(*dataset.table().values.T), groups)

"""Rows that are equal in some respect: how many there are, and the groups that they make."""

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.table.dataset import Dataset


def codes_of(*keys: Array) -> Ints:
    """Equal for the rows that are equal in every key. NaN equals NaN."""
    codes = np.zeros(len(keys[0]), dtype=np.int64)
    for key in keys:
        own, distinct = pd.factorize(key, use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + own)[0]
    return codes


def partners(keys: list[Array], groups: Ints | None) -> Ints:
    """For each row, how many rows outside its group are equal to it in every key."""
    codes = codes_of(*keys)
    alike = np.bincount(codes)[codes]
    if groups is None:
        return alike - 1
    within = codes_of(codes, groups)
    return alike - np.bincount(within)[within]


def joined(first: Ints, second: Ints | None) -> Ints:
    """The smallest groups that part no group of either kind."""
    if second is None:
        return first
    from scipy import sparse

    size = first.max() + second.max() + 2
    links = sparse.coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), (size, size))
    return codes_of(sparse.csgraph.connected_components(links, directed=False)[1][first])


def joined_with_duplicates(dataset: Dataset, groups: Ints | None) -> Ints:
    """These groups, merged wherever two rows have equal features."""
    return joined(codes_of(*dataset.table().values.T), groups)

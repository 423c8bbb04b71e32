"""Array types, and the blocks of rows that keep large products within a memory budget."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = NDArray[Any]

_CACHE_LINE_BYTES = 64
TIE_DECIMALS = 12
"""Values that agree to this many decimals are tied, so that rounding errors decide nothing."""
_ROUNDING = 1e-13
"""Numbers that differ by less than this share of their size differ only by rounding errors."""


def known(values: Floats) -> Floats:
    """Return the values that are not missing."""
    return values[~np.isnan(values)]


def is_rounding_apart(first: Floats, second: Floats) -> Bools:
    """Return whether numbers are equal but for the rounding errors of arithmetic.

    >>> is_rounding_apart(np.array([0.1 + 0.2, 0.1 + 0.2 - 0.3, 1e-17]), np.array([0.3, 0, 0]))
    array([ True,  True, False])
    """
    # What a subtraction leaves in place of 0 is tiny and, unlike a measurement, has very few bits.
    tiny = np.where(np.maximum(np.abs(first), np.abs(second)) < _ROUNDING, [first, second], np.nan)
    leading_bits = np.frexp(tiny)[0] * 2**8
    are_residues = np.isclose(leading_bits, leading_bits.round(), rtol=1e-12).all(axis=0)
    with np.errstate(over="ignore"):  # A fraction may also have been stored as a float32.
        narrowed = (first.astype(np.float32) == second) | (second.astype(np.float32) == first)
    are_narrowed = narrowed & (first % 1 != 0) & (second % 1 != 0)
    return np.isclose(first, second, rtol=_ROUNDING, atol=0) | are_residues | are_narrowed


def row_blocks(rows: int, width: int, cells: int = 2**20) -> Iterator[slice]:
    """Cover `rows` rows of `width` cells with slices of about `cells` cells each."""
    step = max(1, cells // max(1, width))
    for start in range(0, rows, step):
        yield slice(start, min(start + step, rows))


def aligned_full(shape: tuple[int, ...], value: float, dtype: DTypeLike) -> Floats:
    """Return a filled array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    padded = np.empty(size + _CACHE_LINE_BYTES, dtype=np.uint8)
    start = -padded.ctypes.data % _CACHE_LINE_BYTES
    array: Floats = padded[start : start + size].view(dtype).reshape(shape)
    array.fill(value)
    return array


def aligned_zeros(*shape: int) -> Floats:
    """Return aligned zeros in float32, which is the precision of the networks."""
    return aligned_full(shape, 0, np.float32)


def one_hot(codes: Array, levels: int) -> Bools:
    """Return a boolean column for each level. A missing or unseen code is False in all."""
    return codes[:, None] == np.arange(levels)


def class_indicators(y: Ints) -> Floats:
    """Return a column of 0 and 1 for each class, as the targets of a regression or a network."""
    return one_hot(y, y.max() + 1).astype(float)


def ratio(top: Floats, bottom: Floats, if_empty: float = np.nan) -> Floats:
    """Divide element by element, giving `if_empty` wherever `bottom` is not positive."""
    return np.divide(top, bottom, out=np.full(top.shape, if_empty), where=bottom > 0)


def quantile_bins(values: Floats, most: int = 5) -> Ints:
    """Return each value's bin, among up to `most` of about equal size. Equal values share one.

    >>> quantile_bins(np.array([5, 0, 0, 0, 7, 9]), 3).tolist()
    [1, 0, 0, 0, 2, 2]
    """
    _, value_of, counts = np.unique(values, return_inverse=True, return_counts=True)
    # A distinct value goes to the bin in which the middle of its run of sorted rows falls.
    bins = (2 * counts.cumsum() - counts) * most // (2 * len(values))
    return np.unique(bins, return_inverse=True)[1][value_of]


def largest_first(values: Floats, count: int) -> Ints:
    """Return the column indices of each row's `count` largest entries, largest first.

    Values are rounded first, so that a tie goes to the earlier column whatever the rounding error.
    """
    rounded = -values.round(TIE_DECIMALS)
    if count == 1:
        return rounded.argmin(axis=1)[:, None]
    return np.argsort(rounded, axis=1, kind="stable")[:, :count]

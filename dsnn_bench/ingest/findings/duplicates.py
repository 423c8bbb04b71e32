"""Equal rows: the groups that they make, and the copies whose targets a model can look up.

The rows of a table with a few coarse columns also repeat by chance, and those are not reported.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import counted
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.misread import label_keys
from dsnn_bench.table.dataset import Dataset

GROUP_COPIES, SPLIT_COPIES = {"group_duplicates": True}, {"group_duplicates": False}

# Duplicates are reported only if they reach both this share of the rows and this number.
_LEAST_SHARE = 0.02
_LEAST_COPIES = 3
_ENOUGH_TO_JUDGE = 20
"""This many different rows must repeat before the regularity of their repeats is judged."""
_REGULAR_DISPERSION = 0.4
"""Repeats are too regular for chance if their variance is below this share of their mean."""
_TIMES_CHANCE = 4
"""Equal rows are copies if there are over this many times as many as chance would give."""
_FEW_DIFFERENT_ROWS = 30
_MOST_IN_ONE_FOLD = 1 / 3
"""A group with a larger share of the rows leaves too few for the other folds."""


def duplicate_rows(dataset: Dataset, together: Ints | None) -> list[Finding]:
    """Report copies of rows that a split may put on both sides, unless chance explains them.

    Rows that have the same code in `together` always stay on the same side.
    """
    # Rows with the same time stay together, and rows with different times are not copies.
    if dataset.outcomes.times is not None:
        return []
    values, y = dataset.table().values, dataset.y
    rows = codes_of(*values.T, y)
    if together is not None:  # Copies that stay together count as one row.
        rows = rows[np.unique(codes_of(rows, together), return_index=True)[1]]
    counts = np.bincount(rows)
    copies = counts.sum() - len(counts)
    if copies < max(_LEAST_COPIES, _LEAST_SHARE * len(y)):
        return []
    # One row, such as a row of zeros, may recur by chance. So may the few rows of a coarse table.
    is_coarse = len(counts) < min(_FEW_DIFFERENT_ROWS, copies)
    may_be_chance = is_coarse or np.count_nonzero(counts > 1) < _LEAST_COPIES
    if not (_are_too_regular(counts) or (not may_be_chance and _are_isolated(values, y, together))):
        return []
    problem = (
        f"{copies:,} of the {len(y):,} rows are duplicates of others, so models are tested on rows "
        "that they trained on"
    )
    if dataset.folds is not None:
        return [Finding(problem, "put the copies in one fold", stops=True, fix=SPLIT_COPIES)]
    if duplicates_chain(dataset, together):
        remedy = "if they are copies, remove them, as keeping them together would join most rows"
        return [Finding(problem, remedy, stops=True, fix=SPLIT_COPIES)]
    remedy = "set `cv.group_duplicates: true` to keep copies in one fold"
    return [Finding(problem, remedy, fix=GROUP_COPIES)]


def duplicates_chain(dataset: Dataset, together: Ints | None) -> bool:
    """Return whether keeping copies together would make a group too large for one fold."""
    sizes = np.bincount(joined_with_duplicates(dataset, together))
    grows = together is None or sizes.max() > np.bincount(together).max()
    return bool(grows and sizes.max() > _MOST_IN_ONE_FOLD * len(dataset.y))


def shared_with_training(test_set: Dataset, training: Dataset, file: str) -> Iterator[Finding]:
    """Report the groups and the rows of a test file that are also in the training file."""
    if test_set.written_groups is not None and training.written_groups is not None:
        seen = set(label_keys(training.written_groups.categories.tolist()))
        keys = label_keys(test_set.written_groups.categories.tolist())
        if shared := sum(key in seen for key in keys):
            yield _overlap(shared, len(keys), "group", file, stops=True)
    test_hashes, training_hashes = (
        pd.util.hash_pandas_object(
            pd.DataFrame(np.c_[dataset.table().values, dataset.y]), index=False
        )
        for dataset in (test_set, training)
    )
    # If rows coincide by chance, they do so within the training file too, which gives the rate.
    is_repeated = training_hashes.duplicated(keep=False)
    by_chance = 0 if duplicate_rows(training, None) else is_repeated.mean()
    # Under `cv.order`, later rows are not copies, and earlier rows have a finding of their own.
    copies = test_hashes.isin(training_hashes)
    if test_set.timeline is None and copies.mean() > 2 * by_chance + _LEAST_SHARE:
        is_sure = copies.sum() >= _LEAST_COPIES + 2 * by_chance * len(copies)
        yield _overlap(int(copies.sum()), len(copies), "row", file, stops=bool(is_sure))


def _overlap(shared: int, total: int, noun: str, file: str, *, stops: bool) -> Finding:
    verb = "is" if shared == 1 else "are"
    problem = (
        f"the test file's scores are too optimistic, as {shared:,} of its {counted(total, noun)} "
        f"{verb} also in the training file"
    )
    return Finding(problem, "remove them from one of the two", stops=stops, file=file)


def _are_too_regular(counts: Ints) -> bool:
    """Return whether the numbers of repeats are too even to be chance.

    Under chance, the number of a row's repeats varies at least as much as a Poisson count does.
    """
    repeats = counts - 1
    is_even = np.gcd.reduce(counts) > 1 or repeats.var() < _REGULAR_DISPERSION * repeats.mean()
    return bool(is_even and np.count_nonzero(repeats) >= _ENOUGH_TO_JUDGE)


def _are_isolated(values: Floats, y: Ints, together: Ints | None) -> bool:
    """Return whether there are far more equal rows than the nearly equal rows would suggest.

    Chance that makes equal rows also makes many that differ in one column. Copying does not.
    """
    columns = [codes_of(column) for column in (*values.T, y)]
    cell_hashes = [
        pd.util.hash_array(codes + index * len(y)) for index, codes in enumerate(columns)
    ]
    # A row's hash is the sum of its cells' hashes, so subtracting one leaves that column out.
    row_hashes = np.sum(cell_hashes, axis=0)
    equal_pairs = partners([row_hashes], together).sum()
    near_pairs = [
        partners([row_hashes - column], together).sum() - equal_pairs for column in cell_hashes
    ]
    expected = np.multiply(near_pairs, list(map(_odds_of_a_match, columns))).max()
    return bool(equal_pairs > _TIMES_CHANCE * expected)


def _odds_of_a_match(column: Ints) -> float:
    """Return the odds that two rows drawn at random are equal in this column.

    A constant column gives 0, because no rows differ in it and so it is no evidence.
    """
    chance = np.square(np.bincount(column) / len(column)).sum()
    return float(chance / (1 - chance)) if chance < 1 else 0.0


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

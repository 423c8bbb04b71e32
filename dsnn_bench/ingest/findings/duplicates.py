"""Copies of rows, which a model can look up. A few coarse columns also repeat by chance."""

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.ingest.copies import codes_of, joined_with_duplicates, partners
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.spelling import label_keys
from dsnn_bench.table.dataset import Dataset

_LEAST_SHARE, _LEAST_COPIES, _ENOUGH_TO_JUDGE, _TIMES_CHANCE = 0.02, 3, 20, 4
_FEW_DIFFERENT_ROWS = 30
MOST_IN_ONE_FOLD = 1 / 3
"""A group with a larger share of the rows leaves too few for the other folds."""


def duplicate_rows(dataset: Dataset, together: Ints | None) -> list[Finding]:
    """`together` is equal for rows that no split parts."""
    if dataset.times is not None:  # Rows of one time stay together, and any others differ in it.
        return []
    values, y = dataset.table().values, dataset.y
    rows = codes_of(*values.T, y)
    if together is not None:  # copies that stay together count as one row
        rows = rows[np.unique(codes_of(rows, together), return_index=True)[1]]
    counts = np.bincount(rows)
    if (copies := counts.sum() - len(counts)) < max(_LEAST_COPIES, _LEAST_SHARE * len(y)):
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
        return [Finding(problem, "put the copies in one fold")]
    if duplicates_chain(dataset, together):
        remedy = "if they are copies, remove them, as keeping them together would join most rows"
        return [Finding(problem, remedy)]
    return [Finding(problem, "set `cv.group_duplicates: true` to keep copies in one fold")]


def duplicates_chain(dataset: Dataset, together: Ints | None) -> bool:
    """Whether copies link so many groups that one fold would have to take them all."""
    sizes = np.bincount(joined_with_duplicates(dataset, together))
    grows = together is None or sizes.max() > np.bincount(together).max()
    return bool(grows and sizes.max() > MOST_IN_ONE_FOLD * len(dataset.y))


def shared_with_training(test_set: Dataset, training: Dataset) -> list[Finding]:
    overlaps = []
    if test_set.written_groups is not None and training.written_groups is not None:
        seen = set(label_keys(training.written_groups.categories.tolist()))
        keys = label_keys(test_set.written_groups.categories.tolist())
        if shared := sum(key in seen for key in keys):
            overlaps.append(f"{shared} of its {len(keys)} groups")
    tested, trained = (
        pd.util.hash_pandas_object(pd.DataFrame(np.c_[one.table().values, one.y]), index=False)
        for one in (test_set, training)
    )
    # What coincides by chance does so within the training file too.
    by_chance = 0 if duplicate_rows(training, None) else trained.duplicated(keep=False).mean()
    # Rows of different times are no copies, and rows that are not later have their own finding.
    copies = tested.isin(trained)
    if test_set.timeline is None and copies.mean() > 2 * by_chance + _LEAST_SHARE:
        overlaps.append(f"{copies.sum()} of its {len(copies)} rows")
    problem = "the test file's scores are flattered, as {} are also in the training file"
    return [Finding(problem.format(part), "remove them from one of the two") for part in overlaps]


def _are_too_regular(counts: Ints) -> bool:
    """By chance, the number of a row's repeats varies at least as a Poisson count does."""
    repeats = counts - 1
    is_even = np.gcd.reduce(counts) > 1 or repeats.var() < 0.4 * repeats.mean()
    return bool(is_even and np.count_nonzero(repeats) >= _ENOUGH_TO_JUDGE)


def _are_isolated(values: Floats, y: Ints, together: Ints | None) -> bool:
    """Chance that makes equal rows also makes many that differ in one column. Copying does not."""
    columns = [codes_of(column) for column in (*values.T, y)]
    cells = [pd.util.hash_array(codes + at * len(y)) for at, codes in enumerate(columns)]
    whole = np.sum(cells, axis=0)
    equal = partners([whole], together).sum()
    near = [partners([whole - column], together).sum() - equal for column in cells]
    expected = np.multiply(near, list(map(_odds_of_a_match, columns))).max()
    return bool(equal > _TIMES_CHANCE * expected)


def _odds_of_a_match(column: Ints) -> float:
    """For two rows drawn at random. A constant column makes no rows that differ in it."""
    chance = np.square(np.bincount(column) / len(column)).sum()
    return float(chance / (1 - chance)) if chance < 1 else 0.0

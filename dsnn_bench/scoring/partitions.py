"""Deal rows, or whole groups of them, into stratified folds at random."""

import warnings

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import SettingError, counted
from dsnn_bench.core.seeds import derive_seed, generator

_ATTEMPTS = 50
"""How often a repeat may try for a partition that no earlier repeat has."""
_FIRST_DISORDER = 0.5
"""How much the first attempt shuffles the groups. Each further attempt adds a tenth."""


def partitions(strata: Ints, groups: Ints | None, folds: int, seeds: list[int]) -> list[Ints]:
    """Return a different partition for each seed, as an array of each row's fold.

    The list ends early if no new partition turns up.
    """
    unit = "row" if groups is None else "group"
    units = len(strata) if groups is None else len(np.unique(groups))
    if units < folds:
        raise SettingError(
            f"{folds} folds need at least {folds} {unit}s, but have only {counted(units, unit)} "
            "to divide; use fewer folds or more data"
        )
    distinct: dict[bytes, Ints] = {}
    for seed in seeds:
        for attempt in range(_ATTEMPTS):
            attempt_seed = derive_seed(seed, attempt) if attempt else seed
            if groups is None:
                fold_of = _partition_rows(strata, folds, attempt_seed)
            else:
                disorder = _FIRST_DISORDER + attempt / 10
                fold_of = _partition_groups(strata, groups, folds, attempt_seed, disorder)
            # Two partitions that differ only in how their folds are numbered get the same key.
            key = pd.factorize(fold_of)[0].tobytes()
            if key not in distinct:
                distinct[key] = fold_of
                break
        else:  # Every attempt repeated an earlier partition.
            break
    return list(distinct.values())


def _partition_rows(strata: Ints, folds: int, seed: int) -> Ints:
    from sklearn.model_selection import StratifiedKFold

    if np.bincount(strata).max() < folds:  # scikit-learn would refuse to stratify
        strata = np.zeros_like(strata)
    fold_of = np.empty_like(strata)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        for fold, (_, test) in enumerate(splitter.split(strata, strata)):
            fold_of[test] = fold
    return fold_of


def _partition_groups(strata: Ints, groups: Ints, folds: int, seed: int, disorder: float) -> Ints:
    """Return each row's fold, keeping the rows of a group together.

    Each group joins the fold that holds least of its classes. A tie goes to the smallest fold.
    Large groups go first, which evens out the folds, but the order is only rough: the sizes are
    multiplied by log-normal noise, whose sigma is `disorder`. scikit-learn's StratifiedGroupKFold
    keeps strictly to that order, so its seed only breaks ties.
    """
    group_of = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((group_of.max() + 1, strata.max() + 1))
    np.add.at(counts, (group_of, strata), 1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    sizes = shares.sum(axis=1) * generator(seed).lognormal(0, disorder, len(shares))
    fold_shares = np.zeros((folds, shares.shape[1]))
    fold_of = np.empty(len(shares), dtype=int)
    for group in np.argsort(-sizes):
        overlap = (fold_shares * shares[group]).sum(axis=1)
        fold_of[group] = fold = np.lexsort((fold_shares.sum(axis=1), overlap))[0]
        fold_shares[fold] += shares[group]
    return fold_of[group_of]

"""Deal rows, or whole groups of them, into stratified folds at random."""

import warnings

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.seeds import derive_seed, generator

_ATTEMPTS = 50


def partitions(strata: Ints, groups: Ints | None, folds: int, seeds: list[int]) -> list[Ints]:
    """Each row's fold, once for each seed. The list ends early if no new partition turns up."""
    units, unit = (len(strata), "rows") if groups is None else (len(np.unique(groups)), "groups")
    if units < folds:
        raise SettingError(f"{folds} folds need at least {folds} {unit}, but there are {units}")
    found: dict[bytes, Ints] = {}
    for seed in seeds:
        for attempt in range(_ATTEMPTS):
            own = derive_seed(seed, attempt) if attempt else seed
            if groups is None:
                fold_of = _of_rows(strata, folds, own)
            else:
                fold_of = _of_groups(strata, groups, folds, own, disorder=0.5 + attempt / 10)
            # Whatever numbers its folds have, it is the same partition.
            if found.setdefault(pd.factorize(fold_of)[0].tobytes(), fold_of) is fold_of:
                break
        else:
            break
    return list(found.values())


def _of_rows(strata: Ints, folds: int, seed: int) -> Ints:
    from sklearn.model_selection import StratifiedKFold

    if np.bincount(strata).max() < folds:  # scikit-learn would refuse to stratify
        strata = np.zeros_like(strata)
    fold_of, splitter = (
        np.empty_like(strata),
        StratifiedKFold(folds, shuffle=True, random_state=seed),
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        for fold, (_, test) in enumerate(splitter.split(strata, strata)):
            fold_of[test] = fold
    return fold_of


def _of_groups(strata: Ints, groups: Ints, folds: int, seed: int, disorder: float) -> Ints:
    """Each group joins the fold that has least of its classes; of equals, the smallest.

    Large groups go first, which evens out the folds, but only roughly. scikit-learn's
    StratifiedGroupKFold keeps strictly to that order, so its seed only breaks ties.
    """
    group_of = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((group_of.max() + 1, strata.max() + 1))
    np.add.at(counts, (group_of, strata), 1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    sizes = shares.sum(axis=1) * generator(seed).lognormal(0, disorder, len(shares))
    held, fold_of = np.zeros((folds, shares.shape[1])), np.empty(len(shares), dtype=int)
    for group in np.argsort(-sizes):
        overlap = (held * shares[group]).sum(axis=1)
        fold_of[group] = fold = np.lexsort((held.sum(axis=1), overlap))[0]
        held[fold] += shares[group]
    return fold_of[group_of]

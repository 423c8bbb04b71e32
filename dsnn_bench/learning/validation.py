"""Validation inside a fit, which leaves out a row together with the rest of its group."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Bools, Floats, Ints


def hold_out(strata: Ints, groups: Ints | None, share: float, rng: np.random.Generator) -> Bools:
    """A stratified share of the rows, or of the groups. Every class keeps a row for training."""
    if groups is None:
        held = np.zeros(len(strata), dtype=bool)
        for stratum in np.unique(strata):
            rows = rng.permutation(np.flatnonzero(strata == stratum))
            held[rows[: min(round(share * len(rows)), len(rows) - 1)]] = True
        return held
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    chosen = hold_out(strata[first], None, share, rng)
    if share and not chosen.any():  # a few large groups, such as sites
        chosen[rng.integers(len(chosen))] = True
    for stratum in np.unique(strata):
        if chosen[holders := group_of[strata == stratum]].all():
            chosen[holders[0]] = False
    return chosen[group_of]


def fold_masks(rows: int, groups: Ints | None, folds: int) -> list[Bools]:
    """The rows of each fold, or of each group if those are fewer. The rows must be shuffled."""
    units = np.arange(rows) if groups is None else groups
    _, first, unit_of = np.unique(units, return_index=True, return_inverse=True)
    fold_of = first.argsort().argsort()[unit_of] % folds
    return [fold_of == fold for fold in np.unique(fold_of)]


def row_worths(indicators: Floats, groups: Ints | None) -> Floats:
    """How much of an independent row each is: 1, down to 1 / size if groups share their class."""
    if groups is None:
        return np.ones(len(indicators))
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    within = np.square(indicators - group_means(indicators, groups)).sum()
    within /= max(len(groups) - len(sizes), 1)
    unshared = min(float(within) / max(indicators.var(axis=0).sum(), 1e-12), 1)
    return unshared + (1 - unshared) / sizes[group_of]


def group_means(values: Floats, groups: Ints) -> Floats:
    """For each row, its group's."""
    return pd.DataFrame(values).groupby(groups).transform("mean").to_numpy()


def groups_by_size(groups: Ints) -> Iterator[Ints]:
    """For each size, a matrix with a group's rows in each row, so that they solve as a batch."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        yield order[starts[sizes == size, None] + np.arange(size)]


def left_out_residuals(root: Floats, residuals: Floats, groups: Ints | None) -> Floats:
    """A ridge regression's residuals, had each row's group not been trained on.

    The regression's hat matrix is `root @ root.T`.
    """
    if groups is None:
        return residuals / np.maximum(1 - np.square(root).sum(axis=1, keepdims=True), 1e-9)
    left_out = np.empty_like(residuals)
    for rows in groups_by_size(groups):
        own, seen = root[rows], residuals[rows]
        if rows.shape[1] <= root.shape[1]:
            left_out[rows] = _undo(own @ own.mT, seen)
        else:  # the same, by Woodbury's identity, in the smaller space
            left_out[rows] = seen + own @ _undo(own.mT @ own, own.mT @ seen)
    return left_out


def _undo(hat: Floats, residuals: Floats) -> Floats:
    return np.linalg.solve((1 + 1e-9) * np.eye(hat.shape[1]) - hat, residuals)

"""Validation inside a fit, which leaves out a row together with the rest of its group."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Bools, Floats, Ints
from dsnn_bench.core.row_weights import effective_count
from dsnn_bench.table.table import Table


def hold_out(strata: Ints, groups: Ints | None, share: float, rng: np.random.Generator) -> Bools:
    """Return a mask that holds out a stratified share of the rows, or of the groups if given.

    Every stratum keeps at least one row for training.
    """
    if groups is None:
        held = np.zeros(len(strata), dtype=bool)
        for stratum in np.unique(strata):
            rows = rng.permutation(np.flatnonzero(strata == stratum))
            held[rows[: min(round(share * len(rows)), len(rows) - 1)]] = True
        return held
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    chosen = hold_out(strata[first], None, share, rng)
    # With a few large groups, such as sites, the share can round down to no group at all.
    if share and not chosen.any():
        chosen[rng.integers(len(chosen))] = True
    for stratum in np.unique(strata):
        stratum_groups = group_of[strata == stratum]
        if chosen[stratum_groups].all():
            chosen[stratum_groups[0]] = False
    return chosen[group_of]


def fold_masks(rows: int, groups: Ints | None, folds: int) -> list[Bools]:
    """Return a mask of each fold's rows, keeping groups whole. The rows must be shuffled.

    With fewer groups than `folds`, each group is a fold.
    """
    units = np.arange(rows) if groups is None else groups
    _, first, unit_of = np.unique(units, return_index=True, return_inverse=True)
    fold_of = first.argsort().argsort()[unit_of] % folds
    return [fold_of == fold for fold in np.unique(fold_of)]


def effective_row_weights(indicators: Floats, table: Table) -> Floats:
    """Return a weight for each row: the fraction of an independent observation that it is.

    The weight is 1 if targets vary as much within groups as overall. It falls to 1 / group size if
    all rows of a group have the same target. Any sample weights multiply it, scaled so that they
    add up to the effective number of rows.
    """
    weights, groups = table.relative_weights, table.groups
    weights = weights * effective_count(weights) / len(weights)
    if groups is None:
        return weights
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    within = np.square(indicators - group_means(indicators, groups)).sum()
    within /= max(len(groups) - len(sizes), 1)
    within_share = min(float(within) / max(indicators.var(axis=0).sum(), 1e-12), 1)
    return weights * (within_share + (1 - within_share) / sizes[group_of])


def group_means(values: Floats, groups: Ints) -> Floats:
    """Replace each row's values with the means of its group."""
    return pd.DataFrame(values).groupby(groups).transform("mean").to_numpy()


def groups_by_size(groups: Ints) -> Iterator[Ints]:
    """Yield a groups x size matrix of row indices for each size of group.

    Groups of one size can then be solved as a batch.
    """
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        yield order[starts[sizes == size, None] + np.arange(size)]


def left_out_residuals(root: Floats, residuals: Floats, groups: Ints | None) -> Floats:
    """Return the residuals that a ridge regression would have with each row's group left out.

    The regression's hat matrix is `root @ root.T`. Without groups, this is leave-one-out.
    """
    if groups is None:
        return residuals / np.maximum(1 - np.square(root).sum(axis=1, keepdims=True), 1e-9)
    left_out = np.empty_like(residuals)
    for rows in groups_by_size(groups):
        group_root, in_sample = root[rows], residuals[rows]
        if rows.shape[1] <= root.shape[1]:
            left_out[rows] = _remove_leverage(group_root @ group_root.mT, in_sample)
        else:
            # Woodbury's identity gives the same result from a smaller system.
            solved = _remove_leverage(group_root.mT @ group_root, group_root.mT @ in_sample)
            left_out[rows] = in_sample + group_root @ solved
    return left_out


def _remove_leverage(hat: Floats, residuals: Floats) -> Floats:
    """Solve (I - hat) x = residuals, with a tiny ridge in case the matrix is singular."""
    return np.linalg.solve((1 + 1e-9) * np.eye(hat.shape[1]) - hat, residuals)

"""The splits, which every model of a run shares: shuffled, in time order, or as published."""

import warnings
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import SettingError, counted
from dsnn_bench.core.seeds import derive_seed, generator
from dsnn_bench.core.settings import Section
from dsnn_bench.scoring.out_of_fold import Split
from dsnn_bench.table.dataset import NEVER_TESTED, Dataset
from dsnn_bench.table.features import Text
from dsnn_bench.tasks.outcomes import Outcomes

INNER_FOLDS = 5
# A test fold is lopsided if it exceeds both this multiple of the other folds' mean size and this
# share of all the tested rows.
_TIMES_THE_OTHERS = 5
_LARGE_SHARE = 1 / 3
_ATTEMPTS = 50
"""How often a repeat may try for a partition that no earlier repeat has."""
_FIRST_DISORDER = 0.5
"""How much the first attempt shuffles the groups. Each further attempt adds a tenth."""

Division = tuple[Ints, Ints]
"""Training rows and test rows."""


class CrossValidation(Section):
    """How the rows are split into training and test folds."""

    folds: Annotated[int, Field(ge=2)] = 8
    repeats: Annotated[int, Field(ge=1)] = 2
    seed: int = 0
    group: Text | None = None
    """A column whose equal values are never on both sides of a split."""
    group_duplicates: bool | None = None
    """Keep rows with equal features in one fold. By default, that is done if copies are found."""
    group_lookalikes: bool | None = None
    """Take labels of `group` that look alike, such as P-7 and p7, for one group."""
    order: Text | None = None
    """A column of dates or numbers: train on the past, and test on the next block."""
    fold_column: Text | None = None
    """A column that gives each row's fold."""
    selection: Literal["best", "nested"] = "best"
    """Choose the grid point on all the folds, as the thesis does, or within each training fold."""

    def columns(self) -> list[str]:
        return [name for name in (self.group, self.order, self.fold_column) if name]

    @model_validator(mode="after")
    def _has_one_design(self) -> Self:
        if self.order and self.fold_column:
            raise SettingError("give either `order` or `fold_column`", ("fold_column",))
        if self.group_lookalikes and (self.fold_column or not self.group):
            problem = "it has an effect only with `group`, and without `fold_column`; remove it"
            raise SettingError(problem, ("group_lookalikes",))
        if self.group_duplicates and self.fold_column:
            raise SettingError(
                "the folds of `fold_column` cannot be changed to keep duplicates together; remove "
                "either `group_duplicates` or `fold_column`",
                ("group_duplicates",),
            )
        return self


def make_splits(dataset: Dataset, cv: CrossValidation) -> list[Split]:
    """Return the run's splits, with each outer split followed by its inner ones."""
    splits = []
    all_rows = np.arange(len(dataset.y), dtype=np.int32)
    seeds = [derive_seed(cv.seed, repeat, "folds") for repeat in range(cv.repeats)]
    for repeat, outer in enumerate(_divide(dataset, all_rows, cv.folds, seeds)):
        for fold, (train, test) in enumerate(outer):
            coordinates = (cv.seed, repeat, fold)
            model_seed = derive_seed(*coordinates, "model")
            splits.append(Split(train, test, repeat, fold, None, model_seed))
            if cv.selection == "nested":
                seed = derive_seed(*coordinates, "inner folds")
                (inner,) = _divide(dataset, train, _inner_fold_count(dataset, train), [seed])
                splits += [
                    Split(*rows, repeat, fold, number, derive_seed(*coordinates, number, "model"))
                    for number, rows in enumerate(inner)
                ]
    return splits


def lopsided_sizes(splits: Sequence[Split]) -> list[int]:
    """Return the first repeat's test fold sizes if one is far too large, and otherwise no sizes."""
    sizes = sorted(len(split.test) for split in splits if split.inner is None and not split.repeat)
    *others, largest = sizes
    is_lopsided = largest > max(_TIMES_THE_OTHERS * np.mean(others), _LARGE_SHARE * sum(sizes))
    return sizes if is_lopsided else []


def _inner_fold_count(dataset: Dataset, rows: Ints) -> int:
    outcomes = dataset.outcomes.take(rows)
    if outcomes.times is None:
        unit = "row" if outcomes.groups is None else "group"
        units = outcomes.group_count or len(rows)
        if units < INNER_FOLDS and dataset.folds is None:
            raise SettingError(
                f"nested selection cuts each training set into {INNER_FOLDS} folds, but one has "
                f"only {counted(units, unit)}; use `selection: best`"
            )
        return INNER_FOLDS
    times = len(np.unique(outcomes.times))
    if times < 2:
        raise SettingError(
            "the first block has one time only, too few for nested selection; use fewer folds, or "
            "`selection: best`"
        )
    return min(INNER_FOLDS, times - 1)


def _divide(dataset: Dataset, rows: Ints, folds: int, seeds: list[int]) -> list[list[Division]]:
    """Return the folds of each repeat. A repeat that could only copy an earlier one is left out."""
    outcomes = dataset.outcomes.take(rows)
    if outcomes.times is not None:
        repeats = [_in_time_order(rows, outcomes.times, outcomes.groups, folds)]
    elif dataset.folds is not None and len(published := _by_fold(rows, dataset.folds[rows])) > 1:
        repeats = [published]
    else:
        # Censored rows are a stratum of their own, so that each fold gets rows that count.
        strata = dataset.task.strata(outcomes.y)
        strata = np.where(outcomes.is_counted, strata, strata.max() + 1)
        dealt = _partitions(outcomes, strata, folds, seeds)
        repeats = [_by_fold(rows, fold_of) for fold_of in dealt]
    tested = dataset.outcomes.take(np.concatenate([test for _, test in repeats[0]]))
    for train, _ in chain.from_iterable(repeats):
        if not (len(y := dataset.outcomes.take(train).counted_y) and len(tested.counted_y)):
            problem = "some of these folds have no row that was followed to the horizon"
            raise SettingError(f"{problem}; give a shorter `horizon`")
        dataset.task.check_training_rows(y)
    return repeats


def _by_fold(rows: Ints, fold_of: Ints) -> list[Division]:
    """Return a division for each fold number. Rows marked `NEVER_TESTED` only ever train."""
    tested = np.unique(fold_of[fold_of != NEVER_TESTED])
    return [(rows[fold_of != fold], rows[fold_of == fold]) for fold in tested]


def _in_time_order(rows: Ints, times: Ints, groups: Ints | None, folds: int) -> list[Division]:
    """Cut the rows into blocks of time, and test each but the first on a fit to earlier blocks.

    Rows of a group that appears in the test block are removed from its training rows.
    """
    block_of = _blocks(times, folds + 1)
    divisions = []
    for block in range(1, folds + 1):
        train, test = block_of < block, block_of == block
        if groups is not None:
            train &= ~np.isin(groups, groups[test])
        if not train.any():
            raise SettingError(
                f"every group before block {block + 1} comes back in it, which leaves nothing to "
                "train on; if the model is meant for groups that it has seen, drop `cv.group`, and "
                "list that column under `dataset.reviewed`"
            )
        divisions.append((rows[train], rows[test]))
    return divisions


def _blocks(times: Ints, count: int) -> Ints:
    """Return each row's block. Blocks are as even as can be while equal times stay together."""
    _, time_of, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(sizes) < count:
        raise SettingError(
            f"{count - 1} folds in time order need {count} different times, as the first block "
            f"only trains, but the rows have only {counted(len(sizes), 'time')}; use fewer folds, "
            "or a column with more different times"
        )
    starts = [0]
    rows_before = np.r_[0, sizes.cumsum()]
    for blocks_left in range(count, 1, -1):
        assigned = rows_before[starts[-1]]
        even_end = assigned + (len(times) - assigned) / blocks_left
        nearest = np.abs(rows_before - even_end).argmin()
        # This block, and each one after it, must get at least one time.
        starts.append(int(np.clip(nearest, starts[-1] + 1, len(sizes) - blocks_left + 1)))
    return np.searchsorted(starts, time_of, side="right") - 1


def _partitions(outcomes: Outcomes, strata: Ints, folds: int, seeds: list[int]) -> list[Ints]:
    """Return a different partition for each seed, as an array of each row's fold.

    The list ends early if no new partition turns up.
    """
    unit = "row" if outcomes.groups is None else "group"
    units = outcomes.group_count or len(outcomes)
    if units < folds:
        raise SettingError(
            f"{folds} folds need at least {folds} {unit}s, but have only {counted(units, unit)} "
            "to divide; use fewer folds or more data"
        )
    distinct: dict[bytes, Ints] = {}
    for seed in seeds:
        for attempt in range(_ATTEMPTS):
            attempt_seed = derive_seed(seed, attempt) if attempt else seed
            if outcomes.groups is None:
                fold_of = _partition_rows(strata, folds, attempt_seed)
            else:
                disorder = _FIRST_DISORDER + attempt / 10
                fold_of = _partition_groups(strata, outcomes.groups, folds, attempt_seed, disorder)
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

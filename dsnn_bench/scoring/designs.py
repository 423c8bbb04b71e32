"""The splits, which every model of a run shares: shuffled, in time order, or as published."""

from itertools import chain
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import SettingError, counted
from dsnn_bench.core.seeds import derive_seed
from dsnn_bench.core.settings import Section
from dsnn_bench.scoring.partitions import partitions
from dsnn_bench.scoring.splits import Split
from dsnn_bench.table.dataset import NEVER_TESTED, Dataset
from dsnn_bench.table.features import Text

INNER_FOLDS = 5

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
    """Rows with equal features are never on both sides of a split."""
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
        if self.group_duplicates and self.fold_column:
            raise SettingError(
                "the folds of `fold_column` cannot be changed to keep duplicates together; remove "
                "either `group_duplicates` or `fold_column`",
                ("group_duplicates",),
            )
        return self


def final_seed(cv: CrossValidation) -> int:
    """Return the seed of a model that is trained on all rows."""
    return derive_seed(cv.seed, "all rows", "model")


def make_splits(dataset: Dataset, cv: CrossValidation) -> list[Split]:
    """Return the run's splits, with each outer split followed by its inner ones."""
    splits = []
    all_rows = np.arange(len(dataset.y), dtype=np.int32)
    seeds = [derive_seed(cv.seed, repeat, "folds") for repeat in range(cv.repeats)]
    for repeat, outer in enumerate(_divide(dataset, all_rows, cv.folds, seeds)):
        for fold, (train, test) in enumerate(outer):
            coordinates = (cv.seed, repeat, fold)
            splits.append(
                Split(train, test, repeat, fold, None, derive_seed(*coordinates, "model"))
            )
            if cv.selection == "nested":
                folds = _inner_fold_count(dataset, train)
                (inner,) = _divide(
                    dataset, train, folds, [derive_seed(*coordinates, "inner folds")]
                )
                splits += [
                    Split(*rows, repeat, fold, number, derive_seed(*coordinates, number, "model"))
                    for number, rows in enumerate(inner)
                ]
    return splits


def _inner_fold_count(dataset: Dataset, rows: Ints) -> int:
    if dataset.outcomes.times is None:
        groups = dataset.outcomes.take(rows).groups
        unit, units = ("row", len(rows)) if groups is None else ("group", len(np.unique(groups)))
        if units < INNER_FOLDS and dataset.folds is None:
            raise SettingError(
                f"nested selection cuts each training set into {INNER_FOLDS} folds, but one has "
                f"only {counted(units, unit)}; use `selection: best`"
            )
        return INNER_FOLDS
    times = len(np.unique(dataset.outcomes.times[rows]))
    if times < 2:
        raise SettingError(
            "the first block has one time only, too few for nested selection; use fewer folds, or "
            "`selection: best`"
        )
    return min(INNER_FOLDS, times - 1)


def _divide(dataset: Dataset, rows: Ints, folds: int, seeds: list[int]) -> list[list[Division]]:
    """Return the folds of each repeat. A repeat that could only copy an earlier one is left out."""
    if dataset.outcomes.times is not None:
        repeats = [_in_time_order(dataset, rows, folds)]
    elif dataset.folds is not None and len(published := _by_fold(rows, dataset.folds[rows])) > 1:
        repeats = [published]
    else:
        dealt = partitions(
            dataset.task.strata(dataset.y[rows]), dataset.outcomes.take(rows).groups, folds, seeds
        )
        repeats = [_by_fold(rows, fold_of) for fold_of in dealt]
    for train, _ in chain.from_iterable(repeats):
        dataset.task.check_training_rows(dataset.y[train])
    return repeats


def _by_fold(rows: Ints, fold_of: Ints) -> list[Division]:
    """Return a division for each fold number. Rows marked `NEVER_TESTED` only ever train."""
    tested = np.unique(fold_of[fold_of != NEVER_TESTED])
    return [(rows[fold_of != fold], rows[fold_of == fold]) for fold in tested]


def _in_time_order(dataset: Dataset, rows: Ints, folds: int) -> list[Division]:
    """Cut the rows into blocks of time, and test each but the first on a fit to earlier blocks.

    Rows of a group that appears in the test block are removed from its training rows.
    """
    assert dataset.outcomes.times is not None
    block_of = _blocks(dataset.outcomes.times[rows], folds + 1)
    divisions = []
    for block in range(1, folds + 1):
        train, test = rows[block_of < block], rows[block_of == block]
        if dataset.outcomes.groups is not None:
            train = train[~np.isin(dataset.outcomes.groups[train], dataset.outcomes.groups[test])]
        if not len(train):
            raise SettingError(
                f"every group before block {block + 1} comes back in it, which leaves nothing to "
                "train on; drop `cv.group` if the model is meant for groups that it has seen"
            )
        divisions.append((train, test))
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

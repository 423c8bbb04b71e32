"""The splits, which every model of a run shares: shuffled, in time order, or as published."""

from itertools import chain
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import SettingError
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
                "the folds of `fold_column` cannot be changed", ("group_duplicates",)
            )
        return self


def final_seed(cv: CrossValidation) -> int:
    """For a model that is trained on all rows."""
    return derive_seed(cv.seed, "all rows", "model")


def make_splits(dataset: Dataset, cv: CrossValidation) -> list[Split]:
    """Each outer split, followed by its inner ones."""
    splits, everything = [], np.arange(len(dataset.y), dtype=np.int32)
    seeds = [derive_seed(cv.seed, repeat, "folds") for repeat in range(cv.repeats)]
    for repeat, outer in enumerate(_divide(dataset, everything, cv.folds, seeds)):
        for fold, (train, test) in enumerate(outer):
            at = (cv.seed, repeat, fold)
            splits.append(Split(train, test, repeat, fold, None, derive_seed(*at, "model")))
            if cv.selection == "nested":
                folds = _inner_fold_count(dataset, train)
                (inner,) = _divide(dataset, train, folds, [derive_seed(*at, "inner folds")])
                splits += [
                    Split(*rows, repeat, fold, number, derive_seed(*at, number, "model"))
                    for number, rows in enumerate(inner)
                ]
    return splits


def _inner_fold_count(dataset: Dataset, rows: Ints) -> int:
    if dataset.times is None:
        return INNER_FOLDS
    if (times := len(np.unique(dataset.times[rows]))) < 2:
        raise SettingError("the first block has one time only, too few for nested selection")
    return min(INNER_FOLDS, times - 1)


def _divide(dataset: Dataset, rows: Ints, folds: int, seeds: list[int]) -> list[list[Division]]:
    """The folds of each repeat. A repeat that could only copy an earlier one is left out."""
    if dataset.times is not None:
        repeats = [_in_time_order(dataset, rows, folds)]
    elif dataset.folds is not None and len(published := _by_fold(rows, dataset.folds[rows])) > 1:
        repeats = [published]
    else:
        dealt = partitions(
            dataset.task.strata(dataset.y[rows]), dataset.groups_of(rows), folds, seeds
        )
        repeats = [_by_fold(rows, fold_of) for fold_of in dealt]
    for train, _ in chain.from_iterable(repeats):
        dataset.task.check_training_rows(dataset.y[train])
    return repeats


def _by_fold(rows: Ints, fold_of: Ints) -> list[Division]:
    tested = np.unique(fold_of[fold_of != NEVER_TESTED])
    return [(rows[fold_of != fold], rows[fold_of == fold]) for fold in tested]


def _in_time_order(dataset: Dataset, rows: Ints, folds: int) -> list[Division]:
    """Each block but the first is tested on those before it, less the rows of its own groups."""
    assert dataset.times is not None
    block_of, divisions = _blocks(dataset.times[rows], folds + 1), []
    for block in range(1, folds + 1):
        train, test = rows[block_of < block], rows[block_of == block]
        if dataset.groups is not None:
            train = train[~np.isin(dataset.groups[train], dataset.groups[test])]
        if not len(train):
            raise SettingError(
                f"every group before block {block + 1} comes back in it, which leaves nothing to "
                "train on; drop `cv.group` if the model is meant for groups that it has seen"
            )
        divisions.append((train, test))
    return divisions


def _blocks(times: Ints, count: int) -> Ints:
    """Each row's block. They are as even as can be without parting the rows of one time."""
    _, time_of, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(sizes) < count:
        raise SettingError(
            f"{count - 1} folds in time order need {count} different times, as the first block "
            f"only trains, but there are {len(sizes)}"
        )
    starts, before = [0], np.r_[0, sizes.cumsum()]
    for left in range(count, 1, -1):
        done = before[starts[-1]]
        nearest = np.abs(before - (done + (len(times) - done) / left)).argmin()
        starts.append(int(np.clip(nearest, starts[-1] + 1, len(sizes) - left + 1)))
    return np.searchsorted(starts, time_of, side="right") - 1

"""The folds, which every model of a run shares."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from sklearn import model_selection

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.seeds import derive_seed
from dsnn_bench.core.settings import Section
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Text

INNER_FOLDS = 5
_UNUSED, _TRAIN, _TEST = 0, 1, 2


class CrossValidation(Section):
    folds: Annotated[int, Field(ge=2)] = 8
    repeats: Annotated[int, Field(ge=1)] = 2
    seed: int = 0
    group: Text | None = None
    """A column whose equal values stay in one fold."""
    selection: Literal["best", "nested"] = "best"
    """Choose the grid point on all the folds, as the thesis does, or within each training fold."""


@dataclass(frozen=True, eq=False)
class Split:
    repeat: int
    fold: int
    inner: int | None
    """Under nested selection, which split of that fold's training rows this is."""
    roles: Ints
    seed: int

    @property
    def train(self) -> Ints:
        return np.flatnonzero(self.roles == _TRAIN)

    @property
    def test(self) -> Ints:
        return np.flatnonzero(self.roles == _TEST)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.roles)


def make_splits(dataset: Dataset, cv: CrossValidation) -> list[Split]:
    """Each outer split, followed by its inner ones."""
    splits, everything = [], np.arange(len(dataset.y))
    for repeat in range(cv.repeats):
        outer = _divide(dataset, everything, cv.folds, derive_seed(cv.seed, repeat, "folds"))
        for fold, roles in enumerate(outer):
            coordinates = (cv.seed, repeat, fold)
            splits.append(
                split := Split(repeat, fold, None, roles, derive_seed(*coordinates, "model"))
            )
            if cv.selection == "nested":
                inner = _divide(
                    dataset, split.train, INNER_FOLDS, derive_seed(*coordinates, "inner folds")
                )
                splits += [
                    Split(repeat, fold, number, roles, derive_seed(*coordinates, number, "model"))
                    for number, roles in enumerate(inner)
                ]
    return splits


def _divide(dataset: Dataset, rows: Ints, folds: int, seed: int) -> list[Ints]:
    y = dataset.y[rows]
    groups = None if dataset.groups is None else dataset.groups[rows]
    units, unit = (len(rows), "rows") if groups is None else (len(np.unique(groups)), "groups")
    if units < folds:
        raise SettingError(f"{folds} folds need at least {folds} {unit}, but there are {units}")
    # scikit-learn will not stratify unless some class has a row for every fold.
    strata = y if np.bincount(y).max() >= folds else np.zeros_like(y)
    kind = (
        model_selection.StratifiedKFold if groups is None else model_selection.StratifiedGroupKFold
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        divisions = list(kind(folds, shuffle=True, random_state=seed).split(rows, strata, groups))
    roles = np.full((folds, len(dataset.y)), _UNUSED, dtype=np.int8)
    for role, (train, test) in zip(roles, divisions, strict=True):
        if not len(test):
            raise SettingError(f"the {unit} are too uneven to fill {folds} folds; use fewer")
        if len(np.unique(y[train])) < 2:
            only = dataset.classes[y[train][0]]
            raise SettingError(
                f"a fold would train on class {only!r} alone; the others need more {unit}"
            )
        role[rows[train]], role[rows[test]] = _TRAIN, _TEST
    return list(roles)

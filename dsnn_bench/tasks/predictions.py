"""What a model said of some rows, beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Predictions:
    truth: Array
    predicted: Array
    scores: Floats | None = None
    """A column for each class, if the model gives any."""
    are_probabilities: bool = False
    positive: int | None = None
    """The class that sensitivity and its kin speak of. With none, they average over classes."""
    fold: Ints | None = None
    """Where several fits are pooled, which one each row came from."""

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            scores=None if self.scores is None else self.scores[rows],
            fold=None if self.fold is None else self.fold[rows],
        )

    def rows_by_fold(self) -> list[Ints]:
        if self.fold is None:
            return [np.arange(len(self.truth))]
        return [np.flatnonzero(self.fold == fold) for fold in np.unique(self.fold)]


def made_alike(folds: Sequence[Predictions]) -> list[Predictions]:
    """Keep only what every fold gives, since one grid point may give scores and another none."""
    if any(part.scores is None for part in folds):
        return [replace(part, scores=None, are_probabilities=False) for part in folds]
    are_probabilities = all(part.are_probabilities for part in folds)
    return [replace(part, are_probabilities=are_probabilities) for part in folds]


def pooled(folds: Sequence[Predictions]) -> Predictions:
    scores = [part.scores for part in folds if part.scores is not None]
    return replace(
        folds[0],
        truth=np.concatenate([part.truth for part in folds]),
        predicted=np.concatenate([part.predicted for part in folds]),
        scores=np.vstack(scores) if scores else None,
        fold=np.repeat(np.arange(len(folds)), [len(part.truth) for part in folds]),
    )


def averaged(parts: Sequence[Predictions], weights: Sequence[float]) -> Predictions:
    """The weighted mean of several models' numbers, or of their probabilities, for the same rows.

    The weights must add up to 1.
    """
    answers = [part.predicted if part.scores is None else part.scores for part in parts]
    mean = np.add.reduce([weight * own for weight, own in zip(weights, answers, strict=True)])
    if parts[0].scores is None:
        return replace(parts[0], predicted=mean)
    # Rounding errors must not decide between two classes that tie.
    return replace(parts[0], predicted=mean.round(12).argmax(axis=1), scores=mean)

"""What a model said of some rows, beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dsnn_bench.core.arrays import Array, Bools, Floats, Ints

TIE_DECIMALS = 12
"""Probabilities are rounded before they decide a class, so that rounding errors decide nothing."""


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
    thresholds: Floats | None = None
    """For each row, the probability from which it was called positive, if a spec sets one."""

    @property
    def is_positive(self) -> Bools:
        return self.truth == self.positive

    @property
    def positive_scores(self) -> Floats:
        assert self.scores is not None
        return self.scores[:, self.positive]

    def at_threshold(self, threshold: float) -> Self:
        """The same probabilities of two classes, with each row's class decided again."""
        assert self.positive is not None
        predicted = classes_at_threshold(self.positive_scores, self.positive, threshold)
        thresholds = np.broadcast_to(threshold, len(predicted))
        return replace(self, predicted=predicted, thresholds=thresholds)

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            scores=None if self.scores is None else self.scores[rows],
            fold=None if self.fold is None else self.fold[rows],
            thresholds=None if self.thresholds is None else self.thresholds[rows],
        )

    def rows_by_fold(self) -> list[Ints]:
        if self.fold is None:
            return [np.arange(len(self.truth))]
        return [np.flatnonzero(self.fold == fold) for fold in np.unique(self.fold)]


def classes_at_threshold(probabilities: Floats, positive: int, threshold: float) -> Ints:
    """Each row's class, 0 or 1, from its probability of the class `positive`."""
    return np.where(probabilities.round(TIE_DECIMALS) >= threshold, positive, 1 - positive)


def made_alike(folds: Sequence[Predictions]) -> list[Predictions]:
    """Keep only what every fold gives, since one grid point may give scores and another none."""
    if any(part.scores is None for part in folds):
        return [replace(part, scores=None, are_probabilities=False) for part in folds]
    are_probabilities = all(part.are_probabilities for part in folds)
    return [replace(part, are_probabilities=are_probabilities) for part in folds]


def pooled(folds: Sequence[Predictions]) -> Predictions:
    scores = [part.scores for part in folds if part.scores is not None]
    thresholds = [part.thresholds for part in folds if part.thresholds is not None]
    return replace(
        folds[0],
        truth=np.concatenate([part.truth for part in folds]),
        predicted=np.concatenate([part.predicted for part in folds]),
        scores=np.vstack(scores) if scores else None,
        fold=np.repeat(np.arange(len(folds)), [len(part.truth) for part in folds]),
        thresholds=np.concatenate(thresholds) if thresholds else None,
    )


def averaged(parts: Sequence[Predictions], weights: Sequence[float]) -> Predictions:
    """The weighted mean of several models' numbers, or of their probabilities, for the same rows.

    The weights must add up to 1.
    """
    answers = [part.predicted if part.scores is None else part.scores for part in parts]
    mean = np.add.reduce([weight * own for weight, own in zip(weights, answers, strict=True)])
    if parts[0].scores is None:
        return replace(parts[0], predicted=mean)
    predicted = mean.round(TIE_DECIMALS).argmax(axis=1)
    return replace(parts[0], predicted=predicted, scores=mean, thresholds=None)

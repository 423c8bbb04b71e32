"""From out-of-fold predictions to fold scores, a chosen grid point and a summary row."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints, one_hot
from dsnn_bench.scoring.metrics import METRICS, Predictions
from dsnn_bench.scoring.selection import best_point, bias_corrected


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """The predictions of one label's whole grid."""

    outer: list[list[Predictions | None]]
    """Grid points x folds, in the order of the folds. None where a fit failed."""
    inner: list[list[list[Predictions | None]]] | None = None
    """Grid points x folds x inner folds, under nested selection."""

    @property
    def failed(self) -> bool:
        inner = [folds for point in self.inner or [] for folds in point]
        return any(found is None for folds in self.outer + inner for found in folds)


@dataclass(frozen=True, eq=False)
class Summary:
    """What a finished grid search comes to."""

    selected_by: str
    point: int
    chosen: Ints
    """The grid point that each fold counts: the best overall, or its own choice if nested."""
    row: dict[str, float]
    fold_accuracies: list[float]
    confusion: list[list[int]]


def pooled(parts: Sequence[Any]) -> Predictions:
    scores = None if parts[0].scores is None else np.vstack([part.scores for part in parts])
    truth = np.concatenate([part.truth for part in parts])
    predicted = np.concatenate([part.predicted for part in parts])
    return Predictions(truth, predicted, scores, parts[0].are_probabilities)


@dataclass(frozen=True, eq=False)
class Scorer:
    """The folds and the metrics that all grid searches of a run share."""

    y: Ints
    tests: list[Ints]
    """Each fold's test rows, repeat by repeat."""
    repeats: int
    metrics: Sequence[str]
    """The first one selects."""
    groups: Ints | None
    seed: int

    @property
    def reported_metrics(self) -> list[str]:
        return list(dict.fromkeys(["accuracy", *self.metrics]))

    @cached_property
    def pools_folds(self) -> bool:
        """Whether some fold lacks a class, so that only accuracy means anything fold by fold."""
        return any(len(np.unique(self.y[test])) <= self.y.max() for test in self.tests)

    def fold_scores(self, folds: Sequence[Predictions | None], name: str) -> Floats:
        metric = METRICS[name]
        if name == "accuracy" or not self.pools_folds:
            return np.array([math.nan if found is None else metric.of(found) for found in folds])
        scores = [
            math.nan if None in repeat else metric.of(pooled(repeat))
            for repeat in self._split(folds)
        ]
        return np.repeat(scores, len(folds) // self.repeats)

    def by_repeat(self, folds: Sequence[Any]) -> list[Predictions]:
        """For each repeat, every row's prediction, in the table's order."""
        pairs = zip(self._split(folds), self._split(self.tests), strict=True)
        return [pooled(parts).take(np.concatenate(tests).argsort()) for parts, tests in pairs]

    def selecting_metric(self, predictions: OutOfFold) -> str:
        """The first metric, or accuracy for a model that cannot give it."""
        values = [self.fold_scores(folds, self.metrics[0]) for folds in predictions.outer]
        return "accuracy" if np.isnan(values).any() else self.metrics[0]

    def summarise(self, predictions: OutOfFold) -> Summary:
        name = self.selecting_metric(predictions)
        metric = METRICS[name]
        if predictions.inner:
            inner = [[metric.of(pooled(parts)) for parts in point] for point in predictions.inner]
            chosen = best_point(np.array(inner), metric)
        else:
            means = np.array([self.fold_scores(folds, name).mean() for folds in predictions.outer])
            chosen = np.full(len(self.tests), best_point(means, metric))
        counted = [predictions.outer[point][fold] for fold, point in enumerate(chosen)]
        accuracies = self.fold_scores(counted, "accuracy")
        everything = [self.by_repeat(folds) for folds in predictions.outer]
        corrected = bias_corrected(everything, metric, self.groups, self.seed)
        row = self.means(counted) | {
            "std": float(accuracies.std(ddof=1)),
            "corrected": corrected.accuracy,
            "corrected_low": corrected.low,
            "corrected_high": corrected.high,
        }
        classes, found = self.y.max() + 1, pooled(counted)
        confusion = one_hot(found.truth, classes).T.astype(int) @ one_hot(found.predicted, classes)
        commonest = Counter(sorted(chosen.tolist())).most_common(1)[0][0]
        return Summary(
            name, commonest, chosen, row, accuracies.round(8).tolist(), confusion.tolist()
        )

    def means(self, folds: Sequence[Predictions | None]) -> dict[str, float]:
        return {name: float(self.fold_scores(folds, name).mean()) for name in self.reported_metrics}

    def baseline(self) -> dict[str, float]:
        """Always answer the training fold's commonest class."""
        folds = []
        for test in self.tests:
            counts = np.bincount(np.delete(self.y, test), minlength=self.y.max() + 1)
            shares = np.tile(counts / counts.sum(), (len(test), 1))
            folds.append(Predictions(self.y[test], shares.argmax(axis=1), shares, True))
        return self.means(folds)

    def _split(self, items: Sequence[Any]) -> list[Sequence[Any]]:
        folds = len(items) // self.repeats
        return [items[start : start + folds] for start in range(0, len(items), folds)]

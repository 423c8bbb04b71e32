"""From out-of-fold predictions to fold scores, a chosen grid point and its estimates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.scoring.bootstrap import Estimate, best_point, bias_corrected, with_interval
from dsnn_bench.scoring.out_of_fold import PointPredictions, RunPredictions
from dsnn_bench.tasks.metrics import Metric, mean_of_known
from dsnn_bench.tasks.predictions import Predictions, pooled

Folds = Sequence[Predictions | None]
Points = Sequence[PointPredictions]


class Selection(NamedTuple):
    metric: Metric
    best: int
    """The point that does best over all folds, and so the one to train on all rows."""
    by_fold: Ints
    """The point that each fold counts: that one or, if nested, its own choice."""

    @property
    def commonest(self) -> int:
        return Counter(sorted(self.by_fold.tolist())).most_common(1)[0][0]


@dataclass(frozen=True, eq=False)
class Scorer:
    run: RunPredictions
    names: Sequence[str]
    """Of the metrics. The first is the primary one."""
    seed: int

    @property
    def primary(self) -> Metric:
        return self.run.task.metric(self.names[0])

    @property
    def metrics(self) -> list[Metric]:
        task = self.run.task
        return list(map(task.metric, dict.fromkeys([task.default_metric, *self.names])))

    @cached_property
    def has_incomplete_fold(self) -> bool:
        run = self.run
        return not all(run.task.is_complete(run.rows.y[split.test]) for split in run.splits)

    def pools(self, metric: Metric) -> bool:
        """Whether it has a value for each repeat only, and none of each fold's own."""
        return metric.needs_complete_fold and self.has_incomplete_fold

    def fold_scores(self, folds: Folds, metric: Metric) -> Floats:
        if self.pools(metric):
            scores = [metric.of(_pooled(own)) for own in self._by_repeat(folds)]
            return np.array(scores)[[split.repeat for split in self.run.splits]]
        if metric.of_answers and (whole := _pooled(folds)):  # a silent fold is not a silent model
            in_fold = np.arange(len(folds))[:, None] == whole.fold
            return metric.weighted(whole, in_fold.astype(float))
        return np.array([metric.of(found) for found in folds])

    def mean(self, folds: Folds, metric: Metric) -> float:
        return mean_of_known(self.fold_scores(folds, metric))

    def select(self, points: Points) -> Selection:
        """By the primary metric or, if these models cannot give it, by the task's own."""
        for metric in (self.primary, self.metrics[0]):
            means = np.array([self.mean(point.outer, metric) for point in points])
            if not np.isnan(means).any():
                break
        best = int(best_point(means, metric))
        if not points[0].inner:
            return Selection(metric, best, np.full(len(self.run.splits), best))
        scores = [[metric.of(_pooled(folds)) for folds in point.inner] for point in points]
        return Selection(metric, best, best_point(np.array(scores), metric))

    def corrected(self, points: Points, selecting: Metric) -> list[Estimate]:
        """For each metric."""
        tests = [np.concatenate(own) for own in self._by_repeat([s.test for s in self.run.splits])]
        in_row_order = [
            [
                pooled(folds).take(rows.argsort())
                for folds, rows in zip(self._by_repeat(point.outer), tests, strict=True)
            ]
            for point in points
        ]
        groups = self.run.rows.groups
        groups = None if groups is None else groups[np.sort(tests[0])]
        return bias_corrected(in_row_order, selecting, self.metrics, groups, self.seed)

    def on_test_file(self, found: Predictions) -> list[Estimate]:
        assert self.run.test_rows
        groups = self.run.test_rows.groups
        if groups is not None and not groups.any():  # one site: the interval is for that site
            groups = None
        return [with_interval(found, metric, groups, self.seed) for metric in self.metrics]

    def baselines(self) -> dict[str, dict[str, float]]:
        """The task's usual one, then any that the primary metric prefers on the training rows."""
        task, y, test = self.run.task, self.run.rows.y, self.run.test_rows
        training = y[self.run.splits[-1].train]
        on_training = task.baselines(training, training)
        names, scores = (
            list(on_training),
            np.array(list(map(self.primary.of, on_training.values()))),
        )
        folds = [task.baselines(y[split.train], y[split.test]) for split in self.run.splits]
        found = {}
        for name in (names[0], names[best_point(scores, self.primary)]):
            own = [fold[name] for fold in folds]
            found[name] = {metric.name: self.mean(own, metric) for metric in self.metrics}
            found[name] |= {  # pooled, as the intervals are, which can be far from the folds' mean
                f"{metric.name}_corrected": float(
                    np.mean([metric.of(pooled(repeat)) for repeat in self._by_repeat(own)])
                )
                for metric in self.metrics
                if metric.needs == "values"
            }
            if test:
                final = task.baselines(y, test.y)[name]
                found[name] |= {f"test_{metric.name}": metric.of(final) for metric in self.metrics}
        return found

    def _by_repeat(self, items: Sequence[Any]) -> list[list[Any]]:
        repeats: dict[int, list[Any]] = {}
        for split, item in zip(self.run.splits, items, strict=True):
            repeats.setdefault(split.repeat, []).append(item)
        return list(repeats.values())


def _pooled(folds: Folds) -> Predictions | None:
    """None if a fit failed."""
    finished = [found for found in folds if found]
    return pooled(finished) if len(finished) == len(folds) else None

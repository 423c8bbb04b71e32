"""From out-of-fold predictions to fold scores, a chosen grid point and its estimates."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.scoring.bootstrap import Estimate, around, draws, with_interval
from dsnn_bench.scoring.out_of_fold import PointPredictions, RunPredictions
from dsnn_bench.scoring.redrawn import BlockScores, Redrawn
from dsnn_bench.scoring.selection import (
    best_point,
    by_mean_score,
    by_pooled_score,
    choose_for_each_fold,
)
from dsnn_bench.tasks.metrics import Metric, mean_of_known
from dsnn_bench.tasks.predictions import Predictions, made_alike, pooled

log = logging.getLogger(__name__)

Folds = Sequence[Predictions | None]
Points = Sequence[PointPredictions]


class Selection(NamedTuple):
    """Which of a label's grid points count, as indices."""

    metric: Metric
    best: int
    """The point that does best over all folds, and so the one to train on all rows."""
    for_mean: list[int]
    """Each fold's point in the plain mean: the best one or, if nested, the fold's own choice."""
    for_estimate: list[int]
    """Each fold's point in the corrected estimate. It was chosen without that fold's scores."""

    @property
    def commonest(self) -> int:
        return Counter(sorted(self.for_mean)).most_common(1)[0][0]


def predictions_at(points: Points, chosen: Sequence[int]) -> list[Predictions]:
    """Each fold's predictions at its chosen point. No fit may have failed."""
    folds: list[Any] = [points[point].outer[fold] for fold, point in enumerate(chosen)]
    return made_alike(folds)


@dataclass(frozen=True, eq=False)
class Scorer:
    run: RunPredictions
    names: Sequence[str]
    """Of the metrics. The first is the primary one."""
    seed: int
    _point_scores: dict[tuple[PointPredictions, Metric], Floats] = field(default_factory=dict)
    _inner_scores: dict[tuple[PointPredictions, Metric], list[float]] = field(default_factory=dict)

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
        if not (metric.needs_complete_fold and self.has_incomplete_fold):
            return False
        return not (metric.needs == "labels" and self._pooling_misleads)

    @cached_property
    def _pooling_misleads(self) -> bool:
        """Whether the folds that have two classes must be scored one by one instead.

        Where the majority class changes between the training sets, a model that only names it
        would get a pooled score far from chance. But if most folds have one class, as under
        leave-one-out, too few are left to score.
        """
        y, splits = self.run.rows.y, self.run.splits
        majorities = {np.bincount(y[split.train]).argmax() for split in splits}
        mixed_folds = sum(len(np.unique(y[split.test])) > 1 for split in splits)
        return len(majorities) > 1 and 2 * mixed_folds >= len(splits)

    def fold_scores(self, folds: Folds, metric: Metric) -> Floats:
        if self.pools(metric):
            scores = [metric.of(_pooled(own)) for own in self._by_repeat(folds)]
            return np.array(scores)[self.run.repeats]
        if metric.of_answers and (whole := _pooled(folds)):  # a silent fold is not a silent model
            in_fold = np.arange(len(folds))[:, None] == whole.fold
            return metric.weighted(whole, in_fold.astype(float))
        return np.array([metric.of(found) for found in folds])

    def point_scores(self, point: PointPredictions, metric: Metric) -> Floats:
        """Its `fold_scores`. They are remembered, as a search's points are chosen from often."""
        if (point, metric) not in self._point_scores:
            self._point_scores[point, metric] = self.fold_scores(point.outer, metric)
        return self._point_scores[point, metric]

    def _scores_on_inner_folds(self, point: PointPredictions, metric: Metric) -> list[float]:
        if (point, metric) not in self._inner_scores:
            self._inner_scores[point, metric] = [metric.of(_pooled(own)) for own in point.inner]
        return self._inner_scores[point, metric]

    def mean(self, folds: Folds, metric: Metric) -> float:
        return mean_of_known(self.fold_scores(folds, metric))

    def select(self, points: Points) -> Selection:
        metric, scores = self._scores_to_choose_by(points)
        selector, count = by_mean_score(scores, metric), len(self.run.splits)
        best = int(selector(np.arange(count)))
        if points[0].inner:
            inner = [self._scores_on_inner_folds(point, metric) for point in points]
            nested = best_point(np.array(inner), metric).tolist()
            return Selection(metric, best, nested, nested)
        if self.pools(metric) and len(points) > 1:
            whole: list[Any] = [_pooled(point.outer) for point in points]
            selector = by_pooled_score(whole, metric, np.ones((1, len(whole[0].truth))))
        chosen = [choice.item() for choice in choose_for_each_fold(selector, self.run.repeats)]
        return Selection(metric, best, [best] * count, chosen)

    def _scores_to_choose_by(self, points: Points) -> tuple[Metric, Floats]:
        """Points x folds, by the primary metric or, if a point cannot give it, the task's own."""

        def scores_by(metric: Metric) -> Floats:
            return np.array([self.point_scores(point, metric) for point in points])

        scores = scores_by(self.primary)
        if np.isnan(scores).all(axis=1).any():
            return self.metrics[0], scores_by(self.metrics[0])
        return self.primary, scores

    def warn_of_fallback(self, label: str, used: Metric) -> None:
        """Say so if a choice was not made by the primary metric."""
        if used != self.primary:
            message = "%s gives no %s, so %s chose its settings"
            log.warning(message, label, self.primary.noun, used.noun)

    def redraw(
        self, points: Points, selection: Selection, metrics: Sequence[Metric]
    ) -> dict[Metric, Redrawn]:
        """The bootstrap of a label's estimates. `metrics` must hold the one that selects."""
        folds: list[Any] = [point.outer for point in points]
        is_scored = {m: ~np.isnan([self.point_scores(one, m) for one in points]) for m in metrics}
        blocks = defaultdict(list)
        for weights in self._draws_by_fold():
            scores = {
                m: BlockScores(m, folds, is_scored[m], self.pools(m), self.run.repeats, weights)
                for m in metrics
            }
            draw_count = len(weights[0])
            as_chosen = np.repeat(np.array(selection.for_estimate)[:, None], draw_count, axis=1)
            chosen_again = scores[selection.metric].choices() if len(points) > 1 else as_chosen
            for metric, own in scores.items():
                blocks[metric].append([own.means(chosen_again), own.means(as_chosen)])
        return {metric: Redrawn(*np.hstack(blocks[metric])) for metric in metrics}

    def estimate(self, folds: Folds, metric: Metric, redrawn: Redrawn) -> Estimate:
        """The mean over folds whose grid points were chosen without them, and its interval."""
        # The bootstrap never trains again, so it misses how much fits vary with their rows.
        # Nadeau and Bengio (2003) allow for that by raising the variance of a mean over k folds
        # from 1 / k to 1 / k + test rows / training rows, as our t-test does.
        least_variance = (1 + self.run.fold_count * self.run.test_share) * redrawn.sampling_variance
        return around(self.mean(folds, metric), redrawn.chosen_again, least_variance, metric)

    def _draws_by_fold(self) -> Iterator[list[Floats]]:
        """Blocks of draws of the tested rows. A row has the same weight in every repeat."""
        tests = [split.test for split in self.run.splits]
        tested = np.unique(np.concatenate(tests))
        places = [np.searchsorted(tested, rows) for rows in tests]
        groups = None if self.run.rows.groups is None else self.run.rows.groups[tested]
        for weights in draws(len(tested), groups, self.seed):
            yield [weights[:, rows] for rows in places]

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
    return pooled(made_alike(finished)) if len(finished) == len(folds) else None

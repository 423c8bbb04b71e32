"""From out-of-fold predictions to fold scores, a chosen grid point and its estimates."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.scoring.bootstrap import Estimate, around, draws
from dsnn_bench.scoring.out_of_fold import PointPredictions, RunPredictions
from dsnn_bench.scoring.redrawn import BlockScores, Redrawn
from dsnn_bench.scoring.selection import (
    Selector,
    best_point,
    by_mean_score,
    by_pooled_score,
    choose_for_each_fold,
)
from dsnn_bench.tasks.metrics import Metric, mean_of_known
from dsnn_bench.tasks.predictions import Predictions, made_alike, pooled

log = logging.getLogger(__name__)

_SLOPE_VARIANCE_FACTOR = 1.4
"""The folds' models overfit more than the final one, so the slope's plain interval held the final
model's slope in only 87% to 92% of generated datasets. This factor was set to close that gap."""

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
    _threshold_scores: dict[tuple[PointPredictions, bytes], float] = field(default_factory=dict)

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
        if metric.of_calibration:  # One fold's few events would give a biased or infinite value.
            return True
        if not (metric.needs_complete_fold and self.has_incomplete_fold):
            return False
        return not (metric.needs == "labels" and self.pooling_misleads)

    @cached_property
    def pooling_misleads(self) -> bool:
        """Whether the folds that have two classes must be scored one by one instead.

        Where the majority class changes between the training sets, a model that only names it
        would get a pooled score far from chance. But if most folds have one class, as under
        leave-one-out, too few are left to score.
        """
        y, splits = self.run.rows.y, self.run.splits
        majorities = {np.bincount(y[split.train]).argmax() for split in splits}
        mixed_folds = sum(len(np.unique(y[split.test])) > 1 for split in splits)
        return len(majorities) > 1 and 2 * mixed_folds >= len(splits)

    def can_compare_models_by(self, metric: Metric) -> bool:
        """Net benefit weighs a false alarm by the threshold, so the models must share that."""
        if metric.name == "net_benefit":
            return not self.chooses_thresholds
        return not metric.of_calibration

    @property
    def chooses_thresholds(self) -> bool:
        return self.run.threshold is not None and self.run.threshold.is_chosen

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
        moves_with_threshold = self.chooses_thresholds and metric.depends_on_threshold
        if moves_with_threshold and len(points) > 1:
            selector = self._by_score_at_own_threshold(points, metric)
        best = int(selector(np.arange(count)))
        if points[0].inner:
            inner = [self._scores_on_inner_folds(point, metric) for point in points]
            nested = best_point(np.array(inner), metric).tolist()
            return Selection(metric, best, nested, nested)
        if self.pools(metric) and len(points) > 1 and not moves_with_threshold:
            whole: list[Any] = [_pooled(point.outer) for point in points]
            selector = by_pooled_score(whole, metric, np.ones((1, len(whole[0].truth))))
        chosen = [choice.item() for choice in choose_for_each_fold(selector, self.run.repeats)]
        return Selection(metric, best, [best] * count, chosen)

    def _by_score_at_own_threshold(self, points: Points, metric: Metric) -> Selector[Ints]:
        """The folds that choose a grid point also choose the thresholds at which they compare them.

        Their stored scores will not do, as the fold that is held out helped to set those.
        """

        def score(point: PointPredictions, folds: Ints) -> float:
            if (key := (point, folds.tobytes())) not in self._threshold_scores:
                evidence = _pooled([point.outer[fold] for fold in folds])
                assert evidence
                assert self.run.threshold
                self._threshold_scores[key] = metric.of(self.run.threshold.applied_to(evidence))
            return self._threshold_scores[key]

        return lambda folds: best_point(np.array([score(one, folds) for one in points]), metric)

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
                means = own.means(as_chosen)
                # Calibration needs a regression for each draw, too slow over every point's rows.
                keeps_points = len(points) == 1 or metric.of_calibration
                blocks[metric].append([means if keeps_points else own.means(chosen_again), means])
        return {metric: Redrawn(*np.hstack(blocks[metric])) for metric in metrics}

    def estimate(self, folds: Folds, metric: Metric, redrawn: Redrawn) -> Estimate:
        """The mean over folds whose grid points were chosen without them, and its interval."""
        least_variance = self.variance_factor(metric) * redrawn.sampling_variance
        return around(self.mean(folds, metric), redrawn.chosen_again, least_variance, metric)

    def variance_factor(self, metric: Metric) -> float:
        """By how much an estimate's variance exceeds the bootstrap's."""
        # A model is calibrated to its training rows, so it errs by as much as those rows differ
        # from new ones. The bootstrap measures just that.
        if metric.of_calibration:
            return _SLOPE_VARIANCE_FACTOR if metric.name == "calibration_slope" else 1.0
        # The bootstrap never trains again, so it misses how much fits vary with their rows.
        # Nadeau and Bengio (2003) allow for that by raising the variance of a mean over k folds
        # from 1 / k to 1 / k + test rows / training rows, as our t-test does.
        return 1 + self.run.fold_count * self.run.test_share

    def _draws_by_fold(self) -> Iterator[list[Floats]]:
        """Blocks of draws of the tested rows. A row has the same weight in every repeat."""
        tests = [split.test for split in self.run.splits]
        tested = np.unique(np.concatenate(tests))
        places = [np.searchsorted(tested, rows) for rows in tests]
        groups = None if self.run.rows.groups is None else self.run.rows.groups[tested]
        for weights in draws(len(tested), groups, self.seed):
            yield [weights[:, rows] for rows in places]

    def baselines(self) -> dict[str, dict[str, float]]:
        """The task's usual one, then any that the primary metric prefers on the training rows."""
        y, test = self.run.rows.y, self.run.test_rows
        training = y[self.run.splits[-1].train]
        on_training = self._baselines(training, training)
        names, scores = (
            list(on_training),
            np.array(list(map(self.primary.of, on_training.values()))),
        )
        folds = [self._baselines(y[split.train], y[split.test]) for split in self.run.splits]
        found = {}
        for name in (names[0], names[best_point(scores, self.primary)]):
            own = [fold[name] for fold in folds]
            found[name] = {metric.name: self.mean(own, metric) for metric in self.metrics}
            if test:
                final = self._baselines(y, test.y)[name]
                found[name] |= {f"test_{metric.name}": metric.of(final) for metric in self.metrics}
        return found

    def _baselines(self, training: Array, truth: Array) -> dict[str, Predictions]:
        baselines = self.run.task.baselines(training, truth)
        if rule := self.run.threshold:
            return {name: rule.for_baseline(found) for name, found in baselines.items()}
        return baselines

    def _by_repeat(self, items: Sequence[Any]) -> list[list[Any]]:
        repeats: dict[int, list[Any]] = {}
        for split, item in zip(self.run.splits, items, strict=True):
            repeats.setdefault(split.repeat, []).append(item)
        return list(repeats.values())


def _pooled(folds: Folds) -> Predictions | None:
    """None if a fit failed."""
    finished = [found for found in folds if found]
    return pooled(made_alike(finished)) if len(finished) == len(folds) else None

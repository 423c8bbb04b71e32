"""From out-of-fold predictions to fold scores, a chosen grid point and its estimates."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.scoring.intervals import (
    Estimate,
    Measurement,
    Training,
    instability,
    interval,
    least_gap,
)
from dsnn_bench.scoring.jackknife import Jackknife, Part
from dsnn_bench.scoring.out_of_fold import PointPredictions, RunPredictions
from dsnn_bench.scoring.selection import (
    Selector,
    best_point,
    by_mean_score,
    by_pooled_score,
    choose_for_each_fold,
    folds_by_repeat,
)
from dsnn_bench.tasks.formulas import squared_errors
from dsnn_bench.tasks.metrics import Metric, mean_of_known
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions, made_alike, pooled

log = logging.getLogger(__name__)

_MOST_INSTABILITY = 1 / 3
"""That of a single tree or of KNN, the least stable models in our simulations."""
_UNEQUAL = 2

Folds = Sequence[Predictions | None]
Points = Sequence[PointPredictions]


class Selection(NamedTuple):
    """The grid points that were chosen for a label, as indices into its list of points."""

    metric: Metric
    """The metric by which the points were chosen."""
    best: int
    """The point that does best over all folds, and so the one to train on all rows."""
    for_mean: list[int]
    """Each fold's point in the plain mean: the best one or, if nested, the fold's own choice."""
    for_estimate: list[int]
    """Each fold's point in the corrected estimate. It was chosen without that fold's scores."""
    selector: Selector[int]
    """Chooses a point by the scores of some test folds."""

    @property
    def commonest(self) -> int:
        """The point that most folds use in the plain mean. A tie goes to the earliest point."""
        return Counter(sorted(self.for_mean)).most_common(1)[0][0]


def predictions_at(points: Points, chosen: Sequence[int]) -> list[Predictions]:
    """Return each fold's predictions at its chosen grid point. No fit may have failed."""
    folds: list[Any] = [points[point].outer[fold] for fold, point in enumerate(chosen)]
    return made_alike(folds)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores a run's predictions, chooses each label's grid points and measures its estimates."""

    run: RunPredictions
    names: Sequence[str]
    """The names of the metrics that the spec asks for. The first is the primary metric."""
    seed: int
    _point_scores: dict[tuple[PointPredictions, Metric], Floats] = field(default_factory=dict)
    _inner_scores: dict[tuple[PointPredictions, Metric], list[float]] = field(default_factory=dict)
    _threshold_scores: dict[tuple[PointPredictions, bytes], float] = field(default_factory=dict)

    @property
    def primary(self) -> Metric:
        return self.run.task.metric(self.names[0])

    @property
    def metrics(self) -> list[Metric]:
        """The task's default metric, followed by the other metrics that the spec asks for."""
        task = self.run.task
        return list(map(task.metric, dict.fromkeys([task.default_metric, *self.names])))

    @property
    def chooses_thresholds(self) -> bool:
        """Whether each model gets a threshold of its own, chosen to reach a goal."""
        return self.run.threshold is not None and self.run.threshold.is_chosen

    @cached_property
    def has_incomplete_fold(self) -> bool:
        """Whether some test fold lacks a class or, in regression, has a constant target."""
        tested = (self.run.rows.outcomes.take(split.test) for split in self.run.splits)
        return not all(self.run.task.is_complete(rows.counted_y) for rows in tested)

    def pools(self, metric: Metric) -> bool:
        """Return whether a metric is computed on each repeat's pooled folds, not fold by fold."""
        if metric.of_calibration:  # One fold's few events would give a biased or infinite value.
            return True
        if metric.of_answers and self._has_unequally_weighted_classes:
            return True
        # A fold that lacks a class cannot show how the weights balance the classes.
        is_weighted = self.run.rows.outcomes.weights is not None
        if not ((metric.needs_complete_fold or is_weighted) and self.has_incomplete_fold):
            return False
        return not (metric.needs == "labels" and self.pooling_misleads)

    @cached_property
    def _has_unequally_weighted_classes(self) -> bool:
        """Whether one class's rows weigh far more. A fold's precision then rests on very few."""
        outcomes = self.run.rows.outcomes
        means = pd.Series(outcomes.relative_weights).groupby(outcomes.y).mean()
        return outcomes.sample_weight is not None and means.max() > _UNEQUAL * means.min()

    @cached_property
    def pooling_misleads(self) -> bool:
        """Whether the folds that hold several classes must be scored one by one, and not pooled.

        Where the majority class changes between the training sets, a model that only names it
        would get a pooled score far from chance. But if most folds have one class, as under
        leave-one-out, too few are left to score.
        """
        outcomes, splits = self.run.rows.outcomes, self.run.splits
        trained_on = (outcomes.take(split.train) for split in splits)
        majorities = {np.bincount(rows.y, rows.weights).argmax() for rows in trained_on}
        mixed_folds = sum(len(set(outcomes.take(split.test).counted_y)) > 1 for split in splits)
        return len(majorities) > 1 and 2 * mixed_folds >= len(splits)

    def can_compare_models_by(self, metric: Metric) -> bool:
        """Return whether the difference between two models' scores says which is better.

        Net benefit weighs a false positive by the threshold, so the models must share one. For a
        calibration metric, the larger value is not the better one.
        """
        if metric.weighs_by_threshold:
            return not self.chooses_thresholds
        return not metric.of_calibration

    def fold_scores(self, folds: Folds, metric: Metric) -> Floats:
        """Return a score for each fold. If the metric pools, a fold gets its repeat's score."""
        if self.pools(metric):
            repeats = folds_by_repeat(self.run.repeats)
            scores = [metric.of(_pooled([folds[fold] for fold in repeat])) for repeat in repeats]
            return np.array(scores)[self.run.repeats]
        # Precision and NPV are 0 for a model that never gives the answer, but undefined in a fold
        # that merely lacks it. The formula can tell these apart only if it sees all the folds.
        if metric.of_answers and (all_folds := _pooled(folds)):
            in_fold = np.arange(len(folds))[:, None] == all_folds.fold
            return metric.weighted(all_folds, in_fold.astype(float))
        return np.array([metric.of(fold) for fold in folds])

    def point_scores(self, point: PointPredictions, metric: Metric) -> Floats:
        """Return a grid point's `fold_scores`. They are cached, as selection needs them often."""
        if (point, metric) not in self._point_scores:
            self._point_scores[point, metric] = self.fold_scores(point.outer, metric)
        return self._point_scores[point, metric]

    def _scores_by_point(self, points: Points, metric: Metric) -> Floats:
        """Return the scores as grid points x folds."""
        return np.array([self.point_scores(point, metric) for point in points])

    def _scores_on_inner_folds(self, point: PointPredictions, metric: Metric) -> list[float]:
        if (point, metric) not in self._inner_scores:
            self._inner_scores[point, metric] = [metric.of(_pooled(folds)) for folds in point.inner]
        return self._inner_scores[point, metric]

    def mean(self, folds: Folds, metric: Metric) -> float:
        """Return the mean score over the folds that can give the metric."""
        return mean_of_known(self.fold_scores(folds, metric))

    def select(self, points: Points) -> Selection:
        """Choose a label's best grid point overall, and a grid point for each fold.

        The primary metric chooses or, if some point cannot give it, the task's default metric.
        """
        metric = self.primary
        if np.isnan(self._scores_by_point(points, metric)).all(axis=1).any():
            metric = self.metrics[0]
        selector = by_mean_score(self._scores_by_point(points, metric), metric)
        count = len(self.run.splits)
        moves_with_threshold = self.chooses_thresholds and metric.depends_on_threshold
        if moves_with_threshold and len(points) > 1:
            selector = self._by_score_at_own_threshold(points, metric)
        best = selector(np.arange(count))
        if points[0].inner:
            inner = [self._scores_on_inner_folds(point, metric) for point in points]
            nested = best_point(inner, metric).tolist()
            return Selection(metric, best, nested, nested, selector)
        if self.pools(metric) and len(points) > 1 and not moves_with_threshold:
            pooled_points: list[Any] = [_pooled(point.outer) for point in points]
            selector = by_pooled_score(pooled_points, metric)
        chosen = choose_for_each_fold(selector, self.run.repeats)
        return Selection(metric, best, [best] * count, chosen, selector)

    def _by_score_at_own_threshold(self, points: Points, metric: Metric) -> Selector[int]:
        """Return a selector that compares grid points at thresholds chosen on the folds it sees.

        Those folds' stored scores will not do, as the held-out fold helped to set their thresholds.
        """

        def score(point: PointPredictions, folds: Ints) -> float:
            key = (point, folds.tobytes())
            if key not in self._threshold_scores:
                evidence = _pooled([point.outer[fold] for fold in folds])
                assert evidence
                assert self.run.threshold
                self._threshold_scores[key] = metric.of(self.run.threshold.applied_to(evidence))
            return self._threshold_scores[key]

        return lambda folds: int(best_point([score(point, folds) for point in points], metric))

    def warn_of_fallback(self, label: str, used: Metric) -> None:
        """Log a warning if a label's settings were not chosen by the primary metric."""
        if used != self.primary:
            message = "%s gives no %s, so %s chose its settings"
            log.warning(message, label, self.primary.noun, used.noun)

    def estimate_within(self, points: Points, selection: Selection, folds: Ints) -> float:
        """Return the corrected estimate that a label would have if only these folds existed."""

        def among(others: Ints) -> int:
            return selection.selector(folds[others] if len(others) else folds)

        chosen = np.array(selection.for_estimate)[folds]
        if len(points) > 1 and not points[0].inner:
            chosen = np.array(choose_for_each_fold(among, self.run.repeats[folds]))
        if self.pools(selection.metric):
            at_chosen = [points[at].outer[fold] for at, fold in zip(chosen, folds, strict=True)]
            return selection.metric.of(_pooled(at_chosen))
        return mean_of_known(self._scores_by_point(points, selection.metric)[chosen, folds])

    def measure(
        self, folds: Sequence[Predictions], final: Sequence[Predictions], metric: Metric
    ) -> Measurement:
        """Return a corrected estimate, with what is needed for its interval and its tests.

        `folds` holds each fold's predictions under the choices that were made without it, and
        `final` holds them under the choices that all the folds make.
        """
        scores = self.fold_scores(folds, metric)
        value = mean_of_known(scores)
        together = np.flatnonzero(~np.isnan(scores))[:, None]
        parts = [
            Part(self._tested(own), partial(metric.weighted, pooled([folds[at] for at in own])))
            for own in (folds_by_repeat(self.run.repeats) if self.pools(metric) else together)
        ]
        return Measurement(
            value,
            self._jackknife.influence(parts),
            self._losses(final),
            optimism=float(np.nan_to_num(self.mean(final, metric) - value)),
            instability=self._instability(folds),
            least_gap=least_gap(metric, pooled(folds[: self.run.fold_count])),
        )

    def _losses(self, folds: Sequence[Predictions]) -> Floats:
        """Return the squared errors, centred, as repeats x units."""
        losses = []
        for own in folds_by_repeat(self.run.repeats):
            errors = np.concatenate([squared_errors(folds[at]) for at in own])
            weights = self.run.rows.outcomes.take(self._tested(own)).relative_weights
            centred = weights * (errors - np.average(errors, weights=weights))
            losses.append(self._jackknife.totals(self._tested(own), centred))
        return np.array(losses)

    def _instability(self, folds: Sequence[Predictions]) -> float:
        # Instability comes from pairs of rows that each train the model for the other. In time
        # order there are none, as a later row never trains the model for an earlier one.
        if self.run.rows.outcomes.times is not None:
            return 0.0
        return instability(self._losses(folds), self.run.fold_count, _MOST_INSTABILITY)

    @cached_property
    def _jackknife(self) -> Jackknife:
        tests = [split.test for split in self.run.splits]
        return Jackknife(self.run.rows.outcomes, tests, self.seed)

    def _tested(self, folds: Ints) -> Ints:
        return np.concatenate([self.run.splits[fold].test for fold in folds])

    def added_variance(self, measured: Measurement, metric: Metric) -> float:
        """Return the share by which the training rows raise the variance of an estimate."""
        share = measured.instability
        rule = self.run.threshold
        if rule and metric.depends_on_threshold and metric.name != rule.kind:
            # The final model has more rows, so its probabilities are bolder, and the same threshold
            # cuts them elsewhere. No fold shows that, so it counts as much as the test rows do.
            share += 1
        return share

    def estimate(
        self, measured: Measurement, folds: Sequence[Predictions], metric: Metric, has_choices: bool
    ) -> Estimate:
        """Give a measurement of these folds its interval."""
        one_repeat = pooled(folds[: self.run.fold_count])
        # The fits that choose for a fold were trained on it. The less stable they are, the more of
        # its luck they share.
        bias = measured.instability if has_choices else 0.0
        training = Training(self.added_variance(measured, metric), measured.optimism, bias)
        return interval(measured.value, measured.influence, metric, one_repeat, training)

    def baselines(self) -> dict[str, dict[str, float]]:
        """Return the baselines' scores, by the name of the baseline and then of the metric.

        The task's usual baseline comes first. A second follows if the primary metric prefers it on
        the last split's training rows.
        """
        outcomes = self.run.rows.outcomes
        test = self.run.test_rows
        training = outcomes.take(self.run.splits[-1].train)
        on_training = self._baselines(training, training)
        names = list(on_training)
        scores = [self.primary.of(baseline) for baseline in on_training.values()]
        folds = [
            self._baselines(outcomes.take(split.train), outcomes.take(split.test))
            for split in self.run.splits
        ]
        results = {}
        for name in (names[0], names[best_point(scores, self.primary)]):
            predictions = [fold[name] for fold in folds]
            results[name] = {metric.name: self.mean(predictions, metric) for metric in self.metrics}
            if test:
                final = self._baselines(outcomes, test.outcomes)[name]
                for metric in self.metrics:
                    results[name][f"test_{metric.name}"] = metric.of(final)
        return results

    def _baselines(self, training: Outcomes, tested: Outcomes) -> dict[str, Predictions]:
        baselines = self.run.task.baselines(training, tested)
        if rule := self.run.threshold:
            return {name: rule.for_baseline(baseline) for name, baseline in baselines.items()}
        return baselines


def _pooled(folds: Folds) -> Predictions | None:
    """Join the folds' predictions into one set, or return None if a fit failed."""
    finished = [fold for fold in folds if fold]
    return pooled(made_alike(finished)) if len(finished) == len(folds) else None

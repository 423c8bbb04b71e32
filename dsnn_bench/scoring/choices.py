"""Make every choice of a run, once: grid points, an ensemble's weights, and thresholds.

Nothing is trained for this. A fold's choices are made without that fold. The final model, which is
trained on all rows, gets the choices that all the folds make.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.row_weights import effective_count
from dsnn_bench.scoring.against_best import compare_with_best
from dsnn_bench.scoring.intervals import LEVEL, Estimate, Measurement
from dsnn_bench.scoring.out_of_fold import LabelPredictions, PointPredictions
from dsnn_bench.scoring.scorer import Scorer, Selection, predictions_at
from dsnn_bench.scoring.selection import best_point, choose_for_each_fold, greedy_weights
from dsnn_bench.scoring.stacking import stacked_weights
from dsnn_bench.tasks.predictions import Predictions, averaged, made_alike, pooled


class GridPoint(NamedTuple):
    """One grid point of a label that is trained, as opposed to an ensemble."""

    label: LabelPredictions
    number: int
    """The point's index among the label's grid points."""

    @property
    def predictions(self) -> PointPredictions:
        return self.label.points[self.number]


Mixture = dict[GridPoint, float]
"""A weight for each of some grid points. The weights add up to 1."""


@dataclass(frozen=True, eq=False)
class Choices:
    """What was chosen for a label that has a result."""

    label: LabelPredictions
    """An ensemble has one point here, in which each fold is averaged with its own weights."""
    selection: Selection
    final: Mixture
    """The grid points that make up the final model."""
    by_fold: list[Mixture]
    has_nested_weights: bool = False
    """Whether an ensemble's weights were chosen within each training set."""

    @property
    def is_geometric(self) -> bool:
        return _is_stacked(self.label)

    @property
    def for_estimate(self) -> list[Predictions]:
        """Each fold's predictions, under the choices that were made without it."""
        return predictions_at(self.label.points, self.selection.for_estimate)

    @property
    def final_point(self) -> PointPredictions:
        """The final model's threshold and, once it is trained, its predictions of the test file."""
        point = self.label.points[self.selection.best]
        if not self.label.is_ensemble:
            return point
        tests = [part.predictions.test for part in self.final if part.predictions.test]
        if len(tests) < len(self.final):
            return point
        return replace(point, test=averaged(tests, list(self.final.values()), self.is_geometric))

    @property
    def had_alternatives(self) -> bool:
        """Whether the test folds had grid points, or an ensemble's members, to choose among."""
        return self.label.is_ensemble or len(self.label.points) > 1

    @property
    def at_final(self) -> list[Predictions]:
        """Each fold's predictions under the final model's choices, which that fold helped make."""
        count = len(self.by_fold)
        if self.label.is_ensemble:
            folds = [_on_fold(self.label, self.final, fold) for fold in range(count)]
        else:
            folds = predictions_at(self.label.points, [self.selection.best] * count)
        threshold = self.final_point.threshold
        return folds if threshold is None else [fold.at_threshold(threshold) for fold in folds]

    def measured(self, scorer: Scorer) -> Measurement:
        """Return the corrected estimate, in the metric that made these choices."""
        return scorer.measure(self.for_estimate, self.at_final, self.selection.metric)


@dataclass(frozen=True, eq=False)
class NoResult:
    """A label that cannot be scored."""

    label: LabelPredictions
    reason: str | None
    """Why, unless the cause is that one of its own fits failed."""
    failed_labels: list[LabelPredictions]
    """The labels whose failed fits are to blame: the label itself, or members of an ensemble."""


def choose(scorer: Scorer) -> list[Choices | NoResult]:
    """Make the choices for each of a run's labels."""
    return list(map(_Chooser(scorer).choices_for, scorer.run.labels))


def best_label(scorer: Scorer, candidates: Sequence[Choices]) -> Choices:
    """Return the label with the best corrected estimate.

    A label that cannot give the primary metric has no rank, and wins only if none has one.
    """
    ranked = [one for one in candidates if one.selection.metric == scorer.primary] or candidates
    metric = ranked[0].selection.metric
    estimates = [scorer.mean(one.for_estimate, metric) for one in ranked]
    return ranked[int(best_point(estimates, metric))]


def safer_ensemble(scorer: Scorer, ranked: Sequence[Choices]) -> Choices | None:
    """Return the stacked ensemble to save in place of the best label, or None to keep that label.

    `ranked` has the best label first. A member of an ensemble often ranks first by luck, and then
    does worse on new rows than the ensemble does. The label is kept if it is significantly better
    than the ensemble. It is also kept if the ensemble lists it as its first member, because the
    ensemble's own weights favour that member.
    """
    best = ranked[0].label
    rivals = [
        one
        for one in ranked
        if one.label.imputation == best.imputation and one.selection.metric == scorer.primary
    ]
    for index, one in enumerate(rivals):
        if _is_stacked(one.label) and best.name in _settings(one.label)["members"][1:]:
            measured = [rival.measured(scorer) for rival in rivals]
            is_worse = compare_with_best(scorer, measured, best=0)[index].p_vs_best < LEVEL
            return None if is_worse else one
    return None


def estimate_of_best(scorer: Scorer, ranked: Sequence[Choices]) -> Estimate:
    """Return the corrected estimate of taking the best of these labels.

    Each fold is scored by the label that the other folds rank first. For that ranking, those folds
    choose their grid points among themselves, or this fold's luck would be passed on to them.
    """
    metric = scorer.primary

    def best(folds: Ints) -> int:
        scores = [scorer.estimate_within(one.label.points, one.selection, folds) for one in ranked]
        return int(best_point(scores, metric))

    by_label = [one.for_estimate for one in ranked]
    chosen = choose_for_each_fold(best, scorer.run.repeats)
    folds = made_alike([by_label[label][fold] for fold, label in enumerate(chosen)])
    measured = scorer.measure(folds, best_label(scorer, ranked).at_final, metric)
    return scorer.estimate(measured, folds, metric, has_choices=True)


class _Chooser:
    """Chooses the labels' mixtures. A `fold` of None stands for the final model."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._run = scorer.run
        self._folds = range(len(self._run.splits))
        self._other_folds = choose_for_each_fold(lambda folds: folds.tolist(), self._run.repeats)
        self._by_name = {label.key: label for label in self._run.labels}
        self._made: dict[LabelPredictions, Choices | NoResult] = {}

    def choices_for(self, label: LabelPredictions) -> Any:
        """Return a label's `Choices`, or `NoResult`. Ensembles ask again for their members'."""
        if label not in self._made:
            make = self._for_ensemble if label.is_ensemble else self._for_grid
            self._made[label] = make(label)
        return self._made[label]

    def _for_grid(self, label: LabelPredictions) -> Choices | NoResult:
        if label.failed:
            return NoResult(label, None, [label])
        if self._run.threshold and not label.gives_probabilities:
            reason = "it gives no probabilities, so no threshold can be applied to it"
            return NoResult(label, reason, [])
        selection = self._scorer.select(label.points)
        by_fold = [{GridPoint(label, number): 1.0} for number in selection.for_estimate]
        return Choices(label, selection, {GridPoint(label, selection.best): 1.0}, by_fold)

    def _for_ensemble(self, label: LabelPredictions) -> Choices | NoResult:
        trained = self._trained_members(label)
        failed = [member for member in trained if member.failed]
        for member in trained:
            if member.failed:
                return NoResult(label, f"its member {member.name} failed", failed)
            if self._run.task.classes and not member.gives_probabilities:
                return NoResult(label, f"its member {member.name} gave no probabilities", failed)

        is_nested = all(member.points[0].inner for member in trained)
        final = self._weigh(label, None, is_nested)
        by_fold: list[Mixture] = []
        for fold in self._folds:
            # Folds that are held out together, as under leave-one-out, share their choices.
            first = self._other_folds.index(self._other_folds[fold])
            is_shared = first < fold and not any(self._run.inner_tests)
            by_fold.append(by_fold[first] if is_shared else self._weigh(label, fold, is_nested))

        outer = [_on_fold(label, by_fold[fold], fold) for fold in self._folds]
        point = PointPredictions(label.points[0].parameters, list(outer))
        if rule := self._run.threshold:
            # A fold's threshold is chosen on the rows that chose its weights, under those weights.
            for fold in self._folds:
                threshold = rule.choose(self._evidence(label, by_fold[fold], fold, is_nested))
                point.outer[fold] = outer[fold].at_threshold(threshold)
            on_all = [_on_fold(label, final, fold) for fold in self._folds]
            point.threshold = rule.choose_on_all(on_all, self._run.repeats)
        selection = self._scorer.select([point])
        return Choices(replace(label, points=[point]), selection, final, by_fold, is_nested)

    def _members(self, ensemble: LabelPredictions) -> list[LabelPredictions]:
        """Return an ensemble's members. If it learns its weights, leave out any that failed."""
        settings = _settings(ensemble)
        members = [self._by_name[ensemble.imputation, name] for name in settings["members"]]
        working = [member for member in members if isinstance(self.choices_for(member), Choices)]
        return working if working and settings["weights"] != "equal" else members

    def _trained_members(self, label: LabelPredictions) -> list[LabelPredictions]:
        """Return the trained labels behind an ensemble, looking inside nested ensembles too."""
        if not label.is_ensemble:
            return [label]
        trained = chain.from_iterable(map(self._trained_members, self._members(label)))
        return list(dict.fromkeys(trained))

    def _mixture(self, member: LabelPredictions, fold: int | None) -> Mixture:
        choices = self.choices_for(member)
        return choices.final if fold is None else choices.by_fold[fold]

    def _weigh(self, ensemble: LabelPredictions, fold: int | None, is_nested: bool) -> Mixture:
        """Choose an ensemble's weights for one fold."""
        weighting = _settings(ensemble)["weights"]
        # Greedy weights choose among all of a member's grid points. In every other case, a member
        # offers only what it chose for this fold.
        candidates = []
        for member in self._members(ensemble):
            if weighting == "greedy" and not member.is_ensemble:
                candidates += [{GridPoint(member, at): 1.0} for at in range(len(member.points))]
            else:
                candidates.append(self._mixture(member, fold))
        if weighting == "equal":
            return _combined(candidates, [1 / len(candidates)] * len(candidates))
        evidence = [self._evidence(ensemble, one, fold, is_nested) for one in candidates]
        if weighting == "stacked":
            repeats = len(set(self._run.repeats)) if fold is None else 1
            rows = effective_count(evidence[0].outcomes.relative_weights) / repeats
            weights = stacked_weights(evidence, rows)
        else:
            metric, rule = self._scorer.primary, self._run.threshold
            loss = self._run.task.metric(self._run.task.loss_metric)
            decide = rule.applied_to if rule and metric.depends_on_threshold else None
            weights = greedy_weights(evidence, metric, loss, decide)
        return _combined(candidates, weights.tolist())

    def _evidence(
        self, ensemble: LabelPredictions, candidate: Mixture, fold: int | None, is_nested: bool
    ) -> Predictions:
        """Return a candidate's predictions of the rows that this fold's choice may look at."""
        if fold is not None and is_nested:
            inner: list[Any] = [part.predictions.inner[fold] for part in candidate]
            weights = list(candidate.values())
            return averaged(list(map(pooled, inner)), weights, _is_stacked(ensemble))
        folds = self._folds if fold is None else self._other_folds[fold]
        return pooled([_on_fold(ensemble, candidate, other) for other in folds])


def _settings(ensemble: LabelPredictions) -> dict[str, Any]:
    """Return an ensemble's `members` and `weights`, stored as its only point's parameters."""
    return json.loads(ensemble.points[0].parameters)


def _is_stacked(label: LabelPredictions) -> bool:
    return label.is_ensemble and _settings(label)["weights"] == "stacked"


def _combined(mixtures: Sequence[Mixture], weights: Sequence[float]) -> Mixture:
    """Return the weighted sum of several mixtures, without the grid points that get no weight."""
    combined: Mixture = defaultdict(float)
    for mixture, weight in zip(mixtures, weights, strict=True):
        for part, share in mixture.items():
            combined[part] += weight * share
    return {part: weight for part, weight in combined.items() if weight > 0}


def _on_fold(ensemble: LabelPredictions, mixture: Mixture, fold: int) -> Predictions:
    """Return a mixture's weighted average prediction of one fold's test rows."""
    parts: list[Any] = [part.predictions.outer[fold] for part in mixture]
    return averaged(parts, list(mixture.values()), _is_stacked(ensemble))

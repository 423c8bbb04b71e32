"""Choose an ensemble's weights, and average its members' stored predictions by them.

Nothing is trained for this. A fold's weights are chosen without that fold, as its grid points are.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.scoring.decisions import decided
from dsnn_bench.scoring.greedy import greedy_weights
from dsnn_bench.scoring.out_of_fold import PointPredictions, SearchPredictions
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.selection import choose_for_each_fold
from dsnn_bench.tasks.predictions import Predictions, averaged, pooled


class Part(NamedTuple):
    """One grid point of a label that trains."""

    search: SearchPredictions
    number: int
    """Its index among the label's points."""

    @property
    def point(self) -> PointPredictions:
        return self.search.points[self.number]


Mixture = dict[Part, float]
"""Weights that add up to 1."""


def is_ensemble(search: SearchPredictions) -> bool:
    return search.kind == ENSEMBLE.name


class Mixer:
    """Says which grid points a label uses, and with which weights.

    A `fold` of None stands for the model that is trained on all rows, which all folds choose.
    """

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._run = scorer, scorer.run
        self._searches = {(one.imputation, one.model): one for one in self._run.searches}
        self._other_folds = choose_for_each_fold(lambda folds: folds.tolist(), self._run.repeats)
        self._mixtures: dict[tuple[str, str, int | None], Mixture] = {}

    def trained_members(self, search: SearchPredictions) -> list[SearchPredictions]:
        """The labels with fits behind it, at any depth. A label that trains is its own."""
        if not is_ensemble(search):
            return [search]
        members = self._members(search)
        return list(dict.fromkeys(one for m in members for one in self.trained_members(m)))

    def failure(self, search: SearchPredictions) -> str | None:
        """Why a label has no result, if the cause is not a failed fit of its own."""
        if not is_ensemble(search):
            if self._run.threshold and not search.failed and not search.gives_probabilities:
                return "it gives no probabilities, so no threshold can be applied to it"
            return None
        for member in self.trained_members(search):
            if member.failed:
                return f"its member {member.model} failed"
            if self._run.task.classes and not member.gives_probabilities:
                return f"its member {member.model} gave no probabilities"
        return None

    def has_result(self, search: SearchPredictions) -> bool:
        return self.failure(search) is None and (is_ensemble(search) or not search.failed)

    def with_predictions(self, search: SearchPredictions) -> SearchPredictions:
        """An ensemble gets one grid point, whose folds each have their own weights."""
        if not is_ensemble(search):
            return search
        folds = range(len(self._run.splits))
        point = PointPredictions(search.points[0].parameters, [None for _ in folds])
        if self.has_result(search):
            point.outer = [_on_fold(self.mixture(search, fold), fold) for fold in folds]
            if self._run.test_rows:
                point.test = _on_test_file(self.mixture(search, None))
            point = self._at_thresholds(search, point)
        return replace(search, points=[point])

    def _at_thresholds(
        self, search: SearchPredictions, point: PointPredictions
    ) -> PointPredictions:
        """A fold's threshold is chosen on the rows that chose its weights, under those weights."""
        if (rule := self._run.threshold) is None:
            return point
        folds, outer = range(len(self._run.splits)), list[Predictions | None]()
        for fold in folds:
            mixture = self.mixture(search, fold)
            threshold = rule.choose(self._evidence(search, mixture, fold))
            outer.append(_on_fold(mixture, fold).at_threshold(threshold))
        final = [_on_fold(self.mixture(search, None), fold) for fold in folds]
        threshold = rule.choose_on_all(final, self._run.repeats)
        test = point.test.at_threshold(threshold) if point.test else None
        return replace(point, outer=outer, test=test, threshold=threshold)

    def mixture(self, search: SearchPredictions, fold: int | None) -> Mixture:
        # Folds that are held out together, as under leave-one-out, share their choices.
        if fold is not None and not any(self._run.inner_tests):
            fold = self._other_folds.index(self._other_folds[fold])
        if (key := (search.imputation, search.model, fold)) not in self._mixtures:
            self._mixtures[key] = self._choose(search, fold)
        return self._mixtures[key]

    def as_grid(self, search: SearchPredictions) -> tuple[list[PointPredictions], list[int]]:
        """Mixtures that an ensemble might have had, as grid points, and each fold's own among them.

        Choosing its weights again in every draw of the bootstrap would take too long, so a draw
        chooses among these. They are the folds' mixtures, and the final one with a member's whole
        weight moved to each of that member's grid points.
        """
        final, folds = self.mixture(search, None), range(len(self._run.splits))
        of_folds = [self.mixture(search, fold) for fold in folds]
        members = dict.fromkeys(part.search for part in final)
        moved = [_moved(final, Part(m, n)) for m in members for n in range(len(m.points))]
        mixtures: list[Mixture] = []
        for mixture in (*moved, *of_folds):
            if mixture not in mixtures:
                mixtures.append(mixture)
        points = [PointPredictions("", [_on_fold(one, f) for f in folds]) for one in mixtures]
        return [decided(point, self._run) for point in points], list(map(mixtures.index, of_folds))

    def has_inner_folds(self, search: SearchPredictions) -> bool:
        """Whether its weights can come from each training set alone, under nested selection."""
        return all(member.points[0].inner for member in self.trained_members(search))

    def _members(self, search: SearchPredictions) -> list[SearchPredictions]:
        return [self._searches[search.imputation, label] for label in _recipe(search)["members"]]

    def _choose(self, search: SearchPredictions, fold: int | None) -> Mixture:
        if not is_ensemble(search):
            selection = self._scorer.select(search.points)
            number = selection.best if fold is None else selection.for_estimate[fold]
            return {Part(search, number): 1.0}
        members = self._members(search)
        if _recipe(search)["weights"] == "equal":
            mixtures = [self.mixture(member, fold) for member in members]
            return _combined(mixtures, [1 / len(members)] * len(members))
        candidates = [one for member in members for one in self._candidates(member, fold)]
        evidence = [self._evidence(search, candidate, fold) for candidate in candidates]
        metric, loss = self._scorer.primary, self._run.task.metric(self._run.task.loss_metric)
        rule = self._run.threshold
        decide = rule.applied_to if rule and metric.depends_on_threshold else None
        return _combined(candidates, greedy_weights(evidence, metric, loss, decide).tolist())

    def _candidates(self, member: SearchPredictions, fold: int | None) -> list[Mixture]:
        """Every grid point of a member. An inner ensemble is one candidate, as this fold has it."""
        if is_ensemble(member):
            return [self.mixture(member, fold)]
        return [{Part(member, number): 1.0} for number in range(len(member.points))]

    def _evidence(
        self, search: SearchPredictions, candidate: Mixture, fold: int | None
    ) -> Predictions:
        """A candidate's predictions of the rows that this fold's choice may look at."""
        if fold is not None and self.has_inner_folds(search):
            inner: list[Any] = [part.point.inner[fold] for part in candidate]
            return averaged(list(map(pooled, inner)), list(candidate.values()))
        folds = range(len(self._run.splits)) if fold is None else self._other_folds[fold]
        return pooled([_on_fold(candidate, other) for other in folds])


def _recipe(search: SearchPredictions) -> dict[str, Any]:
    """An ensemble's `members` and `weights`, which are stored as its one point's parameters."""
    return json.loads(search.points[0].parameters)


def _combined(mixtures: Sequence[Mixture], weights: Sequence[float]) -> Mixture:
    combined: Mixture = defaultdict(float)
    for mixture, weight in zip(mixtures, weights, strict=True):
        for part, share in mixture.items():
            combined[part] += weight * share
    return {part: weight for part, weight in combined.items() if weight > 0}


def _moved(mixture: Mixture, target: Part) -> Mixture:
    """With all the weight of the target's label on that one grid point."""
    parts = [{target if part.search is target.search else part: 1.0} for part in mixture]
    return _combined(parts, list(mixture.values()))


def _on_fold(mixture: Mixture, fold: int) -> Predictions:
    parts: list[Any] = [part.point.outer[fold] for part in mixture]
    return averaged(parts, list(mixture.values()))


def _on_test_file(mixture: Mixture) -> Predictions | None:
    """None unless the run trained every one of its grid points on all rows."""
    parts = [part.point.test for part in mixture if part.point.test]
    return averaged(parts, list(mixture.values())) if len(parts) == len(mixture) else None

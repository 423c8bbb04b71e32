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
    """One grid point of a label that is trained, as opposed to an ensemble."""

    search: SearchPredictions
    number: int
    """The point's index among the label's grid points."""

    @property
    def point(self) -> PointPredictions:
        return self.search.points[self.number]


Mixture = dict[Part, float]
"""A weight for each of some grid points. The weights add up to 1."""


def is_ensemble(search: SearchPredictions) -> bool:
    return search.kind == ENSEMBLE.name


class Mixer:
    """Chooses the grid points that each label uses, and their weights.

    A `fold` of None stands for the final model, which is trained on all rows. Its choices are made
    on all the folds.
    """

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._run = scorer.run
        self._searches = {
            (search.imputation, search.model): search for search in self._run.searches
        }
        self._other_folds = choose_for_each_fold(lambda folds: folds.tolist(), self._run.repeats)
        self._mixtures: dict[tuple[str, str, int | None], Mixture] = {}

    def trained_members(self, search: SearchPredictions) -> list[SearchPredictions]:
        """Return the trained labels behind an ensemble, looking inside nested ensembles too.

        A label that is not an ensemble is its own only member.
        """
        if not is_ensemble(search):
            return [search]
        trained = []
        for member in self._members(search):
            trained += self.trained_members(member)
        return list(dict.fromkeys(trained))

    def failure(self, search: SearchPredictions) -> str | None:
        """Return why a label has no result, unless the cause is that one of its own fits failed."""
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
        """Fill in an ensemble's predictions. Any other label is returned unchanged.

        The ensemble gets a single grid point, in which each fold is averaged with its own weights.
        """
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
        """Apply the run's threshold, if it has one, to an ensemble's predictions.

        A fold's threshold is chosen on the rows that chose its weights, under those weights.
        """
        if (rule := self._run.threshold) is None:
            return point
        folds = range(len(self._run.splits))
        outer: list[Predictions | None] = []
        for fold in folds:
            mixture = self.mixture(search, fold)
            threshold = rule.choose(self._evidence(search, mixture, fold))
            outer.append(_on_fold(mixture, fold).at_threshold(threshold))
        final = [_on_fold(self.mixture(search, None), fold) for fold in folds]
        threshold = rule.choose_on_all(final, self._run.repeats)
        test = point.test.at_threshold(threshold) if point.test else None
        return replace(point, outer=outer, test=test, threshold=threshold)

    def mixture(self, search: SearchPredictions, fold: int | None) -> Mixture:
        """Return the grid points and weights that a label uses in this fold."""
        # Folds that are held out together, as under leave-one-out, share their choices.
        if fold is not None and not any(self._run.inner_tests):
            fold = self._other_folds.index(self._other_folds[fold])
        key = (search.imputation, search.model, fold)
        if key not in self._mixtures:
            self._mixtures[key] = self._choose(search, fold)
        return self._mixtures[key]

    def as_grid(self, search: SearchPredictions) -> tuple[list[PointPredictions], list[int]]:
        """Return an ensemble's possible mixtures as grid points, and the index of each fold's.

        Choosing the weights again in every draw of the bootstrap would take too long, so a draw
        chooses among these points. They are the folds' mixtures, and the final mixture with a
        member's whole weight moved to each of that member's grid points.
        """
        final = self.mixture(search, None)
        folds = range(len(self._run.splits))
        fold_mixtures = [self.mixture(search, fold) for fold in folds]
        members = dict.fromkeys(part.search for part in final)
        moved = [
            _moved(final, Part(member, number))
            for member in members
            for number in range(len(member.points))
        ]
        mixtures: list[Mixture] = []
        for mixture in (*moved, *fold_mixtures):
            if mixture not in mixtures:
                mixtures.append(mixture)
        points = [
            PointPredictions("", [_on_fold(mixture, fold) for fold in folds])
            for mixture in mixtures
        ]
        return [decided(point, self._run) for point in points], list(
            map(mixtures.index, fold_mixtures)
        )

    def has_inner_folds(self, search: SearchPredictions) -> bool:
        """Return whether an ensemble's weights can be chosen within each training set.

        That takes nested selection, with inner folds for every trained member.
        """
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
        candidates = []
        for member in members:
            candidates += self._candidates(member, fold)
        evidence = [self._evidence(search, candidate, fold) for candidate in candidates]
        metric = self._scorer.primary
        loss = self._run.task.metric(self._run.task.loss_metric)
        rule = self._run.threshold
        decide = rule.applied_to if rule and metric.depends_on_threshold else None
        return _combined(candidates, greedy_weights(evidence, metric, loss, decide).tolist())

    def _candidates(self, member: SearchPredictions, fold: int | None) -> list[Mixture]:
        """Return the mixtures that a member offers to greedy selection: one for each grid point.

        A member that is itself an ensemble offers just one, with its weights for this fold.
        """
        if is_ensemble(member):
            return [self.mixture(member, fold)]
        return [{Part(member, number): 1.0} for number in range(len(member.points))]

    def _evidence(
        self, search: SearchPredictions, candidate: Mixture, fold: int | None
    ) -> Predictions:
        """Return a candidate's predictions of the rows that this fold's choice may look at."""
        if fold is not None and self.has_inner_folds(search):
            inner: list[Any] = [part.point.inner[fold] for part in candidate]
            return averaged(list(map(pooled, inner)), list(candidate.values()))
        folds = range(len(self._run.splits)) if fold is None else self._other_folds[fold]
        return pooled([_on_fold(candidate, other) for other in folds])


def _recipe(search: SearchPredictions) -> dict[str, Any]:
    """Return an ensemble's `members` and `weights`, stored as its only point's parameters."""
    return json.loads(search.points[0].parameters)


def _combined(mixtures: Sequence[Mixture], weights: Sequence[float]) -> Mixture:
    """Return the weighted sum of several mixtures, without the grid points that get no weight."""
    combined: Mixture = defaultdict(float)
    for mixture, weight in zip(mixtures, weights, strict=True):
        for part, share in mixture.items():
            combined[part] += weight * share
    return {part: weight for part, weight in combined.items() if weight > 0}


def _moved(mixture: Mixture, target: Part) -> Mixture:
    """Return the mixture with all the weight of `target`'s label moved to `target`."""
    parts = [{target if part.search is target.search else part: 1.0} for part in mixture]
    return _combined(parts, list(mixture.values()))


def _on_fold(mixture: Mixture, fold: int) -> Predictions:
    """Return a mixture's weighted average prediction of one fold's test rows."""
    parts: list[Any] = [part.point.outer[fold] for part in mixture]
    return averaged(parts, list(mixture.values()))


def _on_test_file(mixture: Mixture) -> Predictions | None:
    """Return a mixture's weighted average prediction of the test file.

    The result is None unless the run trained every one of the mixture's grid points on all rows.
    """
    parts = [part.point.test for part in mixture if part.point.test]
    return averaged(parts, list(mixture.values())) if len(parts) == len(mixture) else None

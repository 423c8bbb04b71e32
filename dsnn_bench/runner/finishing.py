"""Foresee how long a run needs after its folds: to score, interpret, test and report."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from dsnn_bench.results.label_scores import LabelScores
from dsnn_bench.runner.assembly import assemble
from dsnn_bench.runner.execution import Execution
from dsnn_bench.scoring.choices import Choices, choose
from dsnn_bench.spec.experiment import Experiment

_SECONDS_FOR_A_PAGE = 1.5
_SECONDS_FOR_A_FIGURE = 0.5
_USUAL_FIGURES, _FIGURES_OF_A_SEARCH = 5, 2
_FIGURES_OF_THE_BEST = 9
_SECONDS_TO_INTERPRET, _SHARE_TO_INTERPRET = 1.0, 0.1
"""Interpreting a label takes about these seconds, and this share of `one_point_each`."""
_LEARNING_CURVE = 1.2
"""A learning curve takes about this many times as long as its label's folds."""
_FINAL_FIT = 1.5
"""A fit on all rows takes about this many times as long as a fold's."""
_FINAL_DRAWS = 10
"""For a test file, about this many draws are trained on all rows, an ensemble's among them."""


@dataclass
class FinishingTime:
    experiment: Experiment
    plotting_workers: int
    one_point_each: float = 0.0
    """The time to run one grid point of every label on all the folds."""
    to_train_again: float = 0.0
    """The time to train the models that will be interpreted, but could not be kept."""
    _to_score_first_round: float = 0.0
    _to_score_a_draw: float = 0.0

    def rehearse(self, first_round: Execution) -> None:
        """Time the scoring of the first round, as that depends on the rows, metrics and machine."""
        started = time.perf_counter()
        scorer = assemble(first_round)
        finished = [one for one in choose(scorer) if isinstance(one, Choices)]
        points = [point for one in finished for point in one.label.points]
        for point in points:
            for metric in scorer.metrics:
                scorer.point_scores(point, metric)
        for_points = time.perf_counter() - started
        if finished:
            LabelScores(scorer, finished[0]).row(math.nan)
            for_a_label = time.perf_counter() - started - for_points
            self._to_score_first_round = for_points + for_a_label * (len(finished) + 1)
            self._to_score_a_draw = len(self.experiment.spec.imputation) * for_points / len(points)

    @property
    def to_interpret(self) -> float:
        if not (importance := self.experiment.spec.importance):
            return 0.0
        labels = len(self.experiment.labels) if importance is True else 1
        for_a_label = _SECONDS_TO_INTERPRET + _SHARE_TO_INTERPRET * self.one_point_each
        return labels * for_a_label + self.to_train_again

    def seconds(self, further_draws: Sequence[float]) -> float:
        """Return the time to finish a run whose draws after the first round took these times."""
        experiment = self.experiment
        searches = sum(bool(grid.search) for grid in experiment.grids)
        figures = _USUAL_FIGURES + _FIGURES_OF_A_SEARCH * searches
        if experiment.spec.importance:
            figures += _FIGURES_OF_THE_BEST
        total = _SECONDS_FOR_A_PAGE + _SECONDS_FOR_A_FIGURE * figures / self.plotting_workers
        total += self._to_score_first_round + self._to_score_a_draw * len(further_draws)
        total += self.to_interpret
        if experiment.spec.learning_curve:
            total += _LEARNING_CURVE * self.one_point_each
        if experiment.test_set:
            on_folds = self.one_point_each + sum(sorted(further_draws)[-_FINAL_DRAWS:])
            total += _FINAL_FIT * on_folds / len(experiment.splits)
        return total

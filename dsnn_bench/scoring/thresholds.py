"""Turn probabilities into decisions, at a threshold that is given or is chosen to reach a goal.

A fold's threshold is chosen without that fold, as its grid point is. Nothing is trained for this.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dsnn_bench.core.arrays import TIE_DECIMALS, Ints
from dsnn_bench.core.errors import InputError, SettingError, counted, under
from dsnn_bench.core.row_weights import quantiles_of_new_rows
from dsnn_bench.scoring.selection import folds_by_repeat
from dsnn_bench.tasks.predictions import Predictions, pooled
from dsnn_bench.tasks.task import Task

PROBABILITY = "probability"
GOALS = ("sensitivity", "specificity")
_EXPECTED = "expected a probability such as 0.05, or {sensitivity: 90}, or {specificity: 90}"
_JUST_ABOVE = 1e-9
"""The step by which a threshold is raised to clear the highest probability of all."""


@dataclass(frozen=True)
class Threshold:
    """The rule for a run's threshold: a fixed probability, or a sensitivity or specificity goal.

    A row is called positive if its probability is at least the threshold.
    """

    kind: str
    """Either `PROBABILITY` or one of `GOALS`."""
    value: float
    """The probability itself, or the goal in percent."""

    @classmethod
    def parse(cls, written: Any) -> Self:
        """Build the rule from the value of a spec's `threshold`."""
        if isinstance(written, cls):
            return written
        if not isinstance(written, Mapping):
            probability = _number(written)
            if not 0 < probability < 1:
                raise SettingError(f"a probability lies between 0 and 1; {_EXPECTED}")
            return cls(PROBABILITY, probability)
        if len(written) != 1 or (goal := next(iter(written))) not in GOALS:
            raise SettingError(_EXPECTED)
        percent = _number(written[goal])
        if not 1 < percent < 100:
            problem = f"expected a percentage above 1 and below 100, such as 90; got {percent:g}"
            raise SettingError(problem, (goal,))
        return cls(str(goal), percent)

    @classmethod
    def of_option(cls, text: str) -> Self:
        """Build the rule from the text of the `--threshold` option.

        >>> Threshold.of_option("sensitivity=90") == Threshold.of_option("{sensitivity: 90}")
        True
        """
        goal = re.fullmatch(r"\{? *(\w+) *[=:] *([^ }]+) *\}?", text)
        with under("--threshold"):
            return cls.parse({goal[1]: goal[2]} if goal else text)

    def to_spec(self) -> float | dict[str, float]:
        return {self.kind: self.value} if self.is_chosen else self.value

    @property
    def is_chosen(self) -> bool:
        """Whether the threshold is chosen from predictions to reach a goal, and not given."""
        return self.kind != PROBABILITY

    def check_suits(self, task: Task, primary_metric: str) -> None:
        """Raise `SettingError` if this rule cannot be used with the task or the primary metric."""
        if not task.classes:
            raise SettingError(
                "a threshold is for two classes, and this target is a number; use no threshold"
            )
        if len(task.classes) != 2:
            raise SettingError(
                f"a threshold is for two classes, and this target has {len(task.classes)}; merge "
                "them into two, or use no threshold"
            )
        if self.is_chosen and task.metric(primary_metric).weighs_by_threshold:
            raise SettingError(
                "net benefit can rank models only at one threshold for all; give a probability, or "
                "put another metric first"
            )

    def doubts(self, primary_metric: str, positives: int, rows: int, folds: int) -> Iterator[str]:
        """Yield a warning, with its remedy, for each reason why this goal may say little."""
        if not self.is_chosen:
            return
        if primary_metric == self.kind:
            (other,) = set(GOALS) - {self.kind}
            yield (
                f"The threshold gives every model a {self.kind} of about {self.value:g}%, so "
                f"{self.kind} cannot tell them apart. Put {other} or roc_auc first in “metrics”."
            )
        class_rows = positives if self.kind == "sensitivity" else rows - positives
        choosing = class_rows * (1 - 1 / folds)
        # Even at the most extreme of n scores, a new row lies beyond it once in n + 1 times.
        most = 100 * choosing / (choosing + 1)
        if most < self.value:
            yield (
                f"Only about {counted(round(choosing), 'row')} can choose a fold's threshold, and "
                f"so few cannot promise a {self.kind} above {most:.0f}%. Lower the goal, or give a "
                "probability."
            )

    def choose(self, evidence: Predictions) -> float:
        """Return the threshold at which new rows like `evidence` reach the goal on average.

        A rule with a fixed probability returns that probability.
        """
        if not self.is_chosen:
            return self.value
        scores = evidence.positive_scores.round(TIE_DECIMALS)
        outcomes = evidence.outcomes
        is_for_positives = self.kind == "sensitivity"
        rows = outcomes.is_counted & (evidence.is_positive == is_for_positives)
        if not rows.any():
            side = "positive" if is_for_positives else "negative"
            raise InputError(
                f"a fold's threshold must be chosen on other folds, and those have no {side} row; "
                "use fewer folds, or give `threshold` a probability"
            )
        share = 1 - self.value / 100 if is_for_positives else self.value / 100
        weights = None if outcomes.weights is None else outcomes.weights[rows]
        threshold = round(float(quantiles_of_new_rows(scores[rows], share, weights)), TIE_DECIMALS)
        if is_for_positives or threshold not in scores[rows]:
            return threshold
        # A tree or KNN gives many rows the same probability. With the threshold exactly there,
        # all those negatives would be false positives, so it moves a little higher.
        higher = scores[scores > threshold]
        return float((threshold + higher.min()) / 2) if len(higher) else threshold + _JUST_ABOVE

    def choose_on_all(self, folds: Sequence[Predictions], repeats: Ints) -> float:
        """Return the threshold for the model that is trained on all rows.

        `repeats` holds each fold's repeat. Pooling the repeats would count each row several times,
        so each repeat chooses a threshold and those are averaged.
        """
        if not self.is_chosen:
            return self.value
        by_repeat = folds_by_repeat(repeats)
        choices = [self.choose(pooled([folds[fold] for fold in indices])) for indices in by_repeat]
        return round(float(np.mean(choices)), TIE_DECIMALS)

    def applied_to(self, predictions: Predictions) -> Predictions:
        """Decide the rows' classes at the threshold that these same rows choose.

        The result is optimistic, so use it to make a choice and never for an estimate.
        """
        return predictions.at_threshold(self.choose(predictions))

    def for_baseline(self, predictions: Predictions) -> Predictions:
        """Attach the threshold to a baseline's predictions, without changing their classes.

        The threshold is NaN unless all the models share one.
        """
        threshold = np.nan if self.is_chosen else self.value
        return replace(predictions, thresholds=np.full(len(predictions.truth), threshold))


def _number(written: Any) -> float:
    try:
        return float(written)
    except (TypeError, ValueError):
        raise SettingError(f"{_EXPECTED}; got {written!r:.60}") from None

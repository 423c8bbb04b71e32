"""The metrics that a spec can name. Adding one is one entry."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.scoring import classification_metrics as formulas
from dsnn_bench.scoring.predictions import Predictions


@dataclass(frozen=True)
class Metric:
    name: str
    noun: str
    """As it stands within a sentence."""
    formula: Callable[[Predictions, Floats], Floats]
    needs: Literal["labels", "scores", "probabilities"] = "labels"
    unit: Literal["%", ""] = "%"
    higher_is_better: bool = True
    needs_every_class: bool = False
    """A fold that lacks a class cannot give it."""
    of_positive: bool = False
    """It speaks of the positive class or, with none, is the mean over the classes."""
    of_answers: bool = False
    """It is a share of the rows given one answer, so a fold without that answer cannot give it."""
    counts_repeats: bool = False
    """Its t-test stays honest when each repeat's folds count as further evidence."""

    @property
    def title(self) -> str:
        return self.noun[0].upper() + self.noun[1:]

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def weighted(self, found: Predictions, weights: Floats) -> Floats:
        """A value for each row of a draws x rows matrix of weights; NaN if it cannot be given."""
        lacks_scores = self.needs != "labels" and found.scores is None
        if lacks_scores or (self.needs == "probabilities" and not found.are_probabilities):
            return np.full(len(weights), np.nan)
        return self.formula(found, weights) * (100 if self.unit == "%" else 1)

    def of(self, found: Predictions | None) -> float:
        if found is None:
            return math.nan
        return float(self.weighted(found, np.ones((1, len(found.truth))))[0])


def _by_class(
    name: str, noun: str, *, of_positive: bool = True, of_answers: bool = False
) -> Metric:
    formula = getattr(formulas, name)
    return Metric(
        name, noun, formula, needs_every_class=True, of_positive=of_positive, of_answers=of_answers
    )


def _of_ranking(name: str, noun: str) -> Metric:
    return Metric(name, noun, getattr(formulas, name), "scores", of_positive=True)


def _loss(name: str, noun: str) -> Metric:
    return Metric(name, noun, getattr(formulas, name), "probabilities", "", higher_is_better=False)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", formulas.accuracy, counts_repeats=True),
        _by_class("balanced_accuracy", "balanced accuracy", of_positive=False),
        _by_class("macro_f1", "macro F1", of_positive=False),
        _by_class("mcc", "MCC", of_positive=False),
        _by_class("sensitivity", "sensitivity"),
        _by_class("specificity", "specificity"),
        _by_class("precision", "precision", of_answers=True),
        _by_class("npv", "NPV", of_answers=True),
        _by_class("f1", "F1"),
        _of_ranking("roc_auc", "ROC AUC"),
        _of_ranking("average_precision", "average precision"),
        _loss("log_loss", "log loss"),
        _loss("brier", "Brier score"),
    )
}


def mean_of_known(values: Floats) -> float:
    """Over the folds that could give the metric."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def sd_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if len(known) > 1 else math.nan

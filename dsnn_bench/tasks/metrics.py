"""The metrics that a spec can name. Adding one is one entry."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.tasks import calibration, regression_metrics
from dsnn_bench.tasks import classification_metrics as formulas
from dsnn_bench.tasks.predictions import Predictions


@dataclass(frozen=True)
class Metric:
    name: str
    noun: str
    """As it stands within a sentence."""
    formula: Callable[[Predictions, Floats], Floats]
    needs: Literal["labels", "scores", "probabilities", "values"] = "labels"
    unit: Literal["%", ""] = "%"
    higher_is_better: bool = True
    needs_complete_fold: bool = False
    """A fold that lacks a class, or whose target is constant, cannot give it."""
    of_positive: bool = False
    """It speaks of the positive class or, with none, is the mean over the classes."""
    of_answers: bool = False
    """It is a share of the rows given one answer, so a fold without that answer cannot give it."""
    of_calibration: bool = False
    """Its best value lies in the middle of its range, so it ranks nothing. It pools the folds."""
    needs_two_classes: bool = False
    counts_repeats: bool = False
    """Its t-test stays honest when each repeat's folds count as further evidence."""
    limits: tuple[float, float] = (0, 100)
    """The least and the greatest value that it can take."""
    in_target_units: bool = False
    magnitude: int = 0
    """The power of ten of its usual values. For one in the target's units, its task sets it."""

    @property
    def title(self) -> str:
        return self.noun[0].upper() + self.noun[1:]

    @property
    def depends_on_positive(self) -> bool:
        """Whether it matters which of two classes is the positive one."""
        return self.of_positive and self.name != "roc_auc"

    @property
    def depends_on_threshold(self) -> bool:
        return self.needs == "labels" or self.name == "net_benefit"

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def rounded(self, values: Any, decimals: int) -> Any:
        """As precise in any unit of the target."""
        return np.round(values, decimals - self.magnitude)

    def weighted(self, found: Predictions, weights: Floats) -> Floats:
        """A value for each row of a draws x rows matrix of weights; NaN if it cannot be given."""
        lacks_scores = self.needs in ("scores", "probabilities") and found.scores is None
        if lacks_scores or (self.needs == "probabilities" and not found.are_probabilities):
            return np.full(len(weights), np.nan)
        if self.needs_two_classes and found.scores is not None and found.scores.shape[1] != 2:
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
        name,
        noun,
        formula,
        needs_complete_fold=True,
        of_positive=of_positive,
        of_answers=of_answers,
    )


def _of_ranking(name: str, noun: str) -> Metric:
    return Metric(name, noun, getattr(formulas, name), "scores", of_positive=True)


def _loss(name: str, noun: str, most: float) -> Metric:
    formula, limits = getattr(formulas, name), (0, most)
    return Metric(name, noun, formula, "probabilities", "", higher_is_better=False, limits=limits)


def _of_calibration(name: str, noun: str, least: float = -math.inf) -> Metric:
    return Metric(
        name,
        noun,
        getattr(calibration, name),
        "probabilities",
        "",
        of_positive=True,
        of_calibration=True,
        needs_two_classes=True,
        limits=(least, math.inf),
    )


def _error(name: str, noun: str) -> Metric:
    formula = getattr(regression_metrics, name)
    return Metric(
        name,
        noun,
        formula,
        "values",
        "",
        higher_is_better=False,
        limits=(0, math.inf),
        in_target_units=True,
    )


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", formulas.accuracy, counts_repeats=True),
        _by_class("balanced_accuracy", "balanced accuracy", of_positive=False),
        _by_class("macro_f1", "macro F1", of_positive=False),
        replace(_by_class("mcc", "MCC", of_positive=False), limits=(-100, 100)),
        _by_class("sensitivity", "sensitivity"),
        _by_class("specificity", "specificity"),
        _by_class("precision", "precision", of_answers=True),
        _by_class("npv", "NPV", of_answers=True),
        _by_class("f1", "F1"),
        _of_ranking("roc_auc", "ROC AUC"),
        _of_ranking("average_precision", "average precision"),
        _loss("log_loss", "log loss", most=math.inf),
        _loss("brier", "Brier score", most=1),
        Metric(
            "net_benefit",
            "net benefit",
            formulas.net_benefit,
            "probabilities",
            "",
            of_positive=True,
            needs_two_classes=True,
            limits=(-math.inf, 1),
            magnitude=-1,
        ),
        _of_calibration("calibration_slope", "calibration slope"),
        _of_calibration("calibration_intercept", "calibration intercept"),
        _of_calibration("observed_expected", "observed/expected", least=0),
        # Over folds of one row, its mean would be the MAE.
        replace(_error("rmse", "RMSE"), needs_complete_fold=True),
        _error("mae", "MAE"),
        Metric(
            "r2",
            "R²",
            regression_metrics.r2,
            "values",
            "",
            needs_complete_fold=True,
            limits=(-math.inf, 1),
        ),
    )
}


def importance_metric(primary: Metric, has_threshold: bool) -> Metric:
    """A fit measures importance before any threshold is known, so ROC AUC may have to stand in."""
    if primary.needs_two_classes or (has_threshold and primary.depends_on_threshold):
        return METRICS["roc_auc"]
    return primary


def mean_of_known(values: Floats) -> float:
    """Over the folds that could give the metric."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def sd_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if len(known) > 1 else math.nan

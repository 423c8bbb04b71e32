"""The metrics that a spec can name. A new metric needs one entry in `METRICS`."""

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
    """A metric's formula, with the facts that scoring and reports need about it."""

    name: str
    noun: str
    """The metric's name as it is written within a sentence."""
    formula: Callable[[Predictions, Floats], Floats]
    needs: Literal["labels", "scores", "probabilities", "values"] = "labels"
    """What the formula reads from the predictions. "values" are the numbers of a regression."""
    unit: Literal["%", ""] = "%"
    higher_is_better: bool = True
    needs_complete_fold: bool = False
    """Whether a fold that lacks a class, or whose target is constant, cannot give the metric."""
    of_positive: bool = False
    """Whether the metric is about the positive class. With none, it averages over the classes."""
    of_answers: bool = False
    """Whether the metric is a share of the rows predicted as one class, as precision is. A fold
    with no such prediction cannot give it."""
    of_calibration: bool = False
    """Whether the metric measures calibration. Such a metric pools the folds. It ranks nothing, as
    its best value lies in the middle of its range."""
    needs_two_classes: bool = False
    counts_repeats: bool = False
    """Whether the t-test keeps its error rate when each repeat's folds count as more evidence."""
    limits: tuple[float, float] = (0, 100)
    """The least and the greatest value that the metric can take."""
    in_target_units: bool = False
    magnitude: int = 0
    """The power of ten of the usual values. The task sets it for a metric in the target's units."""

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
        """The factor, 1 or -1, that makes a better score a higher one."""
        return 1 if self.higher_is_better else -1

    def rounded(self, values: Any, decimals: int) -> Any:
        """Round scores relative to `magnitude`, so they are equally precise in any unit."""
        return np.round(values, decimals - self.magnitude)

    def weighted(self, predictions: Predictions, weights: Floats) -> Floats:
        """Return a score for each draw of a draws x rows matrix of weights, or NaN if undefined."""
        lacks_scores = self.needs in ("scores", "probabilities") and predictions.scores is None
        if lacks_scores or (self.needs == "probabilities" and not predictions.are_probabilities):
            return np.full(len(weights), np.nan)
        if (
            self.needs_two_classes
            and predictions.scores is not None
            and predictions.scores.shape[1] != 2
        ):
            return np.full(len(weights), np.nan)
        return self.formula(predictions, weights) * (100 if self.unit == "%" else 1)

    def of(self, predictions: Predictions | None) -> float:
        """Return the score with every row counted once. None, for a failed fit, gives NaN."""
        if predictions is None:
            return math.nan
        return float(self.weighted(predictions, np.ones((1, len(predictions.truth))))[0])


def _by_class(
    name: str, noun: str, *, of_positive: bool = True, of_answers: bool = False
) -> Metric:
    """Define a metric that is computed from the confusion counts of each class."""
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
    """Define a metric of how well the scores order the rows."""
    return Metric(name, noun, getattr(formulas, name), "scores", of_positive=True)


def _loss(name: str, noun: str, most: float) -> Metric:
    """Define a loss on probabilities, which runs from 0 to `most`."""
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
    """Define a regression error in the target's units."""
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
    """Return the metric in which permutation importance is reported.

    A fit measures importance before any threshold is known, so ROC AUC may have to stand in for the
    primary metric.
    """
    if primary.needs_two_classes or (has_threshold and primary.depends_on_threshold):
        return METRICS["roc_auc"]
    return primary


def mean_of_known(values: Floats) -> float:
    """Return the mean of the values that are not NaN, or NaN if there are none."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def sd_of_known(values: Floats) -> float:
    """Return the sample standard deviation of the values that are not NaN, if there are two."""
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if len(known) > 1 else math.nan

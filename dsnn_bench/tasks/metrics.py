"""The metrics that a spec can name. A new one needs its formula, and a record here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from dsnn_bench.core.arrays import Floats, known
from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.tasks import calibration, formulas
from dsnn_bench.tasks.predictions import Predictions

Formula = Callable[[Predictions, Floats], Floats]


@dataclass(frozen=True)
class Metric:
    """All that is known of a metric. Other code reads these fields, and never tests its name."""

    name: str
    noun: str
    """The metric's name as it is written within a sentence."""
    formula: Formula
    definition: str
    """What the metric means, for a reader of the report who has not seen the manual."""
    needs: Literal["labels", "scores", "probabilities", "values"] = "labels"
    """What the formula reads from the predictions. "values" are the numbers of a regression."""
    unit: Literal["%", ""] = "%"
    higher_is_better: bool = True
    limits: tuple[float, float] = (0, 100)
    """The least and the greatest value that the metric can take."""
    in_target_units: bool = False
    magnitude: int = 0
    """The power of ten of the usual values. The task sets it for a metric in the target's units."""

    needs_complete_fold: bool = False
    """Whether a fold that lacks a class, or whose target is constant, cannot give the metric."""
    needs_two_classes: bool = False
    of_positive: bool = False
    """Whether the metric is about the positive class. With none, it averages over the classes."""
    is_symmetric: bool = False
    """Whether such a metric is nevertheless the same for either of two classes."""
    of_answers: bool = False
    """Whether the metric is a share of the rows predicted as one class, as precision is. A fold
    with no such prediction cannot give it."""
    of_calibration: bool = False
    """Whether the metric measures calibration. Such a metric pools the folds. It ranks nothing, as
    its best value lies in the middle of its range."""
    weighs_by_threshold: bool = False
    """Whether the threshold sets the cost of a false positive, as in net benefit. Such a metric
    compares models only at one threshold, and comes with a decision curve."""
    relative_to_fold: bool = False
    """Whether a row is measured against the other rows of its fold, so a few rows would bias it."""
    suffers_from_certain_mistakes: bool = False
    """Whether a few rows whose true class got a probability of 0 can decide the metric."""
    moves_with_cut: bool = False
    """Whether a small shift of a model's cut between the classes changes the metric much. It does
    not change accuracy, as training puts the cut where accuracy is highest."""

    note: str = ""
    """How to read the metric, for the notes under the main table."""
    multiclass_note: str = ""
    """What a report adds if there are more than two classes."""
    untrained_class_note: str = ""
    """What a report adds if a fold tests a class that it did not train on."""
    method: str = ""
    """How the metric was computed, for the methods paragraph."""

    @property
    def task(self) -> str:
        return "regression" if self.needs == "values" else "classification"

    @property
    def title(self) -> str:
        return self.noun[0].upper() + self.noun[1:]

    @property
    def depends_on_positive(self) -> bool:
        """Whether it matters which of two classes is the positive one."""
        return self.of_positive and not self.is_symmetric

    @property
    def depends_on_threshold(self) -> bool:
        return self.needs == "labels" or self.weighs_by_threshold

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that makes a better score a higher one."""
        return 1 if self.higher_is_better else -1

    def rounded(self, values: Any, decimals: int) -> Any:
        """Round scores relative to `magnitude`, so they are equally precise in any unit."""
        return np.round(values, decimals - self.magnitude)

    def weighted(self, predictions: Predictions, weights: Floats) -> Floats:
        """Return a score for each weighting of the rows, or NaN where it is undefined.

        `weights` is weightings x rows, and multiplies the rows' own weights. Every score comes
        through here, and no other code calls a formula.
        """
        if not self._can_score(predictions):
            return np.full(len(weights), np.nan)
        if (of_rows := predictions.outcomes.weights) is not None:
            weights = weights * of_rows
        return self.formula(predictions, weights) * (100 if self.unit == "%" else 1)

    def _can_score(self, predictions: Predictions) -> bool:
        if predictions.scores is None:
            return self.needs in ("labels", "values")
        if self.needs_two_classes and predictions.scores.shape[1] != 2:
            return False
        return self.needs != "probabilities" or predictions.are_probabilities

    def of(self, predictions: Predictions | None) -> float:
        """Return the score of all the rows. None, for a failed fit, gives NaN."""
        if predictions is None:
            return math.nan
        return float(self.weighted(predictions, np.ones((1, len(predictions.truth))))[0])


def _built_in(formula: Formula, noun: str, definition: str, **fields: Any) -> Metric:
    """Make the record of a metric that a spec names as its formula is named."""
    return Metric(formula.__name__, noun, formula, definition, **fields)


# Each of these families fills in the fields that its metrics share.
_of_counts = partial(_built_in, needs_complete_fold=True, moves_with_cut=True)
_of_positive_counts = partial(_of_counts, of_positive=True)
_of_ranking = partial(_built_in, needs="scores", of_positive=True)
_of_probabilities = partial(_built_in, needs="probabilities", unit="")
_of_risks = partial(_of_probabilities, of_positive=True, needs_two_classes=True)
_of_calibration = partial(_of_risks, of_calibration=True, limits=(-math.inf, math.inf))
_of_values = partial(_built_in, needs="values", unit="")
_error = partial(_of_values, higher_is_better=False, limits=(0, math.inf), in_target_units=True)

_BUILT_IN = [
    _built_in(
        formulas.accuracy,
        "accuracy",
        "The percentage of the rows whose class is predicted rightly.",
    ),
    _of_counts(
        formulas.balanced_accuracy,
        "balanced accuracy",
        "The percentage of each class that is predicted rightly, averaged over the classes.",
    ),
    _of_counts(
        formulas.macro_f1,
        "macro F1",
        "For each class, a balance between finding its rows and being right when predicting it, "
        "averaged over the classes.",
    ),
    _of_counts(
        formulas.mcc,
        "MCC",
        "The correlation of the predicted class with the true one, times 100. Guessing gives 0.",
        limits=(-100, 100),
    ),
    _of_positive_counts(
        formulas.sensitivity,
        "sensitivity",
        "The percentage of the positive rows that a model finds.",
    ),
    _of_positive_counts(
        formulas.specificity,
        "specificity",
        "The percentage of the negative rows that a model predicts as negative.",
    ),
    _of_positive_counts(
        formulas.precision,
        "precision",
        "Of the rows that a model predicts as positive, the percentage that are.",
        of_answers=True,
    ),
    _of_positive_counts(
        formulas.npv,
        "NPV",
        "Of the rows that a model predicts as negative, the percentage that are.",
        of_answers=True,
    ),
    _of_positive_counts(
        formulas.f1,
        "F1",
        "A balance between finding the positive rows and being right when predicting one.",
    ),
    _of_ranking(
        formulas.roc_auc,
        "ROC AUC",
        "The chance, in percent, that a model scores a random positive row above a random negative "
        "one. Guessing gives 50.",
        is_symmetric=True,
    ),
    _of_ranking(
        formulas.average_precision,
        "average precision",
        "How well a model sorts the positive rows to the top. Guessing gives about their "
        "percentage of the rows.",
        relative_to_fold=True,
    ),
    _of_probabilities(
        formulas.log_loss,
        "log loss",
        "A penalty for giving the true class a low probability, averaged over the rows. A "
        "confident mistake costs most.",
        higher_is_better=False,
        limits=(0, math.inf),
        untrained_class_note="Log loss takes the probability of such a row as "
        f"{formulas.LEAST_PROBABILITY:g}, which costs {-math.log(formulas.LEAST_PROBABILITY):.1f} "
        "and can outweigh all the other rows.",
    ),
    _of_probabilities(
        formulas.brier,
        "Brier score",
        "The mean squared error of the probabilities.",
        higher_is_better=False,
        limits=(0, 1),
        multiclass_note="The Brier score is half its sum over all classes.",
    ),
    _of_risks(
        formulas.net_benefit,
        "net benefit",
        "The cases that a model finds, minus its false alarms, divided by the number of rows. The "
        "lower the threshold, the less a false alarm counts. “Treating all” means acting on every "
        "row, and “treating none” means acting on no row.",
        limits=(-math.inf, 1),
        magnitude=-1,
        weighs_by_threshold=True,
    ),
    _of_calibration(
        calibration.calibration_slope,
        "calibration slope",
        "Whether the probabilities are spread as widely as they should be.",
        suffers_from_certain_mistakes=True,
        note="The calibration slope should be 1. Below 1, the probabilities are too extreme, and "
        "above 1 they are too moderate.",
        method="The calibration slope came from a logistic regression of the outcome on the "
        "predicted log odds.",
    ),
    _of_calibration(
        calibration.calibration_intercept,
        "calibration intercept",
        "Whether the probabilities are too low or too high on the whole.",
        note="The calibration intercept should be 0. Above 0, the probabilities are too low.",
        method="The calibration intercept was fitted with the slope held at 1.",
    ),
    _of_calibration(
        calibration.observed_expected,
        "observed/expected",
        "The number of positive rows, divided by the number that a model expects.",
        limits=(0, math.inf),
        note="Observed/expected should be 1. Above 1, the probabilities are too low.",
    ),
    _error(
        formulas.rmse,
        "RMSE",
        "The root of the mean squared error. Large errors count most.",
        needs_complete_fold=True,  # Over folds of one row, its mean would be the MAE.
    ),
    _error(formulas.mae, "MAE", "The mean size of the errors."),
    _of_values(
        formulas.r2,
        "R²",
        "The share of the target's variance that a model explains.",
        limits=(-math.inf, 1),
        needs_complete_fold=True,
        relative_to_fold=True,
    ),
]
METRICS = {metric.name: metric for metric in _BUILT_IN}


def find_metric(name: str, task: str | None = None, own: Sequence[Metric] = ()) -> Metric:
    """Return the metric of this name, built in or among the user's `own`. No other code does this.

    Raises `SettingError` if there is none, or if it does not suit the task that is given.
    """
    metrics = METRICS | {metric.name: metric for metric in own}
    suitable = [metric.name for metric in metrics.values() if task in (None, metric.task)]
    if name not in metrics:
        raise SettingError(unknown("metric", name, suitable))
    if name not in suitable:
        raise SettingError(f"{name} is no metric for {task}; choose from {', '.join(suitable)}")
    return metrics[name]


def metrics_of(task: str) -> list[Metric]:
    return [metric for metric in METRICS.values() if metric.task == task]


def importance_metric(primary: Metric, has_threshold: bool) -> Metric:
    """Return the metric in which permutation importance is reported.

    A fit measures importance before any threshold is known, so ROC AUC may have to stand in for the
    primary metric.
    """
    if primary.needs_two_classes or (has_threshold and primary.depends_on_threshold):
        return find_metric("roc_auc")
    return primary


def mean_of_known(values: Floats) -> float:
    """Return the mean of the values that are not NaN, or NaN if there are none."""
    values = known(values)
    return float(values.mean()) if len(values) else math.nan


def sd_of_known(values: Floats) -> float:
    """Return the sample standard deviation of the values that are not NaN, if there are two."""
    values = known(values)
    return float(values.std(ddof=1)) if len(values) > 1 else math.nan

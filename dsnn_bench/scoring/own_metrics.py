"""A metric that a spec names by its function, which is called as scikit-learn's metrics are."""

import inspect
import logging
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from dsnn_bench.core.arrays import Floats, known, one_hot
from dsnn_bench.core.errors import SettingError, failure_of
from dsnn_bench.core.importing import FunctionSource, module_of, package_of
from dsnn_bench.core.levels import as_text, match_levels
from dsnn_bench.core.seeds import generator, sample_rows
from dsnn_bench.core.settings import Section
from dsnn_bench.parallel.own_functions import OwnFunction
from dsnn_bench.tasks.classification import class_values
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions
from dsnn_bench.tasks.task import Task

log = logging.getLogger(__name__)

_ROWS_OF_A_TRIAL = 200
_CONFIDENCE = 0.9
"""In a trial, this share of the probability goes to the predicted class."""


class OwnMetric(Section):
    """A metric of your own."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
    """Its name in the tables and for `report --metric`."""
    function: FunctionSource
    """The import path of f(truth, prediction), whose module may be beside the spec."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Further keyword arguments for the function."""
    needs: Literal["labels", "probabilities"] = "labels"
    """What it takes as the prediction. For a regression, labels are the predicted numbers."""
    better: Literal["higher", "lower"]

    def record(self, task: Task, function: OwnFunction | None, magnitude: int = 0) -> Metric:
        """Return the metric. Without its `function`, it only describes stored scores."""
        settings = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        call = f"{self.function}" + (f" with {settings}" if settings else "")
        return Metric(
            self.name,
            self.name,
            OwnFormula(function, self.params, self.needs, task.classes),
            f"A metric of this study's own, computed by {call}.",
            needs=self.needs if task.classes else "values",
            unit="",
            higher_is_better=self.better == "higher",
            limits=(-math.inf, math.inf),
            magnitude=magnitude,
            # The function may be like balanced accuracy, which needs both of these.
            needs_complete_fold=True,
            moves_with_cut=bool(task.classes) and self.needs == "labels",
            method=f"The metric {self.name} was computed by {call}.",
        )

    def tried(self, task: Task, function: OwnFunction, outcomes: Outcomes) -> Metric:
        """Return the metric, once it has scored right and wrong predictions of some rows."""
        if self.needs == "probabilities" and not task.classes:
            raise SettingError("a regression has no probabilities; remove it", ("needs",))
        metric = self.record(task, function)
        scores = np.array(list(map(metric.of, _right_and_wrong(task, outcomes))))
        if np.isnan(scores).all():
            raise SettingError(f"{self.function} gives no finite number", ("function",))
        if metric.sign * (scores[0] - scores[1]) < 0:
            doubt = f"with `better: {self.better}`, wrong predictions beat right ones"
            if self.needs == "probabilities" and _is_positive_first(task):
                raise SettingError(
                    f"{doubt}. The function gets the probability of the positive class, "
                    f"{task.classes[task.positive or 0]!r}; correct it, or change `better`"
                )
            log.warning("metric %s: %s; is that meant?", self.name, doubt)
        return replace(metric, magnitude=math.floor(math.log10(np.abs(known(scores)).max() or 1)))


def _is_positive_first(task: Task) -> bool:
    return len(task.classes) == 2 and task.positive == class_values(task.classes).argmin()


def _right_and_wrong(task: Task, outcomes: Outcomes) -> list[Predictions]:
    counted = outcomes.take(outcomes.is_counted)
    rows = sample_rows(len(counted), _ROWS_OF_A_TRIAL, generator("trial"))
    if not (classes := len(task.classes)):
        sample = counted.take(rows)
        return [Predictions(sample, sample.y), Predictions(sample, np.roll(sample.y, 1))]
    sample = counted.take(np.union1d(rows, np.unique(counted.y, return_index=True)[1]))
    trials = []
    for predicted in (sample.y, (sample.y + 1) % classes):
        scores = _CONFIDENCE * one_hot(predicted, classes) + (1 - _CONFIDENCE) / classes
        trials.append(Predictions(sample, predicted, scores, True, task.positive))
    return trials


@dataclass(frozen=True, eq=False)
class OwnFormula:
    """Calls the user's function once for each weighting, on the rows that have a weight."""

    function: OwnFunction | None
    params: dict[str, Any]
    needs: str
    classes: tuple[str, ...]

    def __call__(self, predictions: Predictions, weights: Floats) -> Floats:
        assert self.function
        return self.function.in_worker(self._scores, predictions, weights)

    def _scores(self, function: Any, predictions: Predictions, weights: Floats) -> Floats:
        truth, predicted, keywords = self._arguments(function, predictions)
        scores = np.full(len(weights), np.nan)
        for index, line in enumerate(weights):
            if not (rows := line > 0).any():
                continue
            if predictions.outcomes.weights is not None:
                keywords["sample_weight"] = line[rows]
            try:
                with warnings.catch_warnings(action="ignore"):
                    scores[index] = float(function(truth[rows], predicted[rows], **keywords))
            except (Exception, SystemExit) as error:
                # Many metrics are undefined on rows that lack a class, and say so with this error.
                lacks_class = len(np.unique(predictions.truth[rows])) < len(self.classes)
                if not (lacks_class and isinstance(error, ValueError)):
                    name = getattr(function, "__name__", function)
                    raise SettingError(failure_of(f"the function {name!r}", error)) from None
        return np.where(np.isfinite(scores), scores, np.nan)

    def _arguments(self, function: Callable[..., Any], predictions: Predictions) -> tuple[Any, ...]:
        """Return the truth, the prediction and the keywords, with classes by the user's names."""
        keywords = getattr(function, "keywords", {}) | self.params  # A partial has keywords too.
        if not self.classes:
            return predictions.truth, predictions.predicted, keywords
        names, positive = class_values(self.classes), predictions.positive
        if "pos_label" in keywords:
            (named,) = match_levels([as_text(keywords["pos_label"])], self.classes)
            if named is None:
                raise SettingError("it is not a class of the target", ("params", "pos_label"))
            positive = named
        if len(names) == 2 and "pos_label" in {*keywords, *inspect.signature(function).parameters}:
            keywords["pos_label"] = names.tolist()[positive or 0]
        elif package_of(module_of(function)) == "sklearn":
            # With no `pos_label`, scikit-learn means the class that sorts last.
            positive = int(names.argmax())
        if self.needs == "labels":
            return names[predictions.truth], names[predictions.predicted], keywords
        assert predictions.scores is not None
        columns = positive if len(names) == 2 else names.argsort()
        return names[predictions.truth], predictions.scores[:, columns], keywords


def functions_of(task: Task) -> dict[str, OwnFunction]:
    """Return the function of each of the user's metrics, by the metric's name."""
    formulas: dict[str, Any] = {metric.name: metric.formula for metric in task.own_metrics}
    return {name: formula.function for name, formula in formulas.items()}

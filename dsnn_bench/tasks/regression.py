"""The task of predicting a number."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints, quantile_bins
from dsnn_bench.core.row_weights import median
from dsnn_bench.tasks.metrics import Metric, find_metric
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions

MEAN = "Training mean"
MEDIAN = "Training median"
MOST_POINTS_PLOTTED = 1000
"""At most this many of a label's predictions are stored for its scatter plots."""
_DETAIL_DECIMALS = 4
"""The targets in `details.json` keep this many decimals, relative to the target's magnitude."""


@dataclass(frozen=True)
class Regression:
    """A `Task` whose target `y` holds the numbers themselves."""

    name: ClassVar[str] = "regression"
    target_noun: ClassVar[str] = "target"
    default_metric: ClassVar[str] = "rmse"
    loss_metric: ClassVar[str] = "rmse"
    classes: ClassVar[tuple[str, ...]] = ()
    positive: ClassVar[None] = None

    magnitude: int
    """The power of ten of the target's spread. It decides only how figures are rounded."""
    own_metrics: tuple[Metric, ...] = field(default=(), compare=False, hash=False)

    @classmethod
    def of(cls, y: Floats) -> Self:
        return cls(math.floor(math.log10(y.std())))

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        return cls(details["magnitude"])

    def details(self, outcomes: Outcomes) -> dict[str, Any]:
        y = outcomes.y
        sd = y.std(ddof=1 if len(y) > 1 else 0)
        figures = {"mean": y.mean(), "sd": sd, "median": np.median(y)}
        figures |= {"least": y.min(), "most": y.max()}
        if outcomes.weights is not None:
            figures["weighted_mean"] = np.average(y, weights=outcomes.weights)
        target = {name: self._rounded(value) for name, value in figures.items()}
        return {
            "task": self.name,
            "magnitude": self.magnitude,
            "target": target,
        } | outcomes.details()

    def metric(self, name: str) -> Metric:
        metric = find_metric(name, own=self.own_metrics)
        return replace(metric, magnitude=self.magnitude) if metric.in_target_units else metric

    def as_written(self, y: Floats) -> Floats:
        return y

    def strata(self, y: Floats) -> Ints:
        return quantile_bins(y)

    def check_training_rows(self, y: Floats) -> None:
        """Accept any targets, since a model can simply predict a constant one."""

    def is_complete(self, y: Floats) -> bool:
        return bool(np.ptp(y))

    def untrained_classes(self, training: Floats, truth: Floats) -> list[str]:
        return []

    def predict(self, estimator: Any, rows: pd.DataFrame, outcomes: Outcomes) -> Predictions:
        predicted = estimator.predict(rows)
        if not np.isfinite(predicted).all():
            raise FloatingPointError("the model gave a prediction that is not a finite number")
        return Predictions(outcomes, predicted)

    def baselines(self, training: Outcomes, tested: Outcomes) -> dict[str, Predictions]:
        """Predict the training mean, and the training median, which is harder to beat in MAE."""
        y, weights = training.y, training.weights
        answers = {MEAN: np.average(y, weights=weights), MEDIAN: median(y, weights)}
        return {
            name: Predictions(tested, np.full(len(tested), value))
            for name, value in answers.items()
        }

    def baseline_phrase(self, name: str) -> str:
        return f"the {name.lower()}"

    def diagnostics(self, predictions: Predictions, repeats: int = 1) -> dict[str, Any]:
        count = len(predictions.truth)
        # Rows are taken at even steps of their running weight, so the points show the population.
        places = np.linspace(0, count - 1, min(count, MOST_POINTS_PLOTTED)).round()
        running = predictions.outcomes.relative_weights.cumsum()
        shown = predictions.take(np.unique(np.searchsorted(running, places + 0.5)))
        points = {"observed": shown.truth, "predicted": shown.predicted}
        return {
            "points": {name: self._rounded(values) for name, values in points.items()}
            | {"of": count},
        }

    def columns(self, predictions: Predictions) -> dict[str, Array]:
        return {"truth": predictions.truth, "prediction": predictions.predicted}

    def settings(self, point: Mapping[str, Any]) -> dict[str, Any]:
        return dict(point)

    def _rounded(self, values: Any) -> Any:
        return self.metric(self.default_metric).rounded(values, _DETAIL_DECIMALS).tolist()

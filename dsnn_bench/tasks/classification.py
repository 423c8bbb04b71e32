"""The task of predicting a class."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints, one_hot
from dsnn_bench.core.errors import SettingError, under
from dsnn_bench.core.levels import find_names, match_levels
from dsnn_bench.tasks.curves import curves_of
from dsnn_bench.tasks.metrics import Metric, find_metric
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions

MAJORITY = "Majority class"
_ALWAYS = "Always {}"


@dataclass(frozen=True)
class Classification:
    """A `Task` whose target `y` holds indices in `classes`."""

    name: ClassVar[str] = "classification"
    target_noun: ClassVar[str] = "class"
    default_metric: ClassVar[str] = "accuracy"
    loss_metric: ClassVar[str] = "log_loss"

    classes: tuple[str, ...]
    positive: int | None
    own_metrics: tuple[Metric, ...] = field(default=(), compare=False, hash=False)

    @classmethod
    def of(cls, classes: tuple[str, ...], y: Ints, positive: str | None = None) -> Self:
        """Build the task for these classes, with `positive` as the positive class if it is given.

        Otherwise the rarer of two classes is positive, or the second if they are equally common.
        With more than two classes, none is.
        """
        if positive is not None:
            return cls(classes, cls(classes, None).index(positive))
        if len(classes) != 2:
            return cls(classes, None)
        return cls(classes, 1 if y.mean() <= 0.5 else 0)

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        classes, positive = tuple(details["classes"]), details["positive"]
        return cls(classes, None if positive is None else classes.index(positive))

    def details(self, outcomes: Outcomes) -> dict[str, Any]:
        counts = np.bincount(outcomes.counted_y, minlength=len(self.classes)).tolist()
        details: dict[str, Any] = {
            "classes": dict(zip(self.classes, counts, strict=True)),
            "positive": None if self.positive is None else self.classes[self.positive],
        }
        if outcomes.weights is not None:
            shares = self.shares(outcomes).tolist()
            details["weighted_shares"] = dict(zip(self.classes, shares, strict=True))
        return details | outcomes.details()

    def shares(self, outcomes: Outcomes) -> Floats:
        """Return each class's share of the rows' weight."""
        sizes = np.bincount(outcomes.y, outcomes.weights, minlength=len(self.classes))
        return sizes / sizes.sum()

    def metric(self, name: str) -> Metric:
        return find_metric(name, own=self.own_metrics)

    def as_written(self, y: Ints) -> Array:
        return np.array(self.classes)[y]

    def strata(self, y: Ints) -> Ints:
        return y

    def check_training_rows(self, y: Ints) -> None:
        if len(np.unique(y)) < 2:
            only = self.classes[y[0]]
            raise SettingError(
                f"a fold would train on class {only!r} alone; the others need more rows"
            )

    def is_complete(self, y: Ints) -> bool:
        return len(np.unique(y)) == len(self.classes)

    def untrained_classes(self, training: Ints, truth: Ints) -> list[str]:
        return [self.classes[index] for index in np.setdiff1d(truth, training)]

    def predict(self, estimator: Any, rows: pd.DataFrame, outcomes: Outcomes) -> Predictions:
        """Predict these rows. A class that the estimator never saw gets the lowest score."""
        predicted, model_scores = estimator.predict_with_scores(rows)
        are_probabilities = estimator.gives_probabilities()
        scores = None
        if model_scores is not None:
            if np.isnan(model_scores).any():
                raise FloatingPointError("the model gave NaN scores")
            scores = np.full((len(rows), len(self.classes)), 0.0 if are_probabilities else -np.inf)
            scores[:, estimator.classes_] = model_scores
        return Predictions(outcomes, predicted, scores, are_probabilities, self.positive)

    def baselines(self, training: Outcomes, tested: Outcomes) -> dict[str, Predictions]:
        shares = self.shares(training)
        answers = {MAJORITY: int(shares.argmax())}
        if self.positive is not None:
            for index, name in enumerate(self.classes):
                answers[_ALWAYS.format(name)] = index
        scores = np.tile(shares, (len(tested), 1))
        return {
            name: Predictions(tested, np.full(len(tested), answer), scores, True, self.positive)
            for name, answer in answers.items()
        }

    def baseline_phrase(self, name: str) -> str:
        phrases = {_ALWAYS.format(answer): f"always answering {answer}" for answer in self.classes}
        return (phrases | {MAJORITY: "the majority class"})[name]

    def diagnostics(self, predictions: Predictions, repeats: int = 1) -> dict[str, Any]:
        true, predicted = (
            one_hot(y, len(self.classes)) for y in (predictions.truth, predictions.predicted)
        )
        weights = predictions.outcomes.weights
        counts = (true.T * (1 if weights is None else weights)) @ predicted
        return {"confusion": mean_counts(counts, repeats), "curves": curves_of(predictions)}

    def columns(self, predictions: Predictions) -> dict[str, Array]:
        names = class_values(self.classes)
        columns = {"truth": names[predictions.truth], "prediction": names[predictions.predicted]}
        if predictions.scores is not None:
            prefix = "p" if predictions.are_probabilities else "score"
            headers = [f"{prefix}_{name}" for name in self.classes]
            columns |= dict(zip(headers, predictions.scores.T, strict=True))
        return columns

    def settings(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """Replace the class names in a grid point with indices, which a run's estimators see."""
        return self._with_indices(dict(point))

    def _with_indices(self, value: Any, name: str = "") -> Any:
        """Key every class weight in `value`, at any depth, by the index of its class.

        `name` is the setting that holds `value`. It may lead into a pipeline, as
        `svc__class_weight` does. A class that is not listed gets a weight of 1.
        """
        if isinstance(value, list):
            return list(map(self._with_indices, value))
        if not isinstance(value, dict):
            return value
        if name.rpartition("__")[2] in ("class_weight", "class_weights"):
            given = {self.index(written): weight for written, weight in value.items()}
            return dict.fromkeys(range(len(self.classes)), 1) | given
        converted = type(value)()
        for key, item in value.items():
            with under(key):
                converted[key] = self._with_indices(item, key)
        return converted

    def index(self, name: str) -> int:
        """Return the index of the class with this name, or raise `SettingError`."""
        (found,) = find_names("class", [name], self.classes, match_levels)
        return self.classes.index(found)


def mean_counts(counts: Array, repeats: int) -> list[list[float]]:
    """Average a confusion matrix over the repeats, so that it adds up to the number of rows."""
    return counts.tolist() if repeats == 1 else (counts / repeats).tolist()


def class_values(classes: tuple[str, ...]) -> Array:
    """Return the classes as a DataFrame would hold them: whole numbers, booleans or text.

    >>> class_values(("0", "1")).tolist(), class_values(("01", "1")).tolist()
    ([0, 1], ['01', '1'])
    """
    if set(classes) == {"False", "True"}:
        return np.array(classes) == "True"
    if all(name.removeprefix("-").isdecimal() and name == str(int(name)) for name in classes):
        return np.array(list(map(int, classes)))
    return np.array(classes, dtype=object)

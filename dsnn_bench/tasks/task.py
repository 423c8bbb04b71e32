"""What the rest of the package may ask about a target, whether it is a class or a number."""

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, Self

import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions


class Task(Protocol):
    """The interface that `Classification` and `Regression` share. Every dataset holds a task."""

    name: ClassVar[str]
    target_noun: ClassVar[str]
    """The word for one row's target, in messages and column names."""
    default_metric: ClassVar[str]
    """Every model can give this metric, and every run stores it."""
    loss_metric: ClassVar[str]
    """A smooth metric, which breaks ties when an ensemble's weights are chosen."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes. A numeric target has none."""

    @property
    def positive(self) -> int | None:
        """The index of the positive class, for metrics such as sensitivity, if there is one."""

    @property
    def own_metrics(self) -> tuple[Metric, ...]:
        """The metrics that the spec names by their functions."""

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        """Rebuild the task of a stored run from what `details` returned."""

    def details(self, outcomes: Outcomes) -> dict[str, Any]:
        """Describe the task and these targets as JSON values."""

    def metric(self, name: str) -> Metric:
        """Return a built-in metric or the user's own, with the precision that suits this target."""

    def as_written(self, y: Array) -> Array:
        """Return the targets as the user knows them: the classes' names, or the numbers."""

    def strata(self, y: Array) -> Ints:
        """Return each row's stratum for stratified folds: its class, or its target's bin."""

    def check_training_rows(self, y: Array) -> None:
        """Raise `SettingError` if no model can be trained on these targets."""

    def is_complete(self, y: Array) -> bool:
        """Return whether test rows with these targets can give every metric."""

    def untrained_classes(self, training: Array, truth: Array) -> list[str]:
        """Return the classes that occur in the test rows but not in the training rows."""

    def settings(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """Turn a grid point, as a spec writes it, into an estimator's settings."""

    def predict(self, estimator: Any, rows: pd.DataFrame, outcomes: Outcomes) -> Predictions:
        """Return a fitted estimator's predictions of these rows, together with their outcomes."""

    def baselines(self, training: Outcomes, tested: Outcomes) -> dict[str, Predictions]:
        """Return the predictions that ignore the features, by name. The first is the usual one."""

    def baseline_phrase(self, name: str) -> str:
        """Return the words for one of the `baselines` within a sentence."""

    def diagnostics(self, predictions: Predictions, repeats: int = 1) -> dict[str, Any]:
        """Return what a report shows besides scores, such as curves, as JSON values.

        The predictions hold each row `repeats` times.
        """

    def columns(self, predictions: Predictions) -> dict[str, Array]:
        """Return these predictions as the columns of a DataFrame."""

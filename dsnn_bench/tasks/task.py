"""What the rest of the package may ask about a target, whether it is a class or a number."""

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, Self

import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.predictions import Predictions


class Task(Protocol):
    """`Classification` and `Regression` are the two tasks. A dataset holds its own."""

    name: ClassVar[str]
    target_noun: ClassVar[str]
    """The word for one row's target, in messages and column names."""
    metric_names: ClassVar[list[str]]
    default_metric: ClassVar[str]
    """Every model can give this metric, and every run stores it."""
    loss_metric: ClassVar[str]
    """A smooth metric, which breaks ties when an ensemble's weights are chosen."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes. A number has none."""

    @property
    def positive(self) -> int | None:
        """The index of the class that sensitivity and its kin speak of, if there is one."""

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        """The task of a stored run, from what `details` gave."""

    def details(self, y: Array) -> dict[str, Any]:
        """Describe the task and these targets as JSON values."""

    def metric(self, name: str) -> Metric:
        """The metric, with the precision that suits this target."""

    def as_written(self, y: Array) -> Array:
        """The targets as the user knows them: the classes' names, or the numbers."""

    def strata(self, y: Array) -> Ints:
        """A few kinds of row, of which every fold should get its share."""

    def check_training_rows(self, y: Array) -> None:
        """Raise `SettingError` if no model can be trained on these targets."""

    def is_complete(self, y: Array) -> bool:
        """Whether test rows with these targets can give every metric."""

    def untrained_classes(self, training: Array, truth: Array) -> list[str]:
        """The classes of the test rows that no training row has."""

    def settings(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """Turn a grid point, as a spec writes it, into an estimator's settings."""

    def predict(self, estimator: Any, rows: pd.DataFrame, truth: Array) -> Predictions:
        """Ask a fitted estimator about these rows."""

    def predictions(
        self, truth: Array, predicted: Array, scores: Floats | None, are_probabilities: bool
    ) -> Predictions:
        """Rebuild what `predict` gave from its stored arrays."""

    def baselines(self, training: Array, truth: Array) -> dict[str, Predictions]:
        """The answers that ignore the features, by name. The first is the usual one."""

    def diagnostics(self, found: Predictions, repeats: int = 1) -> dict[str, Any]:
        """What a report shows of predictions that hold each row `repeats` times, as JSON values."""

    def columns(self, found: Predictions) -> dict[str, Array]:
        """The columns of a frame of these predictions."""

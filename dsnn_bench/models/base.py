"""What every model shares: imputation inside the fit, groups, seeds, hints for the runner."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from dsnn_bench.core.arrays import Array, Floats, Ints, row_blocks
from dsnn_bench.core.errors import InputError
from dsnn_bench.core.settings import CheckedBy
from dsnn_bench.learning.imputation import Imputation, Imputer, fit_imputer
from dsnn_bench.learning.parts.expansion import Expansion, fit_expansion
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.models.groups import group_codes
from dsnn_bench.table.estimator import TableEstimator
from dsnn_bench.table.table import Table
from dsnn_bench.tasks.task import Task

RandomState = Annotated[Any, CheckedBy(check_random_state, {"type": "integer"})]
Equation = dict[str, Any]
"""JSON values. `terms` has the rows of `coefficients.csv`. `is_logistic` says whether they add up
to log odds. `no_intervals` gives the reason, if no term has an interval."""
_ROWS_PREDICTED_AT_ONCE = 2048


class IdleSettingWarning(UserWarning):
    pass


def idle_unless(condition: object, when: str, settings: Iterable[str]) -> dict[str, str]:
    return {} if condition else dict.fromkeys(settings, when)


@dataclass(kw_only=True, eq=False, repr=False)
class Model(TableEstimator):
    imputation: Imputation = "none"
    random_state: RandomState = None

    # A table with no date or text needs none. That also holds for every older model file.
    expansion_ = Expansion({})

    def _needs_complete_rows(self) -> bool:
        return False

    def _takes_dates_and_texts(self) -> bool:
        """Whether it gets them as they are, and not as their parts."""
        return False

    def _learn_preparation(
        self, table: Table, targets: Floats | None = None, groups: Ints | None = None
    ) -> Table:
        """Learn the parts of dates and texts, then the imputation. Gives the training rows."""
        self.__dict__.pop("expansion_", None)
        if table.has_compounds and not self._takes_dates_and_texts():
            self.expansion_, table = fit_expansion(table, targets, groups)
        method = self.imputation
        if method == "none" and self._needs_complete_rows():
            method = "indicator"
        self.imputer_: Imputer
        self.imputer_, filled = fit_imputer(table, method)
        return replace(filled, groups=groups)

    def _prepare(self, X: Any) -> Table:
        table = self._read_table(X)
        return self.imputer_.fill(self.expansion_.expand(table))

    def _draw_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(Model):
    """A model of a target: a `Classifier` or a `Regressor`."""

    effort: ClassVar[float] = 1.0
    """A fit's time beside other models', roughly. The runner starts long jobs first."""

    # Unasked, scikit-learn's metadata routing would refuse groups that are meant for a splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    def _learn_target(self, y: Array) -> Array:
        """Check it, and give it as `_fit` takes it."""
        raise NotImplementedError

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        raise NotImplementedError

    def _group_codes(self, groups: Any, y: Array) -> Ints | None:
        return group_codes(groups, len(y))

    def _as_columns(self, y: Array) -> Floats:
        """Rows x outputs: the target as a linear regression would take it."""
        raise NotImplementedError

    def _strata(self, y: Array) -> Ints:
        """For the methods that are defined on classes."""
        raise NotImplementedError

    def check_columns(self, table: Table) -> None:
        """Raise a `SettingError` if the settings do not suit this table's columns."""

    def idle_settings(self) -> dict[str, str]:
        """The settings that the others leave with no effect, and when each would have one."""
        return {}

    def footprint(self, size: Size) -> Footprint:
        return size.to_encode("native")

    def shared_stage(self) -> object:
        """Equal for the models that would repeat a costly stage, so that they run together."""
        return None

    def artifacts(self) -> dict[str, Any]:
        """Small arrays of the fitted model, as JSON values, for the report to draw."""
        return {}

    def equation(
        self, X: Any, y: Array, groups: Ints | None, task: Task, was_chosen: bool
    ) -> Equation | None:
        """Its coefficients, if it can be printed. `X`, `y` and `groups` must have trained it.

        `was_chosen` says whether its settings are the best of several on those rows.
        """
        return None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with equal `groups`, such as one patient's, stay together in any validation."""
        self._fit(*self._training_rows(X, y, groups), self._draw_seed())
        return self

    def _training_rows(self, X: Any, y: Any, groups: Any) -> tuple[Table, Array]:
        """Check the arguments of `fit`, and give them as `_fit` takes them."""
        table = self._learn_table(X)
        for name, when in self.idle_settings().items():
            if getattr(self, name) != getattr(type(self), name):
                warnings.warn(
                    f"`{name}` has no effect; it would {when}", IdleSettingWarning, stacklevel=3
                )
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(table.values, y)
        y = self._learn_target(y)
        targets = self._as_columns(y) if table.has_compounds else None
        return self._learn_preparation(table, targets, self._group_codes(groups, y)), y

    def _blocks(self, X: Any) -> Iterator[Table]:
        table = self._prepare(X)
        return map(table.take, row_blocks(len(table), 1, _ROWS_PREDICTED_AT_ONCE))

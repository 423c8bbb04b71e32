"""What every model shares: imputation inside the fit, groups, seeds, hints for the runner."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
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

RandomState = Annotated[
    int | np.random.RandomState | None, CheckedBy(check_random_state, {"type": "integer"})
]
Equation = dict[str, Any]
"""A model's coefficients, as JSON values. `terms` has the rows of `coefficients.csv`. `is_logistic`
says whether they add up to log odds. If no term has an interval, `no_intervals` says why."""
ROWS_PREDICTED_AT_ONCE = 2048


class IdleSettingWarning(UserWarning):
    """A setting was changed from its default, but the other settings leave it with no effect."""

    pass


def idle_unless(condition: object, when: str, settings: Iterable[str]) -> dict[str, str]:
    """Map each setting to `when` it would have an effect. Return nothing if `condition` holds."""
    return {} if condition else dict.fromkeys(settings, when)


@dataclass(kw_only=True, eq=False, repr=False)
class Model(TableEstimator):
    """An estimator that prepares its rows: it expands dates and texts, and imputes missing cells.

    Parameters
    ----------
    imputation
        What a missing cell gets. "mean" is the training mean, or the commonest level. "closest" is
        the value of the most similar training row that has one. "indicator" is a level of its own
        in a nominal or binary column, and otherwise the mean together with a flag column. With
        "none", a model that can handle missing cells keeps them, and any other uses "indicator".
    random_state
        The seed of all random choices in `fit`. Pass an integer for repeatable results.
    """

    imputation: Imputation = "none"
    random_state: RandomState = None

    # This default serves tables with no date or text, and model files older than this attribute.
    expansion_ = Expansion({})

    def _needs_complete_rows(self) -> bool:
        """Return whether missing cells must be imputed even under `imputation: none`."""
        return False

    def _takes_dates_and_texts(self) -> bool:
        """Return whether the model gets dates and texts unchanged, and not as derived columns."""
        return False

    def _learn_preparation(
        self, table: Table, targets: Floats | None = None, groups: Ints | None = None
    ) -> Table:
        """Learn the expansion of dates and texts, then the imputation. Return the prepared rows."""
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
        """Return new rows typed, expanded and imputed as the training rows were."""
        table = self._read_table(X)
        return self.imputer_.fill(self.expansion_.expand(table))

    def _draw_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(Model):
    """A model of a target: a `Classifier` or a `Regressor`."""

    effort: ClassVar[float] = 1.0
    """Roughly how long a fit takes, relative to other models. The runner starts long jobs first."""

    # Without this request, scikit-learn's metadata routing would raise an error when it is given
    # groups, even if they are meant for a splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    def _learn_target(self, y: Array) -> Array:
        """Check the target, and return it in the form that `_fit` takes."""
        raise NotImplementedError

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        raise NotImplementedError

    def _group_codes(self, groups: Any, y: Array) -> Ints | None:
        return group_codes(groups, len(y))

    def _as_columns(self, y: Array) -> Floats:
        """Return the target as a rows x outputs matrix, as a linear regression would take it."""
        raise NotImplementedError

    def _strata(self, y: Array) -> Ints:
        """Return a class for each row, for the methods that need classes even in regression."""
        raise NotImplementedError

    def check_columns(self, table: Table) -> None:
        """Raise a `SettingError` if the settings do not suit this table's columns."""

    def idle_settings(self) -> dict[str, str]:
        """Map each setting that the others leave with no effect to when it would have one."""
        return {}

    def footprint(self, size: Size) -> Footprint:
        """Estimate the memory that a fit on a table of this size needs."""
        return size.to_encode("native")

    def shared_stage(self) -> object:
        """Return a key that models with the same costly stage share, so that they run together."""
        return None

    def artifacts(self) -> dict[str, Any]:
        """Return small arrays of the fitted model, as JSON values, for the report to draw."""
        return {}

    def equation(
        self, X: Any, y: Array, groups: Ints | None, task: Task, was_chosen: bool
    ) -> Equation | None:
        """Return the model's coefficients, or None if it cannot be printed as an equation.

        `X`, `y` and `groups` must be those that it was trained on. `was_chosen` says whether its
        settings were chosen as the best of several on those rows.
        """
        return None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train the model.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            The training rows. NaN or None marks a missing cell.
        y : array-like of shape (n_rows,)
            Each row's class for a classifier, or its number for a regressor.
        groups : array-like of shape (n_rows,) or None, default=None
            Each row's subject, if rows repeat one, such as a patient. Any validation inside the
            fit keeps a group's rows together. These are not sample weights.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._fit(*self._training_rows(X, y, groups), self._draw_seed())
        return self

    def _training_rows(self, X: Any, y: Any, groups: Any) -> tuple[Table, Array]:
        """Check the arguments of `fit`, and return the table and target that `_fit` takes."""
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
        """Prepare new rows, and cut them into blocks so that predicting needs little memory."""
        table = self._prepare(X)
        return map(table.take, row_blocks(len(table), 1, ROWS_PREDICTED_AT_ONCE))

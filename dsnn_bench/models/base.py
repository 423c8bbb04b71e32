"""What every model shares: preparing rows inside the fit, their roles, and hints for the runner."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from dsnn_bench.core.arrays import Array, Floats, Ints, row_blocks
from dsnn_bench.core.errors import InputError
from dsnn_bench.core.settings import CheckedBy
from dsnn_bench.learning.encoding import Encoder, NumericEncoding, Scale
from dsnn_bench.learning.imputation import Imputation, Imputer, fit_imputer
from dsnn_bench.learning.parts.expansion import Expansion, fit_expansion
from dsnn_bench.table.estimator import TableEstimator
from dsnn_bench.table.table import Table
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.task import Task

RandomState = Annotated[
    int | np.random.RandomState | None, CheckedBy(check_random_state, {"type": "integer"})
]
Equation = dict[str, Any]
"""A model's coefficients, as JSON values. `terms` has the rows of `coefficients.csv`. `is_logistic`
says whether they add up to log odds. If no term has an interval, `no_intervals` says why."""
ROWS_PREDICTED_AT_ONCE = 2048

ENCODING_SETTINGS = ("encode", "scale")

_MOST_WEIGHTS = 10
"""Floats with at most this many distinct values look like sample weights."""


class IdleSettingWarning(UserWarning):
    """A setting was changed from its default, but the other settings leave it with no effect."""


def idle_unless(condition: object, when: str, settings: Iterable[str]) -> dict[str, str]:
    """Map each setting to `when` it would have an effect. Return nothing if `condition` holds."""
    return {} if condition else dict.fromkeys(settings, when)


@dataclass(kw_only=True, eq=False, repr=False)
class PreparingEstimator(TableEstimator):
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

    def _learn_preparation(self, table: Table, targets: Floats | None = None) -> Table:
        """Learn the expansion of dates and texts, then the imputation. Return the prepared rows."""
        self.__dict__.pop("expansion_", None)
        if table.has_compounds and not self._takes_dates_and_texts():
            self.expansion_, table = fit_expansion(table, targets)
        method = self.imputation
        if method == "none" and self._needs_complete_rows():
            method = "indicator"
        self.imputer_: Imputer
        self.imputer_, filled = fit_imputer(table, method)
        return filled

    def _prepare(self, X: Any) -> Table:
        """Return new rows typed, expanded and imputed as the training rows were."""
        table = self._read_table(X)
        return self.imputer_.fill(self.expansion_.expand(table))

    def _new_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(PreparingEstimator):
    """A model of a target: a `Classifier` or a `Regressor`."""

    effort: ClassVar[float] = 1.0
    """Roughly how long a fit takes, relative to other models. The runner starts long jobs first."""
    bytes_per_activation: ClassVar[float] = 4.0
    """If the model has `prototypes`, the memory that a fit holds for each row and prototype."""

    # Without this request, scikit-learn's metadata routing would raise an error when it is given
    # groups, even if they are meant for a splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    def _learn_target(self, y: Array, weights: Floats | None) -> Array:
        """Check the target, and return it in the form that `_fit` takes."""
        raise NotImplementedError

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        raise NotImplementedError

    def _groups_to_validate_by(self, groups: Ints | None, y: Array) -> Ints | None:
        return group_codes(groups, len(y))

    def _targets(self, y: Array) -> Floats:
        """Return the target as a matrix: an indicator column for each class, or the one number."""
        raise NotImplementedError

    def _strata(self, y: Array) -> Ints:
        """Return a class for each row, for the methods that need classes even in regression."""
        raise NotImplementedError

    def check_columns(self, table: Table) -> None:
        """Raise a `SettingError` if the settings do not suit this table's columns."""

    def uses_measures(self) -> bool:
        """Return whether the model itself compares cells by their columns' `measure`."""
        return False

    def takes_row_weights(self) -> bool:
        """Return whether training can use `sample_weight`. The settings must have been checked."""
        return True

    def _renumber_rows(self, positions: Ints) -> None:
        """Refer to training rows by their `positions` in `X`, as `_fit` may have seen only some."""

    def idle_settings(self) -> dict[str, str]:
        """Map each setting that the others leave with no effect to when it would have one."""
        return {}

    def shared_stage(self) -> object:
        """Return a key that models with the same costly stage share, so that they run together."""
        return None

    def artifacts(self) -> dict[str, Any]:
        """Return small arrays of the fitted model, as JSON values, for the report to plot."""
        return {}

    def equation(self, X: Any, outcomes: Outcomes, task: Task, was_chosen: bool) -> Equation | None:
        """Return the model's coefficients, or None if it cannot be printed as an equation.

        `X` and `outcomes` must be those that it was trained on. `was_chosen` says whether its
        settings were chosen as the best of several on those rows.
        """
        return None

    def fit(
        self, X: Any, y: Any, groups: Any = None, times: Any = None, sample_weight: Any = None
    ) -> Self:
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
        times : array-like of shape (n_rows,) or None, default=None
            Each row's time, in any form that sorts. A booster that stops early then validates on
            the latest rows. The other models do not use it.
        sample_weight : array-like of shape (n_rows,) or None, default=None
            How much each row counts in training. A row of weight 0 is left out. Other weights do
            not change how cells are imputed, or which rows become prototypes.

        Returns
        -------
        self
            The fitted estimator.
        """
        table = self._learn_table(X)
        for name, when in self.idle_settings().items():
            if getattr(self, name, None) != getattr(type(self), name, None):
                warnings.warn(
                    f"`{name}` has no effect; it would {when}", IdleSettingWarning, stacklevel=2
                )
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(table.values, y, times)
        # From here on the rows' roles are part of the table, and are sliced with it.
        table = replace(
            table,
            groups=group_codes(groups, len(y)),
            times=None if times is None else np.unique(times, return_inverse=True)[1],
            sample_weight=_checked_weights(sample_weight, len(y)),
        )
        counted = np.flatnonzero(table.relative_weights)
        if len(counted) < len(table):
            table, y = table.take(counted), y[counted]
        y = self._learn_target(y, table.sample_weight)
        table = replace(table, groups=self._groups_to_validate_by(table.groups, y))
        targets = self._targets(y) if table.has_compounds else None
        self._fit(self._learn_preparation(table, targets), y, self._new_seed())
        self._renumber_rows(counted)
        return self

    def _blocks(self, X: Any) -> Iterator[Table]:
        """Prepare new rows, and cut them into blocks so that predicting needs little memory."""
        table = self._prepare(X)
        return map(table.take, row_blocks(len(table), 1, ROWS_PREDICTED_AT_ONCE))


@dataclass(kw_only=True, eq=False, repr=False)
class Encoded(Learner):
    """A model that encodes its table as numbers.

    Parameters
    ----------
    encode
        How columns of levels become numbers. "onehot" gives each level a column. "codes" numbers
        the levels in their declared or sorted order. "ranks" numbers ordered levels, and is one-hot
        for unordered ones.
    scale
        How numbers and codes are scaled, by the training rows. "standard" gives a mean of 0 and a
        standard deviation of 1, and "range" gives values from 0 to 1. One-hot columns stay 0 or 1.
    """

    encode: NumericEncoding = "onehot"
    scale: Scale = "standard"

    def _needs_complete_rows(self) -> bool:
        return True

    def _learn_numbers(self, table: Table) -> Floats:
        """Fit the encoder to the training rows, and return them as a matrix of numbers."""
        self.encoder_, matrix = Encoder.fit_transform(table, self.encode, self.scale)
        return matrix

    def _numbers(self, table: Table) -> Floats:
        """Return new rows as a matrix of numbers, encoded as the training rows were."""
        return self.encoder_.matrix(table)


def group_codes(groups: Any, rows: int) -> Ints | None:
    """Check `groups`, and return an integer code for each row's group.

    Return None if the groups are of no use: if every row is its own group, or if all rows are in
    one group, which leaves no other to validate on.
    """
    if groups is None:
        return None
    if (shape := np.shape(groups)) not in [(rows,), (rows, 1)]:
        raise InputError(f"`groups` needs one value for each of the {rows} rows, not shape {shape}")
    codes, names = pd.factorize(np.asarray(groups, dtype=object).ravel())
    if (codes < 0).any():
        raise InputError(f"`groups` has no value at position {codes.argmin()}; give each row one")
    if _look_like_weights(np.asarray(groups)):
        warnings.warn(
            "the third argument of `fit` is `groups`, but these values look like sample weights. "
            "Pass weights as `sample_weight`. If they are groups, give them as integers or text",
            stacklevel=3,
        )
    return codes if 1 < len(names) < rows else None


def _checked_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"`sample_weight` needs a number for each of the {rows} rows")
    if weights.min() < 0 or not weights.any():
        raise InputError("`sample_weight` must have no negative weight, and some above zero")
    return weights


def _look_like_weights(values: Array) -> bool:
    """Guess whether these are sample weights. Group IDs may be floats too, but many and whole."""
    if values.dtype.kind != "f":
        return False
    return bool((values % 1 != 0).any()) or len(np.unique(values)) <= _MOST_WEIGHTS

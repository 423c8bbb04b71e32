"""What the regressors share: they learn a standardised target, so its unit changes nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array

from dsnn_bench.core.arrays import Array, Floats, Ints, quantile_bins
from dsnn_bench.core.errors import InputError
from dsnn_bench.models.base import Learner
from dsnn_bench.table.table import Table

_DECIMALS = 6
"""The standardised target is rounded to this many decimals. Otherwise, training would magnify the
rounding errors that a change of unit brings."""


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, Learner):
    """The base of the regressors.

    A subclass implements `_fit` and `_values`, which work on typed tables and a standardised `y`.
    """

    def _learn_target(self, y: Array, weights: Floats | None) -> Floats:
        if len(y) < 2:
            raise InputError("there is only one sample to train on; at least two are needed")
        try:
            y = y.astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(f"a regressor needs numbers for y ({error})") from None
        return self._standardise(check_array(y, ensure_2d=False, input_name="y"))

    def _standardise(self, y: Floats) -> Floats:
        """Return the target's standard scores, and store the `origin_` and `unit_` that undo them.

        The unit's sign puts the longer tail on the right, so that -y is learned exactly as y is.
        """
        if y.min() == y.max():
            self.origin_, self.unit_ = float(y[0]), 0.0
            return np.zeros_like(y)
        # Dividing by the largest value keeps the squares of huge and tiny numbers within a float.
        largest = np.abs(y).max()
        mean, sd = (y / largest).mean(), (y / largest).std()
        scores = ((y / largest - mean) / sd).round(self._target_decimals())
        # The skew decides the sign. With no skew, the first row that is off the mean decides it.
        deciders = np.r_[np.mean(scores**3).round(_DECIMALS), scores]
        sign = np.sign(deciders[deciders != 0][0])
        self.origin_, self.unit_ = float(largest * mean), float(largest * sd * sign)
        return sign * scores

    def _target_decimals(self) -> int:
        return _DECIMALS

    def _targets(self, y: Floats) -> Floats:
        return y[:, None]

    def _strata(self, y: Floats) -> Ints:
        return quantile_bins(y)

    def _values(self, table: Table) -> Floats:
        """Return the predictions of the standardised target."""
        raise NotImplementedError

    def _predictions(self, table: Table) -> Floats:
        """Return the predictions in the target's own unit."""
        return self.origin_ + self.unit_ * self._values(table).astype(float)

    def predict(self, X: Any) -> Floats:
        """Predict each row's target.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_rows,)
            The predictions, in the unit of the training target.
        """
        return np.concatenate(list(map(self._predictions, self._blocks(X))))

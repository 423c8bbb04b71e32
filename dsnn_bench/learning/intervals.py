"""Prediction intervals from held-out errors, as in normalised conformal prediction."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import PoissonRegressor

from dsnn_bench.core.arrays import Bools, Floats

_KNOTS = 50
"""The error scale is stored at this many quantiles of the predictions."""
_DEGREE = 3
_PRIOR_ROWS = 5
"""The penalty that pulls the error scale towards a constant weighs as much as this many rows."""
_MOST_ERRORS_KEPT = 2000


@dataclass(frozen=True, eq=False)
class ErrorDistribution:
    """The distribution of held-out errors, whose size may depend on the prediction."""

    predictions: Floats
    scales: Floats
    """The typical size of an error at each of `predictions`."""
    relative: Floats
    """The held-out errors, each divided by its scale, in ascending order."""

    @classmethod
    def fit(cls, held_out: Floats, y: Floats, folds: list[Bools]) -> Self:
        """Learn how the size of an error depends on the prediction, and normalise the errors.

        The log of the scale is a cubic in the prediction's rank, pulled towards a constant.
        """
        is_scored = ~np.isnan(held_out)
        predicted, errors = held_out[is_scored], (y - held_out)[is_scored]
        predictions = np.unique(np.quantile(predicted, np.linspace(0, 1, _KNOTS)))
        ranks = np.linspace(-1, 1, len(predictions))
        polynomials = np.polynomial.legendre.legvander(ranks, _DEGREE)[:, 1:]
        inputs = np.column_stack(
            [np.interp(predicted, predictions, polynomial) for polynomial in polynomials.T]
        )
        sizes = np.abs(errors) + 1e-9
        sizes /= sizes.mean()
        model = PoissonRegressor(alpha=_PRIOR_ROWS / len(sizes))
        scales = model.fit(inputs, sizes).predict(polynomials)
        # A scale that was fitted to an error makes it look smaller than a new row's will be.
        relative = np.empty(len(errors))
        for fold in folds:
            held = fold[is_scored]
            fold_scales = model.fit(inputs[~held], sizes[~held]).predict(polynomials)
            relative[held] = errors[held] / np.interp(predicted[held], predictions, fold_scales)
        relative.sort()
        if len(relative) > _MOST_ERRORS_KEPT:
            relative = np.quantile(relative, np.linspace(0, 1, _MOST_ERRORS_KEPT + 2)[1:-1])
        return cls(predictions, scales, relative)

    def ends(self, predicted: Floats, coverage: float) -> Floats:
        """Return the offsets from each prediction to its interval's two ends, as rows x 2."""
        if (len(self.relative) + 1) * (1 - coverage) < 2 - 1e-9:
            message = (
                f"too few training rows for a {100 * coverage:g}% interval; it is too narrow. "
                "Train on more rows, or ask for a lower coverage"
            )
            warnings.warn(message, stacklevel=5)
        tails = np.array([1 - coverage, 1 + coverage]) / 2
        low, high = np.quantile(self.relative, tails, method="weibull")
        scales = np.interp(predicted, self.predictions, self.scales)
        return np.outer(scales, [min(low, 0), max(high, 0)])

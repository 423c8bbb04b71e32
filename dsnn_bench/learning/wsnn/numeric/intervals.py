"""Prediction intervals from held-out errors, as in normalised conformal prediction."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import PoissonRegressor

from dsnn_bench.core.arrays import Bools, Floats

_KNOTS, _PRIOR_ROWS = 50, 5
_MOST_ERRORS_KEPT = 2000


@dataclass(frozen=True, eq=False)
class Errors:
    predictions: Floats
    scales: Floats
    """The usual size of an error, at each of those predictions."""
    relative: Floats
    """Held-out errors over their scales, in order."""

    @classmethod
    def fit(cls, held_out: Floats, y: Floats, folds: list[Bools]) -> Self:
        """The log of the scale is a cubic in the prediction's rank, drawn towards a constant."""
        is_scored = ~np.isnan(held_out)
        predicted, errors = held_out[is_scored], (y - held_out)[is_scored]
        predictions = np.unique(np.quantile(predicted, np.linspace(0, 1, _KNOTS)))
        places = np.linspace(-1, 1, len(predictions))
        powers = np.polynomial.legendre.legvander(places, 3)[:, 1:]
        inputs = np.column_stack([np.interp(predicted, predictions, own) for own in powers.T])
        sizes = np.abs(errors) + 1e-9
        sizes /= sizes.mean()
        model = PoissonRegressor(alpha=_PRIOR_ROWS / len(sizes))
        scales = model.fit(inputs, sizes).predict(powers)
        # A scale that was fitted to an error makes it look smaller than a new row's will be.
        relative = np.empty(len(errors))
        for fold in folds:
            held = fold[is_scored]
            others = model.fit(inputs[~held], sizes[~held]).predict(powers)
            relative[held] = errors[held] / np.interp(predicted[held], predictions, others)
        relative.sort()
        if len(relative) > _MOST_ERRORS_KEPT:
            relative = np.quantile(relative, np.linspace(0, 1, _MOST_ERRORS_KEPT + 2)[1:-1])
        return cls(predictions, scales, relative)

    def ends(self, predicted: Floats, coverage: float) -> Floats:
        """Rows x 2: how far below and above its prediction each interval reaches."""
        if (len(self.relative) + 1) * (1 - coverage) < 2 - 1e-9:
            message = f"too few training rows for a {100 * coverage:g}% interval; it is too narrow"
            warnings.warn(message, stacklevel=5)
        tails = np.array([1 - coverage, 1 + coverage]) / 2
        low, high = np.quantile(self.relative, tails, method="weibull")
        scales = np.interp(predicted, self.predictions, self.scales)
        return np.outer(scales, [min(low, 0), max(high, 0)])

"""Prediction intervals from held-out errors, as in normalised conformal prediction."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import PoissonRegressor
from threadpoolctl import threadpool_limits

from dsnn_bench.core.arrays import Bools, Floats
from dsnn_bench.core.errors import InputError
from dsnn_bench.core.row_weights import effective_count, quantiles_of_new_rows, relative
from dsnn_bench.core.seeds import generator, sample_rows
from dsnn_bench.tasks.predictions import Predictions, pooled

_KNOTS = 50
"""The error scale is stored at this many quantiles of the predictions."""
_DEGREE = 3
_PRIOR_ROWS = 5
"""The penalty that pulls the error scale towards a constant weighs as much as this many rows."""
_MOST_ERRORS_KEPT = 2000
_MOST_ERRORS_FITTED = 10_000
_FOLDS_FOR_THE_SCALE = 3
_MOST_BLOCKS = 5
"""Coverage is measured on at most this many blocks of folds, each from the others' errors."""
USUAL_COVERAGE = 0.9

_LEAST_BOUND_ROWS, _LEAST_BOUND_SHARE = 5, 0.02
"""A bound must be the value of at least this many rows, and of this share of all rows."""
_TIMES_THE_NEXT = 2
"""A bound must also have this many times as many rows as the value next to it."""


@dataclass(frozen=True, eq=False)
class ErrorDistribution:
    """The distribution of held-out errors, whose size may depend on the prediction."""

    predictions: Floats
    scales: Floats
    """The typical size of an error at each of `predictions`."""
    relative: Floats
    """The held-out errors, each divided by its scale, in ascending order."""

    @classmethod
    def fit(cls, held_out: Floats, y: Floats, folds: list[Bools], weights: Floats | None) -> Self:
        """Learn how the size of an error depends on the prediction, and normalise the errors.

        The log of the scale is a cubic in the prediction's rank, pulled towards a constant.
        """
        is_scored = ~np.isnan(held_out)
        predicted, errors = held_out[is_scored], (y - held_out)[is_scored]
        of_rows = relative(None if weights is None else weights[is_scored], len(errors))
        predictions = np.unique(np.quantile(predicted, np.linspace(0, 1, _KNOTS)))
        ranks = np.linspace(-1, 1, len(predictions))
        polynomials = np.polynomial.legendre.legvander(ranks, _DEGREE)[:, 1:]
        inputs = np.column_stack(
            [np.interp(predicted, predictions, polynomial) for polynomial in polynomials.T]
        )
        sizes = np.abs(errors) + 1e-9
        sizes /= sizes.mean()
        model = PoissonRegressor(alpha=_PRIOR_ROWS / len(sizes))
        scales = model.fit(inputs, sizes, of_rows).predict(polynomials)
        # A scale that was fitted to an error makes it look smaller than a new row's will be.
        scaled = np.empty(len(errors))
        for fold in folds:
            held = fold[is_scored]
            fold_scales = model.fit(inputs[~held], sizes[~held], of_rows[~held]).predict(
                polynomials
            )
            scaled[held] = errors[held] / np.interp(predicted[held], predictions, fold_scales)
        if weights is not None:  # Evenly spaced weighted quantiles need no weights later.
            shares = np.linspace(0, 1, round(effective_count(of_rows)) + 2)[1:-1]
            scaled = quantiles_of_new_rows(scaled, shares, of_rows)
        if len(scaled) > _MOST_ERRORS_KEPT:
            scaled = np.quantile(scaled, np.linspace(0, 1, _MOST_ERRORS_KEPT + 2)[1:-1])
        return cls(predictions, scales, np.sort(scaled))

    def ends(self, predicted: Floats, coverage: float) -> Floats:
        """Return the offsets from each prediction to its interval's two ends, as rows x 2."""
        if not _are_enough(len(self.relative), coverage):
            message = (
                f"too few training rows for a {100 * coverage:g}% interval; it is too narrow. "
                "Train on more rows, or ask for a lower coverage"
            )
            warnings.warn(message, stacklevel=5)
        tails = np.array([1 - coverage, 1 + coverage]) / 2
        low, high = quantiles_of_new_rows(self.relative, tails, weights=None)
        scales = np.interp(predicted, self.predictions, self.scales)
        return np.outer(scales, [min(low, 0), max(high, 0)])


@dataclass(frozen=True, eq=False)
class PredictionIntervals:
    """Gives any regressor its intervals, from its out-of-fold predictions."""

    errors: ErrorDistribution
    bounds: tuple[float, float]

    @classmethod
    def of(cls, folds: Sequence[Predictions]) -> Self:
        held_out = pooled(folds)
        rows = held_out.take(
            sample_rows(len(held_out.truth), _MOST_ERRORS_FITTED, generator("errors"))
        )
        part = np.arange(len(rows.truth)) % _FOLDS_FOR_THE_SCALE
        parts = [part == index for index in np.unique(part)]
        with threadpool_limits(1):  # On a busy machine, threads make these small fits very slow.
            errors = ErrorDistribution.fit(rows.predicted, rows.truth, parts, rows.outcomes.weights)
        return cls(errors, bounds_of(held_out.truth))

    def around(self, predicted: Floats, coverage: float = USUAL_COVERAGE) -> Floats:
        """Return each prediction's low and high end, as rows x 2."""
        check_coverage(coverage)
        middle, (floor, ceiling) = predicted[:, None], self.bounds
        ends = middle + self.errors.ends(predicted, coverage)
        return ends.clip(np.minimum(floor, middle), np.maximum(ceiling, middle))


def check_coverage(coverage: float) -> None:
    if not 0 < coverage < 1:
        raise InputError(f"`coverage` is a share between 0 and 1, such as 0.9; got {coverage}")


def trials_on_folds(folds: Sequence[Predictions]) -> list[tuple[list[Predictions], Predictions]]:
    """Pair each block of one repeat's folds with the folds whose errors may give its intervals.

    Those are all the other folds or, in time order, the earlier ones.
    """
    trials = []
    for block in np.array_split(np.arange(len(folds)), min(len(folds), _MOST_BLOCKS)):
        later = folds[block[-1] + 1 :] if folds[0].outcomes.times is None else []
        trials.append(([*folds[: block[0]], *later], pooled(folds[block[0] : block[-1] + 1])))
    return trials


def coverage_of(
    trials: Sequence[tuple[Sequence[Predictions], Predictions]],
) -> dict[str, float] | None:
    """Measure the usual intervals. Each trial has the folds to learn from, and the rows to cover.

    The result is None if no trial has enough errors to learn from.
    """
    tested, ends = [], []
    for evidence, rows in trials:
        if _are_enough(sum(len(fold.truth) for fold in evidence), USUAL_COVERAGE):
            tested.append(rows)
            ends.append(PredictionIntervals.of(evidence).around(rows.predicted))
    if not tested:
        return None
    rows, (low, high) = pooled(tested), np.vstack(ends).T
    is_covered = (low <= rows.truth) & (rows.truth <= high)
    in_order, third = rows.predicted.argsort(kind="stable"), -(-len(low) // 3)
    weights = rows.outcomes.relative_weights
    parts = {
        "coverage": in_order,
        "coverage_of_lowest": in_order[:third],
        "coverage_of_highest": in_order[-third:],
    }
    return {
        name: 100 * np.average(is_covered[part], weights=weights[part])
        for name, part in parts.items()
    } | {"width": float(np.average(high - low, weights=weights))}


def _are_enough(errors: int, coverage: float) -> bool:
    """Return whether so many errors can have one beyond each end of an interval."""
    return (errors + 1) * (1 - coverage) >= 2 - 1e-9


def bounds_of(y: Floats) -> tuple[float, float]:
    """Return the target's floor and ceiling, each infinite if there is none.

    The least or greatest value is a bound if rows pile up on it, as on no claim or full marks. Zero
    gets no special treatment, so that shifting the target shifts its bounds alike.

    >>> bounds_of(np.r_[np.zeros(30), 1:70])
    (0.0, inf)
    """
    values, counts = np.unique(y, return_counts=True)
    next_counts = counts[[1, -2]] if len(counts) > 2 else np.zeros(2)
    enough = np.maximum(
        _TIMES_THE_NEXT * next_counts, max(_LEAST_BOUND_ROWS, _LEAST_BOUND_SHARE * len(y))
    )
    floor, ceiling = np.where(counts[[0, -1]] >= enough, values[[0, -1]], [-np.inf, np.inf])
    return float(floor), float(ceiling)

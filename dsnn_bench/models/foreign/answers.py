"""Check what a foreign estimator returns, before any score is computed from it."""

from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.errors import counted
from dsnn_bench.models.classifier import margins_by_class

_ROUNDING = 1e-3
"""How far a probability may be off before it counts as wrong."""


def checked_classes(returned: Any, rows: int, classes: int) -> Ints:
    values = _numbers("predict", returned).ravel()
    _check_shape("predict", values, (rows,))
    invalid = values[~np.isin(values, np.arange(classes))]
    if len(invalid):
        raise ValueError(f"predict gave {invalid[0]:g}, which is not a class (0 to {classes - 1})")
    return values.astype(int)


def checked_values(returned: Any, rows: int) -> Floats:
    values = _numbers("predict", returned).ravel()
    _check_shape("predict", values, (rows,))
    return values


def checked_probabilities(returned: Any, rows: int, classes: int) -> Floats:
    values = _numbers("predict_proba", returned)
    _check_shape("predict_proba", values, (rows, classes))
    invalid = values[np.abs(values - 0.5) > 0.5 + _ROUNDING]
    if len(invalid):
        raise ValueError(f"predict_proba gave {invalid[0]:g}, but probabilities lie in 0 to 1")
    sums = values.sum(axis=1)
    invalid = sums[np.abs(sums - 1) > _ROUNDING * classes]
    if len(invalid):
        raise ValueError(f"predict_proba gave probabilities that sum to {invalid[0]:g}, and not 1")
    return values.clip(0, 1)


def checked_margins(returned: Any, rows: int, classes: int) -> Floats:
    values = _numbers("decision_function", returned)
    if classes == 2 and values.size == rows:
        values = margins_by_class(values.ravel())
    _check_shape("decision_function", values, (rows, classes))
    return values


def in_class_order(scores: Floats, estimator: Any) -> Floats:
    """Sort the columns of scores by class.

    They follow the estimator's `classes_`, which may be in the order in which it met them.
    """
    classes = np.ravel(getattr(estimator, "classes_", []))
    if len(classes) == scores.shape[1] and classes.dtype.kind in "iuf":
        return scores[:, classes.argsort()]
    return scores


def _numbers(method: str, returned: Any) -> Floats:
    try:
        values = np.asarray(returned, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{method} gave something other than numbers ({error})") from None
    if np.isnan(values).any():
        raise ValueError(f"{method} gave NaN")
    return values


def _check_shape(method: str, values: Floats, expected: tuple[int, ...]) -> None:
    if values.shape != expected:
        raise ValueError(
            f"{method} gave an array of shape {values.shape} for {counted(expected[0], 'row')}; "
            f"expected {expected}"
        )

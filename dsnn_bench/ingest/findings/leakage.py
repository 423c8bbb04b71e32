"""Columns that predict the target by themselves, through leakage or by identifying subjects."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.levels import loosely
from dsnn_bench.core.seeds import generator
from dsnn_bench.ingest.findings.duplicates import codes_of, partners
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.dates import seconds_of

_ERRORS_LEFT = 0.05
"""A leaking column leaves at most this share of the errors of predicting the majority class."""
_VARIANCE_LEFT = 0.02
"""A leaking column leaves less than this share of a numeric target's variance."""
_VARIANCE_LEFT_BY_A_COPY = 0.003
_SMOOTH = 0.25
"""A series is smooth if the row above leaves less than this share of the variance."""
_SAME_CHANGES = 0.7
"""Two series share their changes from row to row if those have a rank correlation above this."""
_ROWS_EXAMINED = 5000
_LEAST_ROWS_TO_TRUST_TIES = 100
"""Among fewer rows, a few pairs of similar cases can make a measurement's ties look like a leak."""
_ROWS_CUT = 50_000
_FALSE_ALARMS = 0.005
"""The accepted chance that one of a table's columns separates the classes by luck."""
_IGNORE = "unless it is known before the outcome, move it to `dataset.ignore`"


def leaking_columns(dataset: Dataset, groups: Ints | None) -> Iterator[Finding]:
    """Report each feature that predicts the target almost perfectly by itself."""
    noun = dataset.task.target_noun
    columns_tried = len(dataset.features)
    is_regression = not dataset.task.classes
    order = loosely(dataset.timeline.column) if dataset.timeline else None
    for name, column in dataset.frame.items():
        is_number = not isinstance(column.dtype, pd.CategoricalDtype)
        values = (column if is_number else column.cat.codes).to_numpy()
        is_order = loosely(name) == order
        is_time = is_order or values.dtype.kind == "M"
        if values.dtype.kind == "M":
            values = seconds_of(values)
        drifts = is_regression and is_number and _only_drifts_alike(values, dataset.y)
        problem = f"it tells the {noun} almost by itself, which may be target leakage"
        remedy, left = _IGNORE, math.inf
        # A row's time is known before its outcome, and a table's only feature is there on purpose.
        may_stop = not is_order and columns_tried > 1
        if is_number and not drifts:
            left = _errors_left_by_cuts(values, dataset.strata, columns_tried)
        if left > _ERRORS_LEFT:
            left = _errors_left_by_equals(values, dataset.strata, groups, columns_tried)
            if left <= _ERRORS_LEFT and column.nunique() > FEW:
                problem = f"rows that share a value share their {noun}, which may be target leakage"
                remedy = f"if they are of one subject, move it to `cv.group`; otherwise, {_IGNORE}"
                may_stop &= len(values) >= _LEAST_ROWS_TO_TRUST_TIES
        variance_left = math.inf
        if is_regression and not (is_time or drifts):
            variance_left = _variance_left(values, is_number, dataset.y, groups)
        if left <= _ERRORS_LEFT or variance_left < _VARIANCE_LEFT:
            # Honest measurements often follow a number closely, but hardly ever exactly.
            is_copy = (left == 0 and not is_time) or variance_left < _VARIANCE_LEFT_BY_A_COPY
            stops = may_stop and (is_copy or not is_regression)
            yield Finding(problem, remedy, name, stops, fix={"ignore": [name]})


def _only_drifts_alike(values: Floats, y: Floats) -> bool:
    """Return whether the target drifts smoothly down the file without this column's changes.

    Any two series that grow over the years predict each other. A true leak also shares the target's
    changes from row to row.
    """
    changes = pd.DataFrame({"column": values[:_ROWS_EXAMINED], "y": y[:_ROWS_EXAMINED]}).diff()
    is_smooth = np.square(changes["y"]).mean() / 2 < _SMOOTH * y[:_ROWS_EXAMINED].var()
    is_sorted = not changes["y"].min() < 0 < changes["y"].max()
    if is_sorted or not is_smooth:
        return False
    return not abs(changes.corr("spearman").iloc[0, 1]) > _SAME_CHANGES


def _variance_left(values: Array, is_number: bool, y: Floats, groups: Ints | None) -> float:
    """Return the share of the target's variance that the best curve of this column would leave.

    That is half the mean squared difference of rows that are neighbours in it (Rice, 1984).
    """
    # The shuffle breaks ties, which a file that is sorted by its target would break in its favour.
    rows = generator(0).permutation(len(y))[:_ROWS_EXAMINED]
    if is_number:  # Missing values or zeros in some rows must not hide a leak in the others.
        is_filled = np.nan_to_num(values[rows]) != 0
        rows = rows[is_filled] if is_filled.mean() > 0.5 else rows
    rows = rows[np.argsort(values[rows], kind="stable")]
    is_compared = np.ones(len(rows) - 1, dtype=bool) if is_number else np.diff(values[rows]) == 0
    if groups is not None:
        is_compared &= np.diff(groups[rows]) != 0
    if is_compared.sum() < max(FEW, len(rows) / 2 if groups is None else 0):
        return math.inf
    # Ranks find a leak in a skewed target, whose few large values are far from their neighbours.
    shares = [
        np.square(np.diff(target))[is_compared].mean() / 2 / target.var()
        for target in (y[rows], pd.Series(y[rows]).rank().to_numpy())
        if target.var()
    ]
    return min(shares, default=math.inf)


def equals_tell_class(values: Array, y: Ints, groups: Ints | None) -> bool:
    return _errors_left_by_equals(values, y, groups, 1) <= _ERRORS_LEFT


def cuts_tell_class(values: Floats, y: Ints) -> bool:
    return _errors_left_by_cuts(values, y, 1) <= _ERRORS_LEFT


def _errors_left_by_equals(
    values: Array, y: Ints, groups: Ints | None, columns_tried: int
) -> float:
    """Return the share of the errors that is left if rows with the same value share their class.

    Each row is predicted by a vote of the other rows with its value, outside its own group.
    """
    codes = codes_of(values)
    voters = partners([codes], groups)
    if (voters > 0).mean() < 0.5:
        return math.inf
    wrong = (2 * partners([codes, y], groups) <= voters)[voters > 0]
    return _share_left(wrong.sum(), y[voters > 0], columns_tried)


def _errors_left_by_cuts(values: Floats, y: Ints, columns_tried: int) -> float:
    """Return the share of the errors that is left if thresholds on a column separate the classes.

    The classes are sorted by their medians, and the best cuts are taken between them.
    Missing counts as a value of its own.
    """
    step = len(y) // _ROWS_CUT + 1
    values, y = values[::step], y[::step]
    is_missing = np.isnan(values)
    distinct, places = np.unique(values[~is_missing], return_inverse=True)
    by_class = [places[y[~is_missing] == index] for index in np.unique(y[~is_missing])]
    # For each cut, this is the most rows below it that the classes so far can get right.
    right = np.zeros(len(distinct) + 1, dtype=int)
    for of_class in sorted(by_class, key=np.median):
        below = np.bincount(of_class + 1, minlength=len(right)).cumsum()
        right = np.maximum.accumulate(right - below) + below
    errors = len(y) - right[-1] - np.bincount(y[is_missing], minlength=1).max()
    return _share_left(errors, y, columns_tried)


def _share_left(errors: int, y: Ints, columns_tried: int) -> float:
    """Divide errors by those of the majority class. Return infinity if luck may explain them.

    Among few rows, one of many columns may separate the classes by chance.
    """
    rows = len(y)
    baseline_errors = rows - np.bincount(y).max()
    # This is the logarithm of the number of ways to place the majority class among the rows.
    log_ways = math.lgamma(rows + 1) - math.lgamma(baseline_errors + 1)
    log_ways -= math.lgamma(rows - baseline_errors + 1)
    is_unlikely = log_ways > math.log(columns_tried / _FALSE_ALARMS)
    return errors / baseline_errors if is_unlikely else math.inf

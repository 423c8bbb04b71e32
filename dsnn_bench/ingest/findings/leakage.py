"""Columns that predict the target by themselves, through leakage or by identifying subjects."""

import math
from collections.abc import Iterator
from itertools import pairwise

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
_SMOOTH = 0.25
"""A series is smooth if the row above leaves less than this share of the variance."""
_SAME_CHANGES = 0.7
"""Two series share their changes from row to row if those have a rank correlation above this."""
_ROWS_EXAMINED = 5000
_FALSE_ALARMS = 0.005
"""The accepted chance that one of a table's columns separates the classes by luck."""
_IGNORE = "unless it is known before the outcome, move it to `dataset.ignore`"


def leaking_columns(dataset: Dataset, groups: Ints | None) -> Iterator[Finding]:
    """Report each feature that predicts the target almost perfectly by itself."""
    noun = dataset.task.target_noun
    columns_tried = len(dataset.features)
    by_itself = f"it tells the {noun} almost by itself, which may be target leakage"
    for name, column in dataset.frame.items():
        is_number = not isinstance(column.dtype, pd.CategoricalDtype)
        values = (column if is_number else column.cat.codes).to_numpy()
        is_time = dataset.timeline is not None and loosely(name) == loosely(dataset.timeline.column)
        if values.dtype.kind == "M":
            values = seconds_of(values)
            is_time = True
        is_regression = not dataset.task.classes
        drifts = is_regression and is_number and _only_drifts_alike(values, dataset.y)
        may_predict_number = is_regression and not (is_time or drifts)
        if is_number and not drifts and cuts_tell_class(values, dataset.strata, columns_tried):
            yield Finding(by_itself, _IGNORE, name)
        elif equals_tell_class(values, dataset.strata, groups, columns_tried):
            if column.nunique() <= FEW:
                yield Finding(by_itself, _IGNORE, name)
            else:
                problem = f"rows that share a value share their {noun}, which may be target leakage"
                remedy = f"if they are of one subject, move it to `cv.group`; otherwise, {_IGNORE}"
                yield Finding(problem, remedy, name)
        elif may_predict_number and _predicts_number(values, is_number, dataset.y, groups):
            yield Finding(by_itself, _IGNORE, name)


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


def _predicts_number(values: Array, is_number: bool, y: Floats, groups: Ints | None) -> bool:
    """Return whether rows that are neighbours in this column have nearly the same target.

    Half their mean squared difference is the variance that any curve would leave (Rice, 1984).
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
        return False
    # Ranks find a leak in a skewed target, whose few large values are far from their neighbours.
    return any(
        np.square(np.diff(target))[is_compared].mean() / 2 < _VARIANCE_LEFT * target.var()
        for target in (y[rows], pd.Series(y[rows]).rank().to_numpy())
    )


def equals_tell_class(values: Array, y: Ints, groups: Ints | None, columns_tried: int = 1) -> bool:
    """Return whether rows with the same value nearly always have the same class.

    Each row is predicted by a vote of the other rows with its value, outside its own group.
    """
    codes = codes_of(values)
    voters = partners([codes], groups)
    if (voters > 0).mean() < 0.5:
        return False
    wrong = (2 * partners([codes, y], groups) <= voters)[voters > 0]
    return _is_beyond_luck(wrong.sum(), y[voters > 0], columns_tried)


def cuts_tell_class(values: Floats, y: Ints, columns_tried: int = 1) -> bool:
    """Return whether thresholds on a numeric column separate the classes almost perfectly.

    The classes are sorted by their medians, and the best cut is taken between each and the next.
    Missing counts as a value of its own.
    """
    is_missing = np.isnan(values)
    errors = is_missing.sum() - np.bincount(y[is_missing], minlength=1).max()
    seen, seen_classes = values[~is_missing], y[~is_missing]
    by_class = [
        np.sort(seen[seen_classes == index]) for index in np.flatnonzero(np.bincount(seen_classes))
    ]
    for low, high in pairwise(sorted(by_class, key=np.median)):
        cuts = np.r_[-np.inf, low]
        above = len(low) - np.searchsorted(low, cuts, "right")
        errors += (above + np.searchsorted(high, cuts, "right")).min()
    return _is_beyond_luck(errors, y, columns_tried)


def _is_beyond_luck(errors: int, y: Ints, columns_tried: int) -> bool:
    """Return whether a column leaves very few errors, on too many rows for that to be luck.

    Among few rows, one of many columns may separate the classes by chance.
    """
    rows = len(y)
    baseline_errors = rows - np.bincount(y).max()
    # This is the logarithm of the number of ways to place the majority class among the rows.
    log_ways = math.lgamma(rows + 1) - math.lgamma(baseline_errors + 1)
    log_ways -= math.lgamma(rows - baseline_errors + 1)
    is_unlikely = log_ways > math.log(columns_tried / _FALSE_ALARMS)
    return errors <= _ERRORS_LEFT * baseline_errors and is_unlikely

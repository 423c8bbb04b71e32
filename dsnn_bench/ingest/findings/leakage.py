"""A column that tells the target by itself: target leakage, or a subject's mark."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.levels import loosely
from dsnn_bench.core.seeds import generator
from dsnn_bench.ingest.copies import codes_of, partners
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.dates import seconds_of

_ERRORS_LEFT = 0.05
"""Of those that the majority class makes."""
_VARIANCE_LEFT = 0.02
"""Of a numeric target's."""
_SMOOTH = 0.25
"""A series is smooth if the row above leaves less than this share of the variance."""
_SAME_CHANGES = 0.7
"""A correlation."""
_ROWS_EXAMINED = 5000
_FALSE_ALARMS = 0.005
_IGNORE = "unless it is known before the outcome, move it to `dataset.ignore`"


def leaking_columns(dataset: Dataset, groups: Ints | None) -> list[Finding]:
    findings, noun, tried = [], dataset.task.target_noun, len(dataset.features)
    by_itself = f"it tells the {noun} almost by itself, which may be target leakage"
    for name, column in dataset.frame.items():
        is_number = not isinstance(column.dtype, pd.CategoricalDtype)
        values = (column if is_number else column.cat.codes).to_numpy()
        is_time = dataset.timeline is not None and loosely(name) == loosely(dataset.timeline.column)
        if values.dtype.kind == "M":
            values, is_time = seconds_of(values), True
        is_regression = not dataset.task.classes
        drifts = is_regression and is_number and _only_drifts_alike(values, dataset.y)
        may_tell_number = is_regression and not (is_time or drifts)
        if is_number and not drifts and cuts_tell_class(values, dataset.strata, tried):
            findings.append(Finding(by_itself, _IGNORE, name))
        elif equals_tell_class(values, dataset.strata, groups, tried):
            if column.nunique() <= FEW:
                findings.append(Finding(by_itself, _IGNORE, name))
                continue
            problem = f"rows that share a value share their {noun}, which may be target leakage"
            remedy = f"if they are of one subject, move it to `cv.group`; otherwise, {_IGNORE}"
            findings.append(Finding(problem, remedy, name))
        elif may_tell_number and _tells_number(values, is_number, dataset.y, groups):
            findings.append(Finding(by_itself, _IGNORE, name))
    return findings


def _only_drifts_alike(values: Floats, y: Floats) -> bool:
    """Any two series that grow over the years tell each other. A leak also shares their changes."""
    changes = pd.DataFrame({"column": values[:_ROWS_EXAMINED], "y": y[:_ROWS_EXAMINED]}).diff()
    is_smooth = np.square(changes["y"]).mean() / 2 < _SMOOTH * y[:_ROWS_EXAMINED].var()
    is_sorted = not changes["y"].min() < 0 < changes["y"].max()
    if is_sorted or not is_smooth:
        return False
    return not abs(changes.corr("spearman").iloc[0, 1]) > _SAME_CHANGES


def _tells_number(values: Array, is_number: bool, y: Floats, groups: Ints | None) -> bool:
    """Whether rows that are next to each other in this column have nearly the same target.

    Half their mean squared difference is the variance that any curve would leave (Rice, 1984).
    """
    # The shuffle breaks ties, which a file that is sorted by its target would break in its favour.
    rows = generator(0).permutation(len(y))[:_ROWS_EXAMINED]
    if is_number:  # A gap or a 0 in some rows must not hide what the others give away.
        is_filled = np.nan_to_num(values[rows]) != 0
        rows = rows[is_filled] if is_filled.mean() > 0.5 else rows
    rows = rows[np.argsort(values[rows], kind="stable")]
    counts = np.ones(len(rows) - 1, dtype=bool) if is_number else np.diff(values[rows]) == 0
    if groups is not None:
        counts &= np.diff(groups[rows]) != 0
    if counts.sum() < max(FEW, len(rows) / 2 if groups is None else 0):
        return False
    # Ranks find a leak in a skewed target, whose few large values are far from their neighbours.
    return any(
        np.square(np.diff(target))[counts].mean() / 2 < _VARIANCE_LEFT * target.var()
        for target in (y[rows], pd.Series(y[rows]).rank().to_numpy())
    )


def equals_tell_class(values: Array, y: Ints, groups: Ints | None, tried: int = 1) -> bool:
    """By a vote of the rows with the same value, outside a row's own group."""
    codes = codes_of(values)
    voters = partners([codes], groups)
    if (voters > 0).mean() < 0.5:
        return False
    wrong = (2 * partners([codes, y], groups) <= voters)[voters > 0]
    return _is_telling(wrong.sum(), y[voters > 0], tried)


def cuts_tell_class(values: Floats, y: Ints, tried: int = 1) -> bool:
    """By the best cut between each class and the next higher one. Missing is a value of its own."""
    gaps = np.isnan(values)
    errors = gaps.sum() - np.bincount(y[gaps], minlength=1).max()
    seen, of_seen = values[~gaps], y[~gaps]
    by_class = [np.sort(seen[of_seen == index]) for index in np.flatnonzero(np.bincount(of_seen))]
    for low, high in pairwise(sorted(by_class, key=np.median)):
        cuts = np.r_[-np.inf, low]
        above = len(low) - np.searchsorted(low, cuts, "right")
        errors += (above + np.searchsorted(high, cuts, "right")).min()
    return _is_telling(errors, y, tried)


def _is_telling(errors: int, y: Ints, tried: int) -> bool:
    """And beyond luck: among few rows, one of many columns may part the classes by chance."""
    rows, by_default = len(y), len(y) - np.bincount(y).max()
    arrangements = math.lgamma(rows + 1) - math.lgamma(by_default + 1)
    arrangements -= math.lgamma(rows - by_default + 1)
    return errors <= _ERRORS_LEFT * by_default and arrangements > math.log(tried / _FALSE_ALARMS)

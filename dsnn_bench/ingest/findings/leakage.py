"""A column that tells the class by itself: target leakage, or a subject's mark."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.ingest.copies import codes_of, partners
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.dates import seconds_of

_ERRORS_LEFT = 0.05
"""Of those that the majority class makes."""
_FALSE_ALARMS = 0.005
_IGNORE = "unless it is known before the outcome, move it to `dataset.ignore`"


def leaking_columns(dataset: Dataset, groups: Ints | None) -> list[Finding]:
    findings, y, tried = [], dataset.strata, len(dataset.features)
    noun = dataset.task.target_noun
    for name, column in dataset.frame.items():
        is_number = not isinstance(column.dtype, pd.CategoricalDtype)
        values = (column if is_number else column.cat.codes).to_numpy()
        if values.dtype.kind == "M":
            values = seconds_of(values)
        problem = f"it tells the {noun} almost by itself, which may be target leakage"
        if is_number and cuts_tell_class(values, y, tried):
            findings.append(Finding(problem, _IGNORE, name))
        elif equals_tell_class(values, y, groups, tried):
            if column.nunique() <= FEW:
                findings.append(Finding(problem, _IGNORE, name))
                continue
            problem = f"rows that share a value share their {noun}, which may be target leakage"
            remedy = f"if they are of one subject, move it to `cv.group`; otherwise, {_IGNORE}"
            findings.append(Finding(problem, remedy, name))
    return findings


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

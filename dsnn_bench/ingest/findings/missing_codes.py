"""Numbers that may stand for a missing value: a 0 or a -999 that lies apart from the rest."""

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Fuzzy, Numeric
from dsnn_bench.table.table import known
from dsnn_bench.tasks.regression import Regression

_NINES = (-99, -999, -9999, -99999, -99.9, -999.9, -9999.9, 999, 9999, 99999, 999.9, 9999.9)
_CODES = (0, -1, -9, 99, *_NINES)
_NEAR_CODES = (77, 88, 97, 98)
"""Surveys use these beside 99."""
_STEPS = 4
"""Of the usual step between a column's values."""


def codes_for_missing(dataset: Dataset) -> list[Finding]:
    numbers = {
        name: dataset.frame[name].to_numpy()
        for name, feature in dataset.features.items()
        if isinstance(feature, Numeric | Fuzzy)
    }
    found = {
        (name, code): values == code
        for name, values in numbers.items()
        for code in _CODES
        if code in values and _lies_apart(code, known(values), strictly=True)
    }
    # A test that was not done leaves several columns at 0 in the same rows.
    zeros = [rows for (_, code), rows in found.items() if code == 0 and rows.sum() > FEW]
    for name, values in numbers.items():
        goes_along = any((values[rows] == 0).mean() > 0.9 for rows in zeros)
        if goes_along and _lies_apart(0, known(values), strictly=False):
            found[name, 0] = values == 0
    return [
        Finding(
            f"{code} may mean missing ({rows.sum():,} of {len(rows):,} rows)",
            f"if so, give the column `missing: [{code}]`",
            name,
        )
        for (name, code), rows in found.items()
    ]


def codes_for_no_target(dataset: Dataset, target: str) -> list[Finding]:
    """`dataset.missing` holds for every column, so 0 is never proposed."""
    if not isinstance(dataset.task, Regression):
        return []
    y = dataset.y
    return [
        Finding(
            f"{code} may mean missing ({(y == code).sum():,} of {len(y):,} rows)",
            "if so, add it to `dataset.missing`",
            target,
        )
        for code in _CODES[1:]
        if code in y and _lies_apart(code, y, strictly=True)
    ]


def _lies_apart(code: float, values: Floats, *, strictly: bool) -> bool:
    count, others = (values == code).sum(), values[~np.isin(values, (code, *_NINES))]
    distinct = np.unique(others)
    answers = np.setdiff1d(distinct, _CODES[1:] + _NEAR_CODES)
    if 2 <= len(answers) <= FEW:
        return code != 0 and _is_off_the_scale(code, answers)
    if len(distinct) <= FEW or distinct[0] < code < distinct[-1]:
        return False
    gap, span = np.abs(distinct - code).min(), distinct[-1] - distinct[0]
    if gap < _STEPS * np.median(np.diff(distinct)):
        return False
    if code < 0 <= distinct[0]:
        return True
    if count == 1 or code > 9999:  # an outlier, or the cap on an amount, unless it is very far
        return gap > 2 * span
    if code != 0:
        return gap > span / 2
    # A true zero, as of an amount spent, is the rule, or has values that reach down towards it.
    low, high = np.percentile(others, [25, 75])
    return count <= len(others) and (low > 1.5 * (high - low) or not strictly)


def _is_off_the_scale(code: float, answers: Floats) -> bool:
    """Of a question with a few answers, such as 1 to 5. A few prices are no such scale."""
    span, gap = answers[-1] - answers[0], np.abs(answers - code).min()
    if code in _NINES and gap > 10 * span:
        return True
    is_negative_alone = code < 0 < answers[0] and len(answers) > 2
    return span <= FEW and (is_negative_alone or gap > 2 * span)

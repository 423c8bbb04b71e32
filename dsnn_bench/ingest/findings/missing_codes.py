"""Numbers that may stand for a missing value: they lie at a column's end, apart from the rest."""

import re
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from dsnn_bench.core.arrays import Floats, known
from dsnn_bench.core.levels import as_text
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.table.dataset import Dataset, Extent, Timeline
from dsnn_bench.table.dates import dates_of, seconds_of
from dsnn_bench.table.features import Date, Fuzzy, Numeric

_PILE = 3
"""Any number may be a code if it appears at least this often."""
_CUSTOMARY = re.compile(r"0|-1|-9|-?99+(\.9+)?")
"""These numbers may be codes even if they appear only once."""
_MOST_CODES_AT_AN_END = 4
"""A survey may have several codes at one end of a column, such as 97, 98 and 99."""
_NEAR_ZERO = 0.2
"""A value is near zero if it is at most this share of its column's median."""
_IQRS_FROM_ZERO = 1.5
"""To be far from zero, a column's lower quartile must exceed this many interquartile ranges."""
_SHARED_ZEROS = 0.9
"""A column shares another's zeros if it is 0 in more than this share of those rows."""
_LARGEST_USUAL_CODE = 9999
_FAR_SECONDS = 20 * 365.25 * 24 * 3600
"""A date must lie over twenty years from all the others to be taken for a code."""
_STEPS = 4
"""A code lies at least this many of a column's median steps away from the other values."""
_FAR = 3
"""A number is far outside the training rows if it lies this many times their range beyond them."""
_SURELY_APART = 10
"""A code in the target stops a run if it lies this many times the other values' range away."""
_TINY = 10
"""A positive number is also far out if the least training number is this many times as large."""
_CLEAR_GAP = 0.25
"""A 0 is clear of the training rows if it is this share of their range below them."""


def codes_for_missing(dataset: Dataset) -> Iterator[Finding]:
    """Report the numbers and the dates of the features that may be codes for missing."""
    numbers = {
        name: dataset.frame[name].to_numpy()
        for name, feature in dataset.features.items()
        if isinstance(feature, Numeric | Fuzzy)
    }
    codes_by_name = {name: _codes_in(known(values)) for name, values in numbers.items()}
    # A test that was not done leaves several columns at 0 in the same rows.
    zeros = [numbers[name] == 0 for name, codes in codes_by_name.items() if 0 in codes]
    zeros = [rows for rows in zeros if rows.sum() > FEW]
    for name, values in numbers.items():
        codes = codes_by_name[name]
        if 0 not in codes and any((values[rows] == 0).mean() > _SHARED_ZEROS for rows in zeros):
            codes = _codes_in(known(values), doubts_zero=True)
        if codes:
            remedy = f"if so, give the column `missing: [{', '.join(map(as_text, codes))}]`"
            yield Finding(_may_mean_missing(codes, values), remedy, name)
    for name, dates in dataset.frame.select_dtypes("datetime").items():
        seconds = seconds_of(dates.to_numpy())
        if codes := _dates_apart(known(seconds)):
            problem = _may_mean_missing(codes, seconds, are_dates=True)
            yield Finding(problem, "if so, list it under the column's `missing`", name)


def codes_in_target(numbers: Floats, name: str) -> Iterator[Finding]:
    """Report the target's possible codes for missing. A customary or far one stops the run."""
    if codes := [code for code in _codes_in(known(numbers)) if code != 0]:
        others = known(numbers[~np.isin(numbers, codes)])
        distance = max(abs(code - others.mean()) for code in codes)
        is_far_out = distance > _SURELY_APART * np.ptp(others)
        yield Finding(
            _may_mean_missing(codes, numbers),
            "if so, add it to `target.missing`",
            name,
            stops=bool(is_far_out) or any(map(_is_customary, codes)),
            fix={"missing": list(map(as_text, codes))},
        )


def doubtful_times(times: Floats, timeline: Timeline) -> Iterator[Finding]:
    """Report the times that lie so far from the others that they may mean missing."""
    are_dates = isinstance(timeline.feature, Date)
    if codes := _dates_apart(times) if are_dates else _codes_in(times):
        doubt = _may_mean_missing(codes, times, are_dates=are_dates)
        problem = f"{doubt}, and puts those rows first or last in time"
        yield Finding(problem, "if so, give them their true times, or remove them", timeline.column)


def new_codes(values: Floats, extent: Extent) -> list[float]:
    """Return the numbers of further rows that may be codes, and that training did not have.

    These rows may be too few to show that a number lies apart, so the training range can show it.
    """
    distinct = np.unique(values)
    span = extent.most - extent.least
    gaps = np.maximum(extent.least - distinct, distinct - extent.most)
    is_far = gaps > _FAR * span
    # A column that drifts, as a year does, gets far out step by step. So far numbers count only if
    # a wide gap separates them from the other new numbers.
    if is_far.any() and not is_far.all():
        nearest = distinct[~is_far][[0, -1]]
        is_far &= np.abs(distinct[is_far, None] - nearest).min() > span
    is_tiny = (distinct > 0) & (distinct < extent.least / _TINY)
    is_first_negative = (distinct % 1 == 0) & (distinct < 0) & (extent.least >= 0)
    is_first_zero = (distinct == 0) & (extent.least > _CLEAR_GAP * span)
    is_code = np.isin(distinct, _codes_in(values)) & (gaps > 0)
    return distinct[is_code | is_far | is_tiny | is_first_negative | is_first_zero].tolist()


def _may_mean_missing(codes: list[float], values: Floats, *, are_dates: bool = False) -> str:
    shown = np.datetime_as_string(dates_of(np.array(codes)), "D") if are_dates else codes
    rows = f"{np.isin(values, codes).sum():,} of {len(values):,} rows"
    return f"{', '.join(map(as_text, shown))} may mean missing ({rows})"


def _dates_apart(seconds: Floats) -> list[float]:
    """Return the first or last date if it lies far from the others.

    Programs write 1900-01-01 or 9999-12-31 where they lack a date.
    """
    distinct = np.unique(seconds)
    if len(distinct) <= 3:
        return []
    least_gap = max(distinct[-2] - distinct[1], _FAR_SECONDS)
    gaps = {distinct[0]: distinct[1] - distinct[0], distinct[-1]: distinct[-1] - distinct[-2]}
    return [float(end) for end, gap in gaps.items() if gap > least_gap]


def _codes_in(values: Floats, *, doubts_zero: bool = False) -> list[float]:
    """Return the numbers among a column's known values that may be codes for missing.

    `doubts_zero` says that other columns suggest that this column's 0 is a code.
    """

    def may_be_a_code(value: float) -> bool:
        return bool((values == value).sum() >= _PILE) or _is_customary(value)

    if not len(values) or not (may_be_a_code(values.min()) or may_be_a_code(values.max())):
        return []  # Most columns of measurements stop here, and need no sorting.
    distinct = np.unique(values)
    # The suspects run from each end of the column inwards.
    lows = list(takewhile(may_be_a_code, distinct[:_MOST_CODES_AT_AN_END].tolist()))
    highs = list(takewhile(may_be_a_code, distinct[::-1][:_MOST_CODES_AT_AN_END].tolist()))
    codes: list[float] = []
    for suspects, opposite, side in ((lows, highs, -1), (highs, lows, 1)):
        kept = values[~np.isin(values, [*codes, *_beyond_a_gap(opposite, distinct[::side])])]
        # Start from the innermost suspect. If it is a code, so are all those beyond it.
        for depth in reversed(range(len(suspects))):
            inside = kept[side * kept < side * suspects[depth]]
            count = (values == suspects[depth]).sum()
            if _lies_apart(suspects[depth], count, inside, doubts_zero):
                codes += suspects[: depth + 1]
                break
    return sorted(set(codes))


def _beyond_a_gap(suspects: list[float], distinct: Floats) -> list[float]:
    """Return the suspects at the start of `distinct` that a wide gap separates from the rest.

    Codes at that end would make the column seem wide, and so hide the codes at its other end.
    """
    for depth in reversed(range(min(len(suspects), len(distinct) - 2))):
        inner = distinct[depth + 1]
        if abs(distinct[depth] - inner) > abs(distinct[-1] - inner) / 2:
            return suspects[: depth + 1]
    return []


def _is_customary(value: float) -> bool:
    return bool(_CUSTOMARY.fullmatch(as_text(value)))


def _lies_apart(code: float, count: int, others: Floats, doubts_zero: bool) -> bool:
    """Return whether a suspect in `count` rows is far enough from the other values to be a code."""
    distinct = np.unique(others)
    if len(distinct) <= FEW:
        return code != 0 and len(distinct) >= 2 and _is_off_the_scale(code, count, distinct)
    gap, span = np.abs(distinct - code).min(), distinct[-1] - distinct[0]
    if gap < _STEPS * np.median(np.diff(distinct)):
        return False
    if code < 0 <= distinct[0] and (code.is_integer() or gap > span):
        return True
    if count == 1 or code > _LARGEST_USUAL_CODE:
        # Unless it is very far out, this is an outlier or the cap on an amount.
        return bool(gap > 2 * span)
    if code != 0:
        return bool(gap > (span / 2 if _is_customary(code) else 2 * span))
    # A true zero, as of an amount spent, fills most rows, or has values that reach down towards it.
    low, median, high = np.percentile(others, [25, 50, 75])
    keeps_away = low > _IQRS_FROM_ZERO * (high - low) and gap > _NEAR_ZERO * median
    return count <= len(others) and bool(keeps_away or doubts_zero)


def _is_off_the_scale(code: float, count: int, answers: Floats) -> bool:
    """Return whether a suspect lies off the scale of a question with few answers, such as 1 to 5.

    A few different prices or doses are not such a scale.
    """
    span, gap = answers[-1] - answers[0], np.abs(answers - code).min()
    if _is_customary(code) and abs(code) >= 99 and gap > 10 * span:
        return True
    is_scale = span <= FEW if _is_customary(code) else (np.diff(answers) == 1).all()
    is_negative_alone = code < 0 < answers[0] and len(answers) > 2
    is_far = gap > 2 * span and (_is_customary(code) or gap > 2 * FEW)
    # A question whose answers have one digit can use only 9 as its code for missing.
    is_last_digit = code == 9 and count >= _PILE and len(answers) > 2 and gap > 2
    return bool(is_scale and (is_negative_alone or is_far or is_last_digit))

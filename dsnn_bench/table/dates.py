"""Read dates as people write them, and refuse a column whose form could mean two things.

pandas does the parsing. Left to itself, it would decide for each cell whether the day or the
month comes first. So such cells are first rewritten with the year in front, in one order for the
whole column.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.errors import CellError, SettingError

DTYPE = "datetime64[us]"
ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
"""Where the year, the month and the day stand among a date's three numbers."""
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)

_FIRST_SHORT_YEAR = 1969
"""A year of two digits lies in the hundred years from this one, as it does for `%y`."""
_THREE_NUMBERS = re.compile(r"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{4}|\d\d)((?:,? |T).+)?")
_PACKED_WITH_YEAR_LAST = re.compile(r"(\d\d?)(\d\d)((?:19|20)\d\d)((?: |T).+)?")
_NAME_AND_SHORT_YEAR = re.compile(rf"(\d\d?)[-/ ]?({MONTH_NAME})[-/ ]?(\d\d)( .+)?", re.I)
_RESPELLINGS = [
    (re.compile(r"^(\d\d?)[-/.](\d{4})$"), r"\2-\1-01"),
    (re.compile(r"^(\d{4})\.?(\d\d)$"), r"\1-\2-01"),
    (re.compile(r"^(\d{8})_(?=\d{4})"), r"\1T"),
    # This is how Excel shows a month and a year. It shows a day and a month as 20-Mar.
    (re.compile(rf"^({MONTH_NAME})-(\d\d)$", re.I), r"1-\1-\2"),
    # The parser would follow POSIX, and take GMT+1 as one hour behind GMT.
    (re.compile(r"(?:GMT|UTC)(?=[+-]\d)"), ""),
]
_STARTS_WITH_YEAR = re.compile(
    r"\d{4}(?:[-/]\d\d?)?|(?:\d{4}[-/. ] ?\d\d?[-/. ] ?\d\d?|\d{8})(?:[ T,Z+-].*)?|\d{12}|\d{14}"
)
_HAS_NAME_AND_YEAR = re.compile(
    rf"(?=.*(?<![a-z]){MONTH_NAME}(?![a-z]))(?=.*(?<![\d:+.])\d{{4}}(?!\d)).*", re.I
)


class AmbiguousDates(CellError):
    """The whole column can be read in several orders, which give different dates."""

    def __init__(self, cell: str, readings: dict[str | None, Array]) -> None:
        orders = " or ".join(map(str, readings))
        formats = " or ".join(f"`format: {order}`" for order in readings)
        super().__init__(
            cell,
            f"could be {orders}, and no other cell settles it. List the column "
            f"in `features` as a date with {formats}, or write the dates as 2020-12-31",
        )
        self.readings = readings


def seconds_of(dates: Array) -> Floats:
    """Convert dates to seconds from the start of 1970. A missing date becomes NaN."""
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def dates_of(seconds: Floats) -> Array:
    """Convert seconds from the start of 1970 to dates, to the nearest microsecond."""
    return (seconds * 1e6).round().astype(DTYPE)


def in_utc(dates: ArrayLike) -> Array:
    """Convert typed dates to moments in UTC. A date with no zone is taken as it stands."""
    index = pd.DatetimeIndex(dates)
    return np.array(index.tz_convert(None) if index.tz else index, dtype=DTYPE)


def check_format(form: object) -> str | None:
    """Check a date column's `format`, which is one of `ORDERS` or a `strptime` pattern."""
    if form is None:
        return None
    if not isinstance(form, str) or not (form in ORDERS or re.search("%[YyG]", form)):
        expected = f"{', '.join(ORDERS)} or a pattern with a year, such as '%d/%m/%Y'"
        raise SettingError(f"expected {expected}; got {form!r:.60}")
    if form not in ORDERS:
        try:
            _parse(["2020"], form)
        except (ValueError, re.error) as error:
            raise SettingError(f"this pattern cannot be used: {error}") from None
    return str(form)


def read_dates(cells: Sequence[str], form: str | None = None) -> tuple[Array, str | None]:
    """Read one column's known cells as moments in UTC, and give the form that they have.

    `form` is one of `ORDERS`, or a `strptime` pattern. A cell that starts with its year or names
    its month needs no form, so it is read under any.

    >>> dates, form = read_dates(["03/04/2020", "25/12/2020 6:30 PM", "Jan 2021"])
    >>> dates.astype("datetime64[m]").astype(str).tolist(), form
    (['2020-04-03T00:00', '2020-12-25T18:30', '2021-01-01T00:00'], 'day-first')
    """
    texts = np.array(cells, dtype=object)
    dates = np.full(len(cells), "NaT", dtype=DTYPE)
    if form is not None and form not in ORDERS:
        dates = _parse([cell if re.search(r"\d", cell) else None for cell in cells], form)
    unread = np.isnat(dates)
    dates[unread] = _parse([_if_it_needs_no_order(cell) for cell in texts[unread]])

    unread = np.isnat(dates)
    readings: dict[str | None, Array] = {}
    for order in ORDERS:
        if unread.any() and form in (None, order):
            readings[order] = dates.copy()
            readings[order][unread] = _parse([_year_first(cell, order) for cell in texts[unread]])
    return _only_reading(cells, readings or {form: dates}, form)


def _only_reading(
    cells: Sequence[str], readings: dict[str | None, Array], declared: str | None
) -> tuple[Array, str | None]:
    """Return the dates from the reading that fits every cell, and that reading's form.

    If several readings fit and agree, the form is None. If none fits, or they disagree, it raises.
    """
    complete = {form: dates for form, dates in readings.items() if not np.isnat(dates).any()}
    if not complete:
        unread = min(map(np.isnat, readings.values()), key=np.count_nonzero)
        if declared:
            problem = f"is not a date in the column's format, {declared}; correct it"
        else:
            problem = (
                "is not a date in a form that fits the whole column; write it as 2020-12-31, "
                "give the column a `format`"
            )
        raise CellError(cells[int(unread.argmax())], f"{problem}, or add it to `missing`")
    (form, dates), *others = complete.items()
    for _, other in others:
        if (differs := dates != other).any():
            raise AmbiguousDates(cells[int(differs.argmax())], complete)
    return dates, None if others else form


def _parse(cells: Sequence[str | None], pattern: str = "mixed") -> Array:
    """Parse cells as moments in UTC. A cell that is None or cannot be read becomes NaT."""
    return in_utc(pd.to_datetime(list(cells), format=pattern, errors="coerce", utc=True))


def _if_it_needs_no_order(cell: str) -> str | None:
    """Respell a cell for the parser if it can be read without a day and month order, else None.

    The parser would make dates of `5` and `now`, so it gets only text that has the shape of a date.
    """
    if _PACKED_WITH_YEAR_LAST.fullmatch(cell):
        return None
    for spelling, replacement in _RESPELLINGS:
        cell = spelling.sub(replacement, cell)
    if named := _NAME_AND_SHORT_YEAR.fullmatch(cell):
        day, month, year, time = named.groups("")
        return f"{day} {month} {_full_year(year)}{time}"
    return cell if _STARTS_WITH_YEAR.fullmatch(cell) or _HAS_NAME_AND_YEAR.fullmatch(cell) else None


def _year_first(cell: str, order: str) -> str | None:
    """Rewrite a date of three numbers in this order with its year first, or return None."""
    if not (match := _THREE_NUMBERS.fullmatch(cell) or _PACKED_WITH_YEAR_LAST.fullmatch(cell)):
        return None
    *numbers, time = match.groups("")
    year, month, day = (numbers[position] for position in ORDERS[order])
    if len(year) < 2 or len(day) > 2 or int(month) > 12:
        return None
    return _if_it_needs_no_order(f"{_full_year(year)}-{month:0>2}-{day:0>2}{time}")


def _full_year(year: str) -> str:
    if len(year) > 2:
        return year
    return str(_FIRST_SHORT_YEAR + (int(year) - _FIRST_SHORT_YEAR) % 100)

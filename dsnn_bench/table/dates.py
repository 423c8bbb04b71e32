"""Read dates as people write them, and refuse a column whose form could mean two things.

pandas does the parsing. Left to itself, it would decide for each cell whether the day or the
month comes first. So such cells are first rewritten with the year in front, in one order for the
whole column. pandas would also make a date of almost any text, so it gets only the known shapes.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.errors import AS_MISSING, CellError, SettingError

DTYPE = "datetime64[us]"
ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
"""Where the year, the month and the day stand among a date's three numbers."""
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WEEKDAY_NAME = "(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"

_ANY = "mixed"
"""This is pandas' pattern for a date of any form."""
_FIRST_SHORT_YEAR = 1969
"""A year of two digits lies in the hundred years from this one, as it does for `%y`."""
_MOST_YEARS_AHEAD = 5
"""A year of two digits that lies further in the future may belong to the century before."""
_CLOCK = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])\.?m\.?)?", re.I)
_ZONE = r"(?: ?(?:Z|UTC|GMT|[+-]\d\d?(?::?\d\d)?))?"
_HALF = r" ?[ap]\.?m\.?"
_TIME = rf"(?<!\d)\d\d?(?::\d\d?(?::\d\d?(?:[.,]\d+)?)?(?:{_HALF})?{_ZONE}|{_HALF})"
_OFFSET = re.compile(r"((?:\d[:.]\d\d|[T ]\d{4})[\d:.,]*(?: ?[apAP][.mM]+)? ?)[+-]\d[\d:]*")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")
_THREE_NUMBERS = re.compile(r"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{4}|\d\d)((?:,? |T).+)?")
_PACKED_WITH_YEAR_LAST = re.compile(r"(\d\d?)(\d\d)((?:19|20)\d\d)((?: |T).+)?")
_NAME_AND_SHORT_YEAR = re.compile(rf"(\d\d?)[-/ ]?({MONTH_NAME})[-/ ]?(\d\d)( .+)?", re.I)
_RESPELLINGS = [
    (re.compile(r"^(\d\d?)[-/.](\d{4})$"), r"\2-\1-01"),
    (re.compile(r"^((?:1[6-9]|2[01])\d\d|9999)\.?(\d\d)$"), r"\1-\2-01"),
    # A time may be set off by a dash, a word or the weekday, and written as 18h30, 1830 or T18.
    (re.compile(rf"(?<=\d) +\(?{WEEKDAY_NAME}\b\)?| +(?:at|-)(?= )| (?= )", re.I), ""),
    (re.compile(r"^(\d{8})[-_](?=\d{4})"), r"\1T"),
    (re.compile(r"(?<=-\d\d)[-_](?=\d\d:)"), "T"),
    (re.compile(r"(?:(?<= \d{4} )(\d\d)|(?<!\d)(\d\d?)h)(\d\d)$"), r"\1\2:\3"),
    (re.compile(r"(T\d\d)(?=[Z+])"), r"\1:00"),
    # This is how Excel shows a month and a year. It shows a day and a month as 20-Mar.
    (re.compile(rf"^({MONTH_NAME})-(\d\d)$", re.I), r"1-\1-\2"),
    # The parser would follow POSIX, and take GMT+1 as one hour behind GMT.
    (re.compile(r"(?:GMT|UTC)(?=[+-]\d)"), ""),
]
_STARTS_WITH_YEAR = re.compile(
    r"\d{4}(?:[-/]\d\d?)?|\d{12}|\d{14}|(?:\d{4}[-/. ] ?\d\d?[-/. ] ?\d\d?|\d{8})"
    rf"(?:(?:,? +|T)(?:{_TIME}|\d\d|\d{{4}}(?:\d\d(?:\.\d+)?)?{_ZONE}))?",
    re.I,
)


class AmbiguousDates(CellError):
    """The whole column can be read in several orders, which give different dates."""

    def __init__(self, cell: str, readings: dict[str | None, Array]) -> None:
        orders = " or ".join(map(str, readings))
        formats = " or ".join(f"`format: {order}`" for order in readings)
        super().__init__(
            cell,
            f"could be {orders}, and no other cell settles it. Write the dates as 2020-12-31",
            f"list the column in `features` as a date with {formats}",
        )
        self.readings = readings


def seconds_of(dates: Array) -> Floats:
    """Convert dates to seconds from the start of 1970. A missing date becomes NaN."""
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def dates_of(seconds: Floats) -> Array:
    """Convert seconds from the start of 1970 to dates, to the nearest microsecond."""
    return (seconds * 1e6).round().astype(DTYPE)


def without_zone(dates: ArrayLike, *, utc: bool) -> Array:
    """Return typed dates as their own clock shows them, or as a clock in UTC does."""
    index = pd.DatetimeIndex(dates)
    return np.array(index.tz_convert(None) if utc and index.tz else index.tz_localize(None), DTYPE)


def hours_of(cell: str) -> float | None:
    """Return the hours since midnight of a time of day, or None if the cell is something else.

    >>> [hours_of(cell) for cell in ("14:30", "12:15 AM", "2:30:00 pm", "25:00")]
    [14.5, 0.25, 14.5, None]
    """
    if not (match := _CLOCK.fullmatch(cell)):
        return None
    hours = int(match[1]) + int(match[2]) / 60 + float(match[3] or 0) / 3600
    if not match[4]:
        return hours if hours <= 24 else None
    return hours % 12 + 12 * (match[4].lower() == "p") if hours < 13 else None


def check_format(form: object) -> str | None:
    """Check a date column's `format`, which is one of `ORDERS` or a `strptime` pattern."""
    if form is None:
        return None
    if not isinstance(form, str) or not (form in ORDERS or re.search("%[YyG]|^%[HI]:%M", form)):
        expected = f"{', '.join(ORDERS)} or a pattern with a year, such as '%d/%m/%Y'"
        raise SettingError(f"expected {expected}; got {form!r:.60}")
    if form not in ORDERS:
        try:
            _parse(["2020"], form, utc=True)
        except (ValueError, re.error) as error:
            raise SettingError(f"this pattern cannot be used: {error}") from None
    return str(form)


def read_dates(
    cells: Sequence[str],
    form: str | None = None,
    earliest_year: int | None = None,
    *,
    utc: bool = False,
) -> tuple[Array, str | None]:
    """Read one column's known cells, and give the form that they have.

    `form` is one of `ORDERS`, or a `strptime` pattern. A cell that starts with its year or names
    its month needs no form, so it is read under any. A year of two digits lies in the hundred years
    from `earliest_year`. A time's zone is ignored, unless `utc` asks for the time in UTC.

    >>> dates, form = read_dates(["03/04/2020", "25/12/2020 6:30 PM", "Jan 2021"])
    >>> dates.astype("datetime64[m]").astype(str).tolist(), form
    (['2020-04-03T00:00', '2020-12-25T18:30', '2021-01-01T00:00'], 'day-first')
    """
    texts = np.array(cells, dtype=object)
    dates = np.full(len(cells), "NaT", dtype=DTYPE)
    if form is not None and form not in ORDERS:
        dates = _parse([_for_pattern(cell, form) for cell in cells], form, utc)
    unread = np.isnat(dates)
    dates[unread] = _parse([_if_it_needs_no_order(cell) for cell in texts[unread]], _ANY, utc)

    unread = np.isnat(dates)
    readings: dict[str | None, Array] = {}
    for order in ORDERS:
        if unread.any() and form in (None, order):
            readings[order] = dates.copy()
            respelt = [_year_first(cell, order) for cell in texts[unread]]
            readings[order][unread] = _parse(respelt, _ANY, utc)
    dates, form = _only_reading(cells, readings or {form: dates}, form)
    return _in_their_century(cells, dates, earliest_year), form


def _in_their_century(cells: Sequence[str], dates: Array, earliest_year: int | None) -> Array:
    """Move the years of two digits into their century, or refuse one whose century is in doubt."""
    years = dates.astype("datetime64[Y]").astype(int) + 1970
    first = earliest_year or _FIRST_SHORT_YEAR
    last = first + 99 if earliest_year else pd.Timestamp.now().year + _MOST_YEARS_AHEAD
    for index in np.flatnonzero((years < first) | (years > last)).tolist():
        cell, year = cells[index], int(years[index])
        if any(str(written) in cell for written in (year - 1, year, year + 1)):
            continue  # The cell has its whole year, which a zone may have moved by one.
        if not earliest_year:
            problem = f"could be in {year - 100} or in {year}; write the years with their century"
            remedy = f"list the column as a date with its `earliest_year`, such as {last - 99}"
            raise CellError(cell, problem, remedy)
        shift = pd.DateOffset(years=first + (year - first) % 100 - year)
        dates[index] = pd.Timestamp(dates[index]) + shift
    return dates


def _only_reading(
    cells: Sequence[str], readings: dict[str | None, Array], declared: str | None
) -> tuple[Array, str | None]:
    """Return the dates from the reading that fits every cell, and that reading's form.

    If several readings fit and agree, the form is None. If none fits, or they disagree, it raises.
    """
    complete = {form: dates for form, dates in readings.items() if not np.isnat(dates).any()}
    if not complete:
        unread = min(map(np.isnat, readings.values()), key=np.count_nonzero)
        cell = cells[int(unread.argmax())]
        if re.fullmatch(r"[2-5]\d{4}([.,]\d+)?", cell):
            problem = "is not a date, but may be a spreadsheet's number for one"
            remedy = "format the cells as dates and save again"
            raise CellError(cell, f"{problem}; {remedy}", AS_MISSING)
        if declared:
            problem = f"is not a date in the column's format, {declared}; correct it"
            raise CellError(cell, problem, AS_MISSING)
        problem = "is not a date in a form that fits the whole column; write it as 2020-12-31"
        raise CellError(cell, problem, f"give the column a `format`, or {AS_MISSING}")
    (form, dates), *others = complete.items()
    for _, other in others:
        if (differs := dates != other).any():
            raise AmbiguousDates(cells[int(differs.argmax())], complete)
    return dates, None if others else form


def _parse(cells: Sequence[str | None], pattern: str, utc: bool) -> Array:
    """Parse cells by a pattern. A cell that is None or cannot be read becomes NaT."""
    if not utc and (pattern == _ANY or "%z" in pattern):
        cells = [cell and _OFFSET.sub(r"\1+0000", cell) for cell in cells]
    parsed = pd.to_datetime(list(cells), format=pattern, errors="coerce", utc=True)
    return without_zone(parsed, utc=True)


def _for_pattern(cell: str, pattern: str) -> str | None:
    """Put back the leading zero that a date of digits alone loses as a number, as 010116 does."""
    if cell.isdecimal() and re.fullmatch("(%[dmyY]){3}", pattern):
        return cell.zfill(8 if "Y" in pattern else 6)
    return cell if re.search(r"\d", cell) else None


def _if_it_needs_no_order(cell: str) -> str | None:
    """Respell a cell for the parser if it can be read without a day and month order, else None.

    The parser would make dates of `5` and `now`, so it gets only text that has the shape of a date.
    """
    if _ISO.fullmatch(cell):
        return cell
    if _PACKED_WITH_YEAR_LAST.fullmatch(cell):
        return None
    for spelling, replacement in _RESPELLINGS:
        cell = spelling.sub(replacement, cell)
    if named := _NAME_AND_SHORT_YEAR.fullmatch(cell):
        day, month, year, time = named.groups("")
        return f"{day} {month} {_full_year(year)}{time}"
    return cell if _STARTS_WITH_YEAR.fullmatch(cell) or _has_name_and_year(cell) else None


def _has_name_and_year(cell: str) -> bool:
    """Return whether a cell has one month's name, one year, and at most one day and one time."""
    date = re.sub(_TIME, " ", cell, count=1, flags=re.I)
    months = re.findall(rf"(?<![a-z]){MONTH_NAME}(?![a-z])", date, flags=re.I)
    digits = sorted(map(len, re.findall(r"\d+", date)))
    return len(months) == 1 and digits in ([4], [1, 4], [2, 4])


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

"""Guess a column's type from its text alone, and say what cannot be known from it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dsnn_bench.ingest.cells import known_counts
from dsnn_bench.ingest.numbers import (
    NOT_A_NUMBER,
    is_number,
    is_placeholder,
    is_whole,
    read_number,
    without_symbol,
)
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.ingest.scales import natural_order
from dsnn_bench.table.features import Binary, Feature, Nominal, Numeric, Ordinal
from dsnn_bench.table.levels import loosely, plainly

_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|index|key)$|^id[\W_]|^unnamed)|[a-z]I[dD]$")
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)"
)
_DATE = re.compile(
    r"[0-9]{4}([-/.])[0-9]{1,2}\1[0-9]{1,2}([ T].*)?|[0-9]{1,2}([-/.])[0-9]{1,2}\3[0-9]{2,4}( .*)?"
    r"|(19|20)[0-9]{2}((0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])|-(0[1-9]|1[0-2]))"
    r"|[0-9]{1,2}:[0-9]{2}:[0-9]{2}"
    rf"|([0-9]{{1,2}}[ -])?{_MONTH}\.?[ -]([0-9]{{1,2}},? )?[0-9]{{2,4}}",
    re.IGNORECASE,
)
_DAMAGED_NUMBER = re.compile(r"[-+]?inf(inity)?|[-+]?[0-9.,]+( \w+|[a-z]{2,3})|#\S+[!?]", re.I)
_FEW = 12
_MOST_LEVELS = 500


@dataclass(frozen=True)
class Guess:
    """No feature means that the column should be ignored, and the note says why."""

    feature: Feature | None
    note: str = ""


def guess_type(column: RawColumn, missing: Sequence[str], *, is_first: bool = False) -> Guess:
    counts = known_counts(column, missing)
    placeholders = tuple(sorted(filter(is_placeholder, counts)))
    cells = [cell for cell in counts if cell not in placeholders]
    values = dict(zip(without_symbol(cells), map(counts.__getitem__, cells), strict=True))
    if not counts:
        return Guess(None, "it has no values")
    if column.ordered and isinstance(column.declared, tuple):
        return Guess(Ordinal(levels=column.declared))
    if values and sum(map(bool, map(_DATE.fullmatch, values))) >= 0.9 * len(values):
        return Guess(None, "dates; to use them, turn them into numbers")
    if reason := _why_an_identifier(column, values, is_first):
        return Guess(None, reason)
    if values and not isinstance(column.declared, tuple):
        if all(map(is_number, values)):
            return _guess_from_numbers(values, placeholders)
        if guess := _guess_from_spoilt_numbers(values, placeholders, column.declared is float):
            return guess
    return _guess_from_words(counts, placeholders)


def _why_an_identifier(column: RawColumn, values: dict[str, int], is_first: bool) -> str:
    rows = sum(values.values())
    if len(values) < 5 or any(is_number(cell) and not is_whole(cell) for cell in values):
        return ""
    is_unique = len(values) == rows
    if column.unnamed and is_first:
        return "an identifier: the row index"
    if _IDENTIFIER_NAME.search(column.name):
        if is_unique:
            return "an identifier"
        if len(values) > _FEW and not column.name.casefold().endswith("index"):
            return "an identifier; if rows that share one belong together, use it as `cv.group`"
    if is_unique and all(plainly(cell).isdecimal() for cell in values):
        numbers = [float(plainly(cell)) for cell in values]
        if max(numbers) - min(numbers) == rows - 1 and (is_first or rows > _FEW):
            return "an identifier: it numbers the rows"
        if is_first and numbers == sorted(numbers):
            return "CHECK: rising whole numbers, which look like an identifier"
    return ""


def _guess_from_spoilt_numbers(
    values: dict[str, int], placeholders: tuple[str, ...], declared_numeric: bool
) -> Guess | None:
    """For what is plainly a column of numbers, but for some text."""
    strays = [cell for cell in values if not is_number(cell)]
    share = sum(values[cell] for cell in strays) / sum(values.values())
    numbers = len(values) - len(strays)
    if len(values) <= _FEW and natural_order(list(values)) and not declared_numeric:
        return None
    damaged = numbers > max(2, len(strays)) and all(map(_DAMAGED_NUMBER.fullmatch, strays))
    if declared_numeric or damaged:
        return Guess(Numeric(missing=placeholders))  # so that reading it names the cell to mend
    if numbers > _FEW and share < 0.5:
        return Guess(
            None, f"CHECK: numbers, but for {strays[0][:20]!r}; mend it, or list it as nominal"
        )
    return None


def _guess_from_numbers(values: dict[str, int], placeholders: tuple[str, ...]) -> Guess:
    spellings = set(map(plainly, values))
    whole = all(cell.removeprefix("-").isdecimal() for cell in spellings)
    if whole and len({float(cell) for cell in spellings}) < len(spellings):
        return Guess(Nominal(missing=placeholders), "codes that differ only by leading zeros")
    if whole and len(spellings) == 2:
        return Guess(Binary(missing=placeholders))
    numeric = Numeric(missing=tuple(c for c in placeholders if c.casefold() not in NOT_A_NUMBER))
    if whole and 2 < len(spellings) <= _FEW:
        return Guess(numeric, f"CHECK: {len(spellings)} integers; if they are codes, use nominal")
    if len(spellings) <= _FEW and any("," in cell for cell in spellings):
        return Guess(numeric, "CHECK: read as numbers; if the commas list choices, use nominal")
    return Guess(numeric, _doubtful_value(values))


def _doubtful_value(values: dict[str, int]) -> str:
    """A zero, or a code such as -999, that lies oddly far from the other values."""
    numbers = np.array([read_number(c, ".") or read_number(c, ",") or 0.0 for c in values])
    counts = np.array(list(values.values()))
    for suspect in (0, -1, -9, -99, -999, -9999, 999, 9999):
        others = np.unique(numbers[numbers != suspect])
        if suspect in numbers and len(others) > _FEW and not others[0] < suspect < others[-1]:
            gap = np.abs(others - suspect).min()
            if gap >= 4 * np.median(np.diff(others)):
                rows = counts[numbers == suspect].sum()
                return f"CHECK: {suspect} ({rows} rows) may mean missing: `missing: [{suspect}]`"
    return ""


def _guess_from_words(counts: dict[str, int], placeholders: tuple[str, ...]) -> Guess:
    levels, rows = list(dict.fromkeys(map(plainly, counts))), sum(counts.values())
    if len(levels) > _MOST_LEVELS or len(levels) > max(_FEW, rows / 2) or len(levels) == rows > 7:
        is_prose = np.mean([len(level.split()) for level in levels]) > 3
        kind = "free text" if is_prose else "an identifier or name"
        return Guess(None, f"{kind}: {len(levels)} different values in {rows} rows")
    if order := natural_order(levels):
        return Guess(Ordinal(levels=order), "CHECK: the order is a proposal")
    note = ""
    if doubtful := [cell for cell in placeholders if cell != "?"]:
        note = f"CHECK: {doubtful[0]!r} counts as a level; list it under `missing` if it is not"
    elif len(set(map(loosely, levels))) < len(levels):
        note = "CHECK: some levels differ only by letter case; list `levels` to merge them"
    elif len(set(map(_without_slips, levels))) < len(levels):
        note = "CHECK: some levels differ only by a full stop or a letter's form; mend any slip"
    return Guess(Binary() if len(levels) == 2 else Nominal(), note)


def _without_slips(level: str) -> str:
    return loosely(unicodedata.normalize("NFKC", level)).rstrip(".")

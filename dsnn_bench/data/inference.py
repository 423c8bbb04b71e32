"""Guess a column's type from its text alone, and say what cannot be known from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dsnn_bench.data.cells import known_counts
from dsnn_bench.data.features import Binary, Feature, Nominal, Numeric, Ordinal
from dsnn_bench.data.levels import loosely, plainly
from dsnn_bench.data.numbers import NOT_A_NUMBER, is_number, read_number
from dsnn_bench.data.readers.raw import RawColumn
from dsnn_bench.data.scales import natural_order

_PLACEHOLDERS = NOT_A_NUMBER | {"?", "-", "--", "–", "—", ".", "..", "*", "n.a.", "na.", "n.d."}
_PLACEHOLDER_WORDS = {"none", "nil", "missing", "unknown", "not available"}
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|index|key)$|^id[\W_]|^unnamed)|[a-z]I[dD]$")
_DATE = re.compile(
    r"[0-9]{4}([-/.])[0-9]{1,2}\1[0-9]{1,2}([ T].*)?|[0-9]{1,2}([-/.])[0-9]{1,2}\3[0-9]{2,4}( .*)?"
    r"|(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])|[0-9]{1,2}:[0-9]{2}:[0-9]{2}"
    r"|([0-9]{1,2}[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -]"
    r"([0-9]{1,2},? )?[0-9]{2,4}",
    re.IGNORECASE,
)
_DAMAGED_NUMBER = re.compile(r"[-+]?inf(inity)?|[-+]?[0-9.,]+ \w+", re.IGNORECASE)
_FEW = 12
_MOST_LEVELS = 500


@dataclass(frozen=True)
class Guess:
    """No feature means that the column should be ignored, and the note says why."""

    feature: Feature | None
    note: str = ""


def guess_type(column: RawColumn, missing: Sequence[str], *, is_first: bool = False) -> Guess:
    counts = known_counts(column, missing)
    placeholders = tuple(sorted(cell for cell in counts if _is_placeholder(cell)))
    values = {cell: count for cell, count in counts.items() if cell not in placeholders}
    if not counts:
        return Guess(None, "it has no values")
    if values and sum(map(bool, map(_DATE.fullmatch, values))) >= 0.9 * len(values):
        return Guess(None, "dates; to use them, turn them into numbers")
    if _is_identifier(column.name, values, is_first):
        repeats = "; if rows that share one belong together, use it as `cv.group`"
        return Guess(None, "an identifier" + (repeats if max(values.values()) > 1 else ""))
    if values and not isinstance(column.declared, tuple):
        if all(map(is_number, values)):
            return _guess_from_numbers(values, placeholders)
        if strays := _stray_text(values, column.declared is float):
            note = (
                f"CHECK: {strays[0]!r} is not a number; mend it, list it as missing, or use nominal"
            )
            return Guess(Numeric(missing=placeholders), note)
    return _guess_from_words(counts, placeholders)


def _is_placeholder(cell: str) -> bool:
    return cell.casefold() in _PLACEHOLDERS or cell.casefold() in _PLACEHOLDER_WORDS


def _is_identifier(name: str, values: dict[str, int], is_first: bool) -> bool:
    rows = sum(values.values())
    has_fractions = any(is_number(cell) and not plainly(cell).isdecimal() for cell in values)
    if len(values) < 5 or has_fractions:
        return False
    if _IDENTIFIER_NAME.search(name):
        is_measurement = name.casefold().endswith("index") and len(values) < rows
        return not is_measurement and (len(values) > _FEW or len(values) == rows)
    if is_first and len(values) == rows and all(plainly(cell).isdecimal() for cell in values):
        numbers = [float(plainly(cell)) for cell in values]
        return max(numbers) - min(numbers) == rows - 1 or numbers == sorted(numbers)
    return False


def _stray_text(values: dict[str, int], declared_numeric: bool) -> list[str]:
    """The cells that spoil what is plainly a column of numbers."""
    strays = [cell for cell in values if not is_number(cell)]
    share = sum(values[cell] for cell in strays) / sum(values.values())
    numbers = len(values) - len(strays)
    damaged = numbers > max(2, len(strays)) and all(map(_DAMAGED_NUMBER.fullmatch, strays))
    return strays if declared_numeric or damaged or (numbers > _FEW and share < 0.1) else []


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
    return Guess(Binary() if len(levels) == 2 else Nominal(), note)

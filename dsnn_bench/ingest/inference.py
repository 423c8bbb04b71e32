"""Guess a column's type from its text alone, and say what cannot be known from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dsnn_bench.core.levels import plainly
from dsnn_bench.ingest.cells import known_counts
from dsnn_bench.ingest.identifiers import FEW, RISING, is_postal, why_an_identifier
from dsnn_bench.ingest.numbers import (
    NOT_A_NUMBER,
    is_number,
    is_placeholder,
    without_symbol,
)
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.ingest.scales import natural_order
from dsnn_bench.table.features import Binary, Feature, Nominal, Numeric, Ordinal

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
_MOST_LEVELS = 500


@dataclass(frozen=True)
class Guess:
    """No feature means that the column should be ignored, and the note says why."""

    feature: Feature | None
    note: str = ""


def guess_types(columns: Sequence[RawColumn], missing: Sequence[str]) -> dict[str, Guess]:
    guesses = {column.name: _guess_type(column, missing) for column in columns}
    if any(guess.feature for guess in guesses.values()):
        return guesses
    # A table may also be sorted by its only feature.
    return {name: Guess(Numeric()) if RISING in g.note else g for name, g in guesses.items()}


def _guess_type(column: RawColumn, missing: Sequence[str]) -> Guess:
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
    if reason := why_an_identifier(column, values):
        return Guess(None, "CHECK: " * (reason == RISING) + reason)
    if is_postal(column) and values and all(map(str.isdecimal, values)):
        if len(values) > FEW:
            return Guess(None, "CHECK: postal codes; to use them, list the column as nominal")
        return Guess(Nominal(missing=placeholders), "postal codes")
    if values and not isinstance(column.declared, tuple):
        if all(map(is_number, values)):
            return _guess_from_numbers(values, placeholders)
        if guess := _guess_from_spoilt_numbers(values, placeholders, column.declared is float):
            return guess
    return _guess_from_words(counts, placeholders, column.declared)


def _guess_from_spoilt_numbers(
    values: dict[str, int], placeholders: tuple[str, ...], declared_numeric: bool
) -> Guess | None:
    """For what is plainly a column of numbers, but for some text."""
    strays = [cell for cell in values if not is_number(cell)]
    share = sum(values[cell] for cell in strays) / sum(values.values())
    numbers = len(values) - len(strays)
    if len(values) <= FEW and natural_order(list(values)) and not declared_numeric:
        return None
    damaged = numbers > max(2, len(strays)) and all(map(_DAMAGED_NUMBER.fullmatch, strays))
    if declared_numeric or damaged:
        return Guess(Numeric(missing=placeholders))  # so that reading it names the cell to mend
    if numbers > FEW and share < 0.5:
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
    if whole and 2 < len(spellings) <= FEW:
        return Guess(numeric, f"CHECK: {len(spellings)} integers; if they are codes, use nominal")
    if len(spellings) <= FEW and any("," in cell for cell in spellings):
        return Guess(numeric, "CHECK: read as numbers; if the commas list choices, use nominal")
    return Guess(numeric)


def _guess_from_words(
    counts: dict[str, int], placeholders: tuple[str, ...], declared: object
) -> Guess:
    levels, rows = list(dict.fromkeys(map(plainly, counts))), sum(counts.values())
    if len(levels) > _MOST_LEVELS or len(levels) > max(FEW, rows / 2) or len(levels) == rows > 7:
        is_prose = np.mean([len(level.split()) for level in levels]) > 3
        kind = "free text" if is_prose else "an identifier or name"
        return Guess(None, f"{kind}: {len(levels)} different values in {rows} rows")
    # A level that the file declares may turn up in later rows.
    possible = list(
        dict.fromkeys([*levels, *map(plainly, declared if isinstance(declared, tuple) else ())])
    )
    if order := natural_order(levels):
        return Guess(
            Ordinal(levels=natural_order(possible) or order), "CHECK: the order is a proposal"
        )
    note = ""
    if doubtful := [cell for cell in placeholders if cell != "?"]:
        note = f"CHECK: {doubtful[0]!r} counts as a level; list it under `missing` if it is not"
    return Guess(Binary() if len(levels) == 2 else Nominal(), note)

"""Guess a column's feature type from its values, and say what cannot be known from them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from dsnn_bench.core.errors import CellError
from dsnn_bench.core.levels import indices_matching, trimmed
from dsnn_bench.ingest.cells import NOT_A_DATE, known_counts
from dsnn_bench.ingest.identifiers import FEW, RISING, is_postal, names_people, why_an_identifier
from dsnn_bench.ingest.numbers import (
    NOT_A_NUMBER,
    bare_numbers,
    is_number,
    is_placeholder,
    usual_unit,
    without_symbol,
)
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dates import MONTH_NAME, AmbiguousDates, hours_of, read_dates
from dsnn_bench.table.features import (
    Binary,
    Circular,
    Date,
    Discrete,
    Feature,
    FreeText,
    Nominal,
    Numeric,
    Ordinal,
)

_MOST_LEVELS = 500
_WORDS_OF_PROSE = 3
"""Cells with more words than this, on average, are sentences and not names."""

_CELLS_EXAMINED = 200
_LEAST_SHARE_OF_DATES = 0.9
_LEAST_WORDS = 1.5
"""Free text has at least this many words in a cell, on average."""
_MOST_UNIQUE_LEVELS = 7
"""A column in which every row has another value may still be levels, up to this many rows."""
_MOST_SENTENCES_AS_LEVELS = 3 * FEW
_MOST_VERSIONS = 2 * FEW
"""Among more numbers than this, two spellings of one number are a slip and not two codes."""

_YEAR, _MONTH = r"(19|20)\d\d", r"(0[1-9]|1[0-2])"
_NUMBER_THAT_IS_A_DATE = re.compile(
    rf"{_YEAR}{_MONTH}(\d\d(\d{{4}}|\d{{6}})?)?|\d?\d\d\d{_YEAR}|\d?\d\.{_YEAR}|{_YEAR}\.{_MONTH}"
)
# Scripts that put no space between words need about two characters for one, or five in Thai.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,5}|\S+")
# These have the shape of a date or a time, so those that cannot be read as dates are set aside.
_DATE_OR_TIME = re.compile(
    r"[0-9]{4}([-/.])[0-9]{1,2}\1[0-9]{1,2}([ T].*)?|[0-9]{1,2}([-/.])[0-9]{1,2}\3[0-9]{2,4}( .*)?"
    r"|(19|20)[0-9]{2}((0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])|-(0[1-9]|1[0-2]))"
    r"|[0-9]{1,2}:[0-9]{2}:[0-9]{2}"
    rf"|([0-9]{{1,2}}[ -])?{MONTH_NAME}\.?[ -]([0-9]{{1,2}},? )?[0-9]{{2,4}}",
    re.IGNORECASE,
)
_DAMAGED_NUMBER = re.compile(r"[-+]?inf(inity)?|[-+]?[0-9.,]+( \w+|[a-z]{2,3})|#\S+[!?]", re.I)
_DIGITS_OF_A_FLOAT = 16

# Steps are separated by commas, and a step's spellings by bars.
_SCALES = (
    "none|no|zero, very low|vlow, low|lo, medium|med|mid|middle|moderate|normal|average, high|hi, "
    "very high|vhigh, extreme",
    "very small|tiny|xs, small|s, medium|med|mid|m, big|large|l, very big|very large|huge|xl, xxl",
    "none|no|absent, minimal|trace, slight, mild, moderate, marked|significant, severe, "
    "very severe|critical|extreme",
    "very bad|very poor|terrible, bad|poor, fair|average|ok|okay, good, very good|vgood|great, "
    "excellent|outstanding",
    "never, rarely|seldom, occasionally, sometimes, often|frequently, usually|very often, always",
    "strongly disagree, disagree, somewhat disagree, neutral|neither|undecided, somewhat agree, "
    "agree, strongly agree",
    "very dissatisfied, dissatisfied|unsatisfied, neutral, satisfied, very satisfied",
    "freezing, cold, cool, mild|normal, warm, hot",
    "very short, short, medium|average, long|tall, very long|very tall",
    "very slow|very weak, slow|weak|light, medium|moderate|normal, fast|strong|heavy, "
    "very fast|very strong",
    "infant, child, teen|teenager|youth, young, adult, middle aged|middle, old|senior|elderly",
    "beginner|novice, intermediate, advanced, expert",
    "none, primary|elementary, secondary|high school, college|bachelor|bachelors|tertiary, "
    "master|masters, phd|doctorate",
    "first|1st, second|2nd, third|3rd, fourth|4th, fifth|5th",
    "i, ii, iii, iv",
)
_STEPS = [
    {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("|")}
    for scale in _SCALES
]
_BAND = re.compile(
    r"(?P<side><=?|>=?|under |over )? ?(?P<start>[0-9]+(?:\.[0-9]+)?)"
    r"(?: ?(?:-|–|to) ?[0-9]+(?:\.[0-9]+)?| ?\+| ?(?:or )?more)?"
)
_NUDGES = dict.fromkeys(["<", "<=", "under "], -1e-6) | dict.fromkeys([">", ">=", "over "], 1e-6)
"""These put `<20` just before a band that starts at 20, and `>20` just after it."""


@dataclass(frozen=True)
class Guess:
    """A column's proposed type, with a note for the user.

    If `feature` is None, the column should be ignored, and the note says why.
    """

    feature: Feature | None
    note: str = ""


def guess_types(columns: Sequence[RawColumn], missing: Sequence[str]) -> dict[str, Guess]:
    """Guess the type of each column, and return the guesses by column name."""
    guesses = {}
    for column in columns:
        guess = _guess(column, missing)
        if column.doubt and guess.feature:
            guess = Guess(guess.feature, f"CHECK: {column.doubt}")
        guesses[column.name] = guess
    if any(guess.feature for guess in guesses.values()):
        return guesses
    # No feature is left. A column that rises row by row may then be the table's only feature, by
    # which the rows were sorted, and not an identifier.
    return {
        name: Guess(Numeric()) if RISING in guess.note else guess for name, guess in guesses.items()
    }


def _guess(column: RawColumn, missing: Sequence[str]) -> Guess:
    if column.is_nested:
        return Guess(None, "its cells are lists or records")
    if is_measured(column):
        return Guess(column.declared)
    counts = known_counts(column, missing)
    if not counts:
        return Guess(None, "it has no values")
    if isinstance(column.declared, Ordinal):
        levels = column.declared.levels
        markers = indices_matching(levels, missing)
        kept = tuple(level for index, level in enumerate(levels) if index not in markers)
        return Guess(Ordinal(levels=kept))
    return _guess_date_or_text(column, counts) or _guess_plain_type(column, counts)


def is_measured(column: RawColumn) -> bool:
    """Return whether a column arrived as many dates or fractions, so that its type is beyond doubt.

    Whole numbers may yet be codes, and a spreadsheet takes the month 12.2021 for a fraction.
    """
    if column.values.dtype.kind == "M":
        return len(column.values) > FEW
    return column.fractions > FEW and not are_dates(list(filter(None, column.sample)))


def _guess_date_or_text(column: RawColumn, counts: dict[str, int]) -> Guess | None:
    """Guess the type of a column of dates or free text. Return None for any other column."""
    candidates = [cell for cell in counts if cell.casefold() not in NOT_A_DATE]
    cells = [cell for cell in candidates if not is_placeholder(cell)]
    if not cells:
        return None
    markers = tuple(sorted(filter(is_placeholder, candidates)))
    if all(hours_of(cell) is not None for cell in cells):
        note = "CHECK: read as times of day; if they are durations, write them as numbers"
        return Guess(Circular(period=24, missing=markers), note)
    is_code = is_number(cells[0]) and why_an_identifier(column, counts) not in ("", RISING)
    if is_code or not are_dates(cells):
        is_text = _is_free_text(column, counts) and not usual_unit(cells)
        return Guess(FreeText()) if is_text else None
    try:
        _, form = read_dates(cells)
    except CellError as error:
        return Guess(None, f"CHECK: dates, but {error}")
    return Guess(Date(format=form, missing=markers))


def _guess_plain_type(column: RawColumn, counts: dict[str, int]) -> Guess:
    """Guess whether a column is numeric, binary, nominal or ordinal, or should be set aside."""
    placeholders = tuple(sorted(filter(is_placeholder, counts)))
    cells = [cell for cell in counts if cell not in placeholders]
    values = {bare: counts[cell] for bare, cell in zip(without_symbol(cells), cells, strict=True)}
    date_count = sum(1 for cell in values if _DATE_OR_TIME.fullmatch(cell))
    if values and date_count >= _LEAST_SHARE_OF_DATES * len(values):
        return Guess(None, "dates or times")
    if reason := why_an_identifier(column, values):
        return Guess(None, f"CHECK: {reason}" if reason == RISING else reason)
    if is_postal(column, values):
        if len(values) > FEW:
            return Guess(None, "CHECK: postal codes; to use them, list the column as nominal")
        return Guess(Nominal(missing=placeholders), "postal codes")
    if values and not isinstance(column.declared, Discrete):
        # Whole numbers with more digits than a float holds measure nothing, and different ones
        # would be rounded to the same float.
        are_long_codes = all(len(cell) > _DIGITS_OF_A_FLOAT and cell.isdecimal() for cell in values)
        if all(map(is_number, values)) and not are_long_codes:
            return _guess_from_numbers(values, placeholders)
        if unit := usual_unit(list(values)):
            return _guess_from_amounts(values, placeholders, unit, counts)
        declared_numeric = isinstance(column.declared, Numeric)
        if guess := _guess_from_spoilt_numbers(values, placeholders, declared_numeric):
            return guess
    return _guess_from_words(counts, placeholders, column.declared)


def _guess_from_amounts(
    values: dict[str, int], placeholders: tuple[str, ...], unit: str, counts: dict[str, int]
) -> Guess:
    """Guess the type of a column of numbers with a unit, such as 1240 CC.

    If there are only a few different amounts, they may just be the names of levels.
    """
    cells = list(values)
    bare = bare_numbers(cells, unit)
    non_numbers = [cell for cell, number in zip(cells, bare, strict=True) if not is_number(number)]
    if len(cells) > FEW and not non_numbers:
        markers = tuple(cell for cell in placeholders if cell.casefold() not in NOT_A_NUMBER)
        note = f"CHECK: read as numbers in {unit}; if they are codes, use nominal"
        return Guess(Numeric(missing=markers), note)
    as_words = _guess_from_words(counts, placeholders, None)
    if as_words.feature and (as_words.note or len(cells) <= 2):
        return as_words
    if non_numbers:
        stray = non_numbers[0][:20]
        note = f"amounts in {unit}, but for {stray!r}; to use them as numbers, mend it"
    else:
        note = f"these may be amounts in {unit}; if so, use numeric"
    return Guess(as_words.feature, f"CHECK: {note}")


def _guess_from_spoilt_numbers(
    values: dict[str, int], placeholders: tuple[str, ...], declared_numeric: bool
) -> Guess | None:
    """Guess the type of a column of numbers with some text among them, or else return None."""
    non_numbers = [cell for cell in values if not is_number(cell)]
    is_scale = len(values) <= FEW and _natural_order(list(values)) and not declared_numeric
    if is_scale or not non_numbers:
        return None
    numbers = len(values) - len(non_numbers)
    are_damaged = all(map(_DAMAGED_NUMBER.fullmatch, non_numbers))
    if declared_numeric or (are_damaged and numbers > max(2, len(non_numbers))):
        # Reading the column as numbers will fail, with an error that names the cell to mend.
        return Guess(Numeric(missing=placeholders))
    share = sum(values[cell] for cell in non_numbers) / sum(values.values())
    if numbers > FEW and share < 0.5:
        stray = non_numbers[0][:20]
        return Guess(None, f"CHECK: numbers, but for {stray!r}; mend it, or list it as nominal")
    return None


def _guess_from_numbers(values: dict[str, int], placeholders: tuple[str, ...]) -> Guess:
    spellings = set(map(trimmed, values))
    whole = all(cell.removeprefix("-").isdecimal() for cell in spellings)
    if whole and len({int(cell) for cell in spellings}) < len(spellings):
        return Guess(Nominal(missing=placeholders), "codes that differ only by leading zeros")
    if len(spellings) <= _MOST_VERSIONS and _merge_as_numbers(spellings):
        note = (
            "CHECK: as numbers, values such as 3.1 and 3.10 would be one; if they are, use numeric"
        )
        return Guess(Nominal(missing=placeholders), note)
    if whole and len(spellings) == 2:
        return Guess(Binary(missing=placeholders))
    markers = tuple(cell for cell in placeholders if cell.casefold() not in NOT_A_NUMBER)
    numeric = Numeric(missing=markers)
    if whole and 2 < len(spellings) <= FEW:
        return Guess(numeric, f"CHECK: {len(spellings)} integers; if they are codes, use nominal")
    if len(spellings) <= FEW and any("," in cell for cell in spellings):
        return Guess(numeric, "CHECK: read as numbers; if the commas list choices, use nominal")
    return Guess(numeric)


def _merge_as_numbers(spellings: set[str]) -> bool:
    """Return whether two of these cells differ only by the zeros that end their decimals."""
    fractions = [cell for cell in spellings if re.fullmatch(r"\d+\.\d+", cell)]
    return len({cell.rstrip("0") for cell in fractions}) < len(fractions)


def _guess_from_words(
    counts: dict[str, int], placeholders: tuple[str, ...], declared: Feature | None
) -> Guess:
    levels = list(dict.fromkeys(map(trimmed, counts)))
    rows = sum(counts.values())
    if _has_too_many_levels(len(levels), rows):
        is_prose = fmean(len(level.split()) for level in levels) > _WORDS_OF_PROSE
        kind = "free text" if is_prose else "an identifier or name"
        return Guess(None, f"{kind}: {len(levels)} different values in {rows} rows")
    if order := _natural_order(levels):
        if declared:  # A level that the file declares may turn up in later rows.
            order = _natural_order(list({*levels, *map(trimmed, declared.level_names)})) or order
        return Guess(Ordinal(levels=order), "CHECK: the order is a proposal")
    note = ""
    if doubtful := [cell for cell in placeholders if cell != "?"]:
        note = f"CHECK: {doubtful[0]!r} counts as a level; list it under `missing` if it is not"
    return Guess(Binary() if len(levels) == 2 else Nominal(), note)


def are_dates(cells: Sequence[str]) -> bool:
    """Return whether nearly all of these distinct cells are dates, in any order of day and month.

    Numbers are dates only if all of them have a date's digits, as 20201231 and 12.2020 do.
    """
    sample = cells[:_CELLS_EXAMINED]
    if all(map(is_number, sample)):
        return (
            len(cells) > 2
            and all(map(_NUMBER_THAT_IS_A_DATE.fullmatch, cells))
            and _parse_as_dates(cells)
        )
    candidates = [cell for cell in sample if re.search(r"\d\d", cell)]
    least = _LEAST_SHARE_OF_DATES * len(sample)
    # Trying only the first and the last cell is a quick way to rule out most columns.
    if len(candidates) < least or not (
        _parse_as_dates(candidates[:1]) or _parse_as_dates(candidates[-1:])
    ):
        return False
    return (
        _parse_as_dates(candidates) or sum(_parse_as_dates([cell]) for cell in candidates) >= least
    )


def _parse_as_dates(cells: Sequence[str]) -> bool:
    """Return whether the cells can be read as dates, even if in more than one way."""
    try:
        read_dates(cells, earliest_year=2000)  # Any century will do to tell that they are dates.
    except CellError as error:
        return isinstance(error, AmbiguousDates)
    return True


def _has_too_many_levels(levels: int, rows: int) -> bool:
    return (
        levels > _MOST_LEVELS or levels > max(FEW, rows / 2) or levels == rows > _MOST_UNIQUE_LEVELS
    )


def _is_free_text(column: RawColumn, counts: dict[str, int]) -> bool:
    """Return whether a column holds sentences, or phrases that are too varied to be levels.

    `counts` gives the number of rows of each cell that is not missing.
    """
    words = fmean(map(_count_words, list(counts)[:_CELLS_EXAMINED]))
    if words < _LEAST_WORDS or why_an_identifier(column, counts):
        return False
    is_varied = _has_too_many_levels(len(counts), sum(counts.values()))
    if words > _WORDS_OF_PROSE:
        return is_varied or len(counts) > _MOST_SENTENCES_AS_LEVELS
    return is_varied and not names_people(column)


def _count_words(cell: str) -> int:
    """Count the words in a cell. A code with digits in it does not count."""
    words = _WORD.findall(cell.replace("|", " "))
    return sum(bool(re.search(r"[^\W\d_]", word)) and not re.search(r"\d", word) for word in words)


def _natural_order(levels: Sequence[str]) -> tuple[str, ...] | None:
    """Sort the levels from lowest to highest, if they are three or more steps of a known scale.

    Bands of numbers count as a scale too. For any other levels, return None.

    >>> _natural_order(["High", "low", "med"]), _natural_order(["30-39", "<20", "40+", "20-29"])
    (('low', 'med', 'High'), ('<20', '20-29', '30-39', '40+'))
    """
    words = [re.sub(r"[\s_-]+", " ", level.casefold()) for level in levels]
    rankings: list[Sequence[float | None]] = [
        [steps.get(word) for word in words] for steps in _STEPS
    ]
    if not all(map(is_number, levels)):
        rankings.append([_band_start(level.casefold()) for level in levels])
    for ranks in rankings:
        if None not in ranks and len(set(ranks)) == len(levels) > 2:
            return tuple(level for _, level in sorted(zip(ranks, levels, strict=True)))
    return None


def _band_start(level: str) -> float | None:
    """Return the number by which a band such as `20-29` sorts, or None if the level is no band."""
    if level == "more":
        return float("inf")
    band = _BAND.fullmatch(level)
    return float(band["start"]) + _NUDGES.get(band["side"], 0) if band else None

"""Recognise a column of dates or of free text from its cells."""

import re
from collections.abc import Sequence
from statistics import fmean

from dsnn_bench.core.errors import CellError
from dsnn_bench.ingest.identifiers import FEW, names_people, why_an_identifier
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.table.dates import AmbiguousDates, read_dates

MOST_LEVELS = 500
WORDS_OF_PROSE = 3
"""Cells with more words than this, on average, are sentences and not names."""

_CELLS_EXAMINED = 200
_LEAST_SHARE_OF_DATES = 0.9
_LEAST_WORDS = 1.5
_MOST_SENTENCES_AS_LEVELS = 3 * FEW

_YEAR, _MONTH = r"(19|20)\d\d", r"(0[1-9]|1[0-2])"
_NUMBER_THAT_IS_A_DATE = re.compile(
    rf"{_YEAR}{_MONTH}(\d\d(\d{{4}}|\d{{6}})?)?|\d?\d\d\d{_YEAR}|\d?\d\.{_YEAR}|{_YEAR}\.{_MONTH}"
)
# Scripts that put no space between words need about two characters for one, or five in Thai.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,5}|\S+")


def are_dates(cells: Sequence[str]) -> bool:
    """Whether nearly all of these distinct cells are dates, each in some order of day and month.

    Numbers are dates only if all of them have a date's digits, as 20201231 and 12.2020 do.
    """
    sample = cells[:_CELLS_EXAMINED]
    if all(map(is_number, sample)):
        return len(cells) > 2 and all(map(_NUMBER_THAT_IS_A_DATE.fullmatch, cells)) and _read(cells)
    candidates = [cell for cell in sample if re.search(r"\d\d", cell)]
    least = _LEAST_SHARE_OF_DATES * len(sample)
    if len(candidates) < least or not (_read(candidates[:1]) or _read(candidates[-1:])):
        return False
    return _read(candidates) or sum(_read([cell]) for cell in candidates) >= least


def _read(cells: Sequence[str]) -> bool:
    try:
        read_dates(cells)
    except CellError as error:
        return isinstance(error, AmbiguousDates)
    return True


def has_too_many_levels(levels: int, rows: int) -> bool:
    return levels > MOST_LEVELS or levels > max(FEW, rows / 2) or levels == rows > 7


def is_free_text(column: RawColumn, counts: dict[str, int]) -> bool:
    """Sentences, or phrases too varied to be levels. `counts` counts the column's known cells."""
    words = fmean(map(_count_words, list(counts)[:_CELLS_EXAMINED]))
    if words < _LEAST_WORDS or why_an_identifier(column, counts):
        return False
    is_varied = has_too_many_levels(len(counts), sum(counts.values()))
    if words > WORDS_OF_PROSE:
        return is_varied or len(counts) > _MOST_SENTENCES_AS_LEVELS
    return is_varied and not names_people(column)


def _count_words(cell: str) -> int:
    """A code with digits in it is no word."""
    words = _WORD.findall(cell.replace("|", " "))
    return sum(bool(re.search(r"[^\W\d_]", word)) and not re.search(r"\d", word) for word in words)

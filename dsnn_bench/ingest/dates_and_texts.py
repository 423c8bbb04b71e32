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
"""Free text has at least this many words in a cell, on average."""
_MOST_UNIQUE_LEVELS = 7
"""A column in which every row has another value may still be levels, up to this many rows."""
_MOST_SENTENCES_AS_LEVELS = 3 * FEW

_YEAR, _MONTH = r"(19|20)\d\d", r"(0[1-9]|1[0-2])"
_NUMBER_THAT_IS_A_DATE = re.compile(
    rf"{_YEAR}{_MONTH}(\d\d(\d{{4}}|\d{{6}})?)?|\d?\d\d\d{_YEAR}|\d?\d\.{_YEAR}|{_YEAR}\.{_MONTH}"
)
# Scripts that put no space between words need about two characters for one, or five in Thai.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,5}|\S+")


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
        read_dates(cells)
    except CellError as error:
        return isinstance(error, AmbiguousDates)
    return True


def has_too_many_levels(levels: int, rows: int) -> bool:
    return (
        levels > MOST_LEVELS or levels > max(FEW, rows / 2) or levels == rows > _MOST_UNIQUE_LEVELS
    )


def is_free_text(column: RawColumn, counts: dict[str, int]) -> bool:
    """Return whether a column holds sentences, or phrases that are too varied to be levels.

    `counts` gives the number of rows of each cell that is not missing.
    """
    words = fmean(map(_count_words, list(counts)[:_CELLS_EXAMINED]))
    if words < _LEAST_WORDS or why_an_identifier(column, counts):
        return False
    is_varied = has_too_many_levels(len(counts), sum(counts.values()))
    if words > WORDS_OF_PROSE:
        return is_varied or len(counts) > _MOST_SENTENCES_AS_LEVELS
    return is_varied and not names_people(column)


def _count_words(cell: str) -> int:
    """Count the words in a cell. A code with digits in it does not count."""
    words = _WORD.findall(cell.replace("|", " "))
    return sum(bool(re.search(r"[^\W\d_]", word)) and not re.search(r"\d", word) for word in words)

"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.levels import loosely
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.grid import Block, Grid
from dsnn_bench.ingest.readers.layout import telling_names

_WORDS, _ALIGNED, _SPACE = "any spaces", "two or more spaces", " "
_SEPARATORS = ("\t", ";", "|", ",", _WORDS, _ALIGNED, _SPACE)  # In a tie, the first wins.
_ROWS_A_BLOCK = 200
"""Rows are parsed in blocks of this many. The dialect is chosen from the first block."""
_CHARACTERS_EXAMINED = 2**21
# Names and numbers are counted in this many rows, and numbers in this many cells of each.
_ROWS_SCORED = 20
_CELLS_SCORED = 100


class Dialect(NamedTuple):
    separator: str
    quote: str

    @property
    def quoted_cell(self) -> str:
        """Return a pattern for a quoted cell. Its group has the quotes, but no outer spaces."""
        edge = r"\s" if self.separator == _WORDS else f"{re.escape(self.separator)}\n"
        padding = "" if self.separator in (_WORDS, _SPACE) else " *"
        quote = self.quote
        cell = f"{quote}(?:[^{quote}]++|{quote}{quote})*+{quote}"
        return f"(?<![^{edge}]){padding}({cell}){padding}(?![^{edge}])"


def split_rows(source: str, text: str, expected: Sequence[str]) -> tuple[Grid, str]:
    """Detect the dialect and split the text, returning the rows and their separator.

    `expected` are names that the header should hold.
    """
    separators: Sequence[str] = _SEPARATORS
    if hint := re.match(r'"?sep=([,;|\t])"?\n', text):  # This is how Excel names the separator.
        text = "\n" + text[hint.end() :]
        separators = [hint[1]]
    sample = text[:_CHARACTERS_EXAMINED]
    names = telling_names(expected)
    dialects = [_with_quote(sample, separator) for separator in separators]
    dialect = max(dialects, key=lambda candidate: _dialect_score(sample, candidate, names))
    if dialect.quote == "'":
        with suppress(InputError):  # Further down, the quotes may turn out to be apostrophes.
            return Grid.parsed(_blocks(source, text, dialect)), dialect.separator
    return Grid.parsed(_blocks(source, text, dialect._replace(quote='"'))), dialect.separator


def _with_quote(sample: str, separator: str) -> Dialect:
    """Return this separator's dialect with the quote that gives more rows of equal length.

    A lone word between apostrophes is not evidence of single quotes.
    """
    double, single = Dialect(separator, '"'), Dialect(separator, "'")
    if separator == _ALIGNED or "'" not in sample:
        return double
    in_double = re.findall(double.quoted_cell, sample)
    in_single = re.findall(single.quoted_cell, sample)
    if not in_single or (len(in_single) == 1 and in_single[0][1:-1].isalnum()):
        return double

    def regularity(dialect: Dialect) -> tuple[int, int]:
        widths = Counter(map(len, _first_rows(sample, dialect)))
        regular = max((count for width, count in widths.items() if width > 1), default=0)
        return regular, -widths.total()

    return max([double, single] if in_double else [single, double], key=regularity)


def _first_rows(sample: str, dialect: Dialect) -> list[list[str]]:
    _, rows = next(_blocks("", sample, dialect))
    stripped = ([cell.strip() for cell in row] for row in rows)
    return [cells for cells in stripped if any(cells)]


def _dialect_score(sample: str, dialect: Dialect, names: set[str]) -> tuple[float, ...]:
    """Score a dialect on the first rows, as a tuple in which higher is better.

    It compares, in this order: the expected names found, the rows of the commonest length, how few
    rows there are in all, and the cells that are numbers.
    """
    every_row = _first_rows(sample, dialect)
    rows = [cells for cells in every_row if len(cells) > 1]
    if not rows:
        # For a table of one column the comma wins, but it loses to any separator that splits a row.
        return 0, 0.5 if dialect.separator == "," else 0.0
    width, regular = Counter(map(len, rows)).most_common(1)[0]
    named = max(len(names.intersection(map(loosely, cells))) for cells in rows[:_ROWS_SCORED])
    if dialect.separator in (_WORDS, _ALIGNED, _SPACE) and named < width:
        # Spaces that merely follow another separator, as in `a, b, c`, are not the separator.
        padding = sum(cell[-1:] in ",;|" for cells in rows for cell in cells[:-1] if cell)
        if padding > regular * (width - 1) / 4:
            return 0, 0
    numbers = sum(
        is_number(cell) for cells in rows[:_ROWS_SCORED] for cell in cells[:_CELLS_SCORED]
    )
    if dialect.separator == _WORDS and sample.partition("\n")[0].count("\t") == width - 1:
        numbers = 0  # Tabs separate the header, so spaces must not win on numbers alone.
    return named, regular, -len(every_row), numbers


def _blocks(source: str, text: str, dialect: Dialect) -> Iterator[Block]:
    """Yield the rows in blocks, of which there is always at least one.

    If a row cannot be split, the rows above it are yielded before the error is raised.
    """
    reader = _reader(text, dialect)
    line = 1
    is_last = False
    while not is_last:
        rows: list[list[str]] = []
        failure = None
        try:
            rows.extend(islice(reader, _ROWS_A_BLOCK))
        except csv.Error as error:
            failure = error
        spans = np.ones(len(rows), dtype=int)
        if getattr(reader, "line_num", 0) >= line + len(rows):  # Some cell has several lines.
            spans += np.array(["".join(row).count("\n") for row in rows], dtype=int)
        yield line + spans.cumsum() - spans, rows
        line += int(spans.sum())
        is_last = len(rows) < _ROWS_A_BLOCK
    if failure:
        raise InputError(f"{source}, line {line}: {_cause(failure, dialect.quote)}")


def _reader(text: str, dialect: Dialect) -> Iterator[list[str]]:
    separator, quote = dialect
    if separator == _WORDS:
        return (_words(line, dialect) for line in _lines(text))
    if separator == _ALIGNED:  # A cell may then hold single spaces.
        return (re.split(r"\s{2,}", line.strip()) for line in _lines(text))
    if separator != _SPACE and f"{quote} " in text:
        # The strict reader notices an unclosed quote, but takes no spaces after a closing one.
        text = re.sub(dialect.quoted_cell, r"\1", text)
    # pandas' parser would silently pad a short row and mend a stray quote. This one reveals both.
    return csv.reader(
        _lines(text),
        delimiter=separator,
        quotechar=quote,
        skipinitialspace=separator != _SPACE,
        strict=True,
    )


def _lines(text: str) -> Iterator[str]:
    """Iterate over the lines a piece at a time, as a StringIO takes four bytes a character."""
    pieces = re.finditer(r"(?s:.{1,65536})[^\n]*\n?", text)
    return chain.from_iterable(io.StringIO(piece[0]) for piece in pieces)


def _cause(error: csv.Error, quote: str) -> str:
    if "field limit" in str(error):
        return (
            f"a cell is too long, over the limit of {csv.field_size_limit():,} characters; shorten "
            "it, or look for a quote that opens it and is never closed"
        )
    return (
        f"cannot split this row ({error}); close its quotes, and write a quote inside a quoted "
        f"cell as {quote * 2}"
    )


def _words(row: str, dialect: Dialect) -> list[str]:
    """Split a row at any run of spaces outside quotes."""
    matches = re.findall(rf"{dialect.quoted_cell}|(\S+)", row)
    quote = dialect.quote
    return [word or quoted[1:-1].replace(quote * 2, quote).strip() for quoted, word in matches]

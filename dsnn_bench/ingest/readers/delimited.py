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
from dsnn_bench.ingest.readers.layout import telling_names
from dsnn_bench.ingest.readers.rows import Block, Rows

_WORDS, _ALIGNED, _SPACE = "any spaces", "two or more spaces", " "
_SEPARATORS = ("\t", ";", "|", ",", _WORDS, _ALIGNED, _SPACE)  # in a tie, the first wins
_ROWS_A_BLOCK = 200
"""The first block settles the dialect."""


class Dialect(NamedTuple):
    separator: str
    quote: str

    @property
    def quoted_cell(self) -> str:
        """A pattern. Its group is the cell with its quotes, less the spaces around them."""
        edge = r"\s" if self.separator == _WORDS else f"{re.escape(self.separator)}\n"
        padding, quote = " *" * (self.separator not in (_WORDS, _SPACE)), self.quote
        cell = f"{quote}(?:[^{quote}]++|{quote}{quote})*+{quote}"
        return f"(?<![^{edge}]){padding}({cell}){padding}(?![^{edge}])"


def split_rows(source: str, text: str, expected: Sequence[str]) -> tuple[Rows, str]:
    """The rows, and their separator. `expected` are names that the header should hold."""
    separators: Sequence[str] = _SEPARATORS
    if hint := re.match(r'"?sep=([,;|\t])"?\n', text):  # Excel's own way to name it
        text, separators = "\n" + text[hint.end() :], [hint[1]]
    sample, names = text[: 2**21], telling_names(expected)
    dialects = [_with_quote(sample, separator) for separator in separators]
    dialect = max(dialects, key=lambda candidate: _merit(sample, candidate, names))
    if dialect.quote == "'":
        with suppress(InputError):  # further down, they turn out to be apostrophes
            return Rows.parsed(_blocks(source, text, dialect)), dialect.separator
    return Rows.parsed(_blocks(source, text, dialect._replace(quote='"'))), dialect.separator


def _with_quote(sample: str, separator: str) -> Dialect:
    """The one that gives rows of one length. One word in apostrophes is no sign of anything."""
    double, single = Dialect(separator, '"'), Dialect(separator, "'")
    if separator == _ALIGNED or "'" not in sample:
        return double
    in_double, in_single = (re.findall(found.quoted_cell, sample) for found in (double, single))
    if not in_single or (len(in_single) == 1 and in_single[0][1:-1].isalnum()):
        return double

    def regularity(dialect: Dialect) -> tuple[int, int]:
        widths = Counter(map(len, _first_rows(sample, dialect)))
        return max((n for width, n in widths.items() if width > 1), default=0), -widths.total()

    return max([double, single] if in_double else [single, double], key=regularity)


def _first_rows(sample: str, dialect: Dialect) -> list[list[str]]:
    stripped = ([cell.strip() for cell in row] for row in next(_blocks("", sample, dialect)).rows)
    return list(filter(any, stripped))


def _merit(sample: str, dialect: Dialect, names: set[str]) -> tuple[float, ...]:
    """What it finds in the first rows: names, rows of one length, few others, and numbers."""
    every_row = _first_rows(sample, dialect)
    if not (rows := [cells for cells in every_row if len(cells) > 1]):
        return 0, 0.5 * (dialect.separator == ",")
    width, regular = Counter(map(len, rows)).most_common(1)[0]
    named = max(len(names.intersection(map(loosely, cells))) for cells in rows[:20])
    if dialect.separator in (_WORDS, _ALIGNED, _SPACE) and named < width:
        # Spaces that merely follow another separator, as in `a, b, c`, are not the separator.
        padding = sum(cell[-1:] in ",;|" for cells in rows for cell in cells[:-1] if cell)
        if padding > regular * (width - 1) / 4:
            return 0, 0
    numbers = sum(is_number(cell) for cells in rows[:20] for cell in cells[:100])
    if dialect.separator == _WORDS and sample.partition("\n")[0].count("\t") == width - 1:
        numbers = 0  # tabs part the header, so spaces must do better than tie with them
    return named, regular, -len(every_row), numbers


def _blocks(source: str, text: str, dialect: Dialect) -> Iterator[Block]:
    """At least one. The rows above one that cannot be split are given before it is refused."""
    reader, line, is_last = _reader(text, dialect), 1, False
    while not is_last:
        rows: list[list[str]] = []
        failure = None
        try:
            rows.extend(islice(reader, _ROWS_A_BLOCK))
        except csv.Error as error:
            failure = error
        spans = np.ones(len(rows), dtype=int)
        if getattr(reader, "line_num", 0) >= line + len(rows):  # some cell has several lines
            spans += np.array(["".join(row).count("\n") for row in rows], dtype=int)
        yield Block(line + spans.cumsum() - spans, rows)
        line, is_last = line + int(spans.sum()), len(rows) < _ROWS_A_BLOCK
    if failure:
        raise InputError(f"{source}, line {line}: {_cause(failure, dialect.quote)}")


def _reader(text: str, dialect: Dialect) -> Iterator[list[str]]:
    separator, quote = dialect
    if separator == _WORDS:
        return (_words(line, dialect) for line in _lines(text))
    if separator == _ALIGNED:
        return map(_aligned_cells, _lines(text))
    if separator != _SPACE and f"{quote} " in text:
        # The strict reader notices an unclosed quote, but takes no spaces after a closing one.
        text = re.sub(dialect.quoted_cell, r"\1", text)
    # pandas' parser would pad a short row and mend a stray quote, where this one lets us tell.
    return csv.reader(
        _lines(text),
        delimiter=separator,
        quotechar=quote,
        skipinitialspace=separator != _SPACE,
        strict=True,
    )


def _lines(text: str) -> Iterator[str]:
    """A piece at a time, as a StringIO takes four bytes for each character."""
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
    found, quote = re.findall(rf"{dialect.quoted_cell}|(\S+)", row), dialect.quote
    return [word or quoted[1:-1].replace(quote * 2, quote).strip() for quoted, word in found]


def _aligned_cells(row: str) -> list[str]:
    """Columns lined up with two or more spaces, whose cells may hold single ones."""
    return re.split(r"\s{2,}", row.strip())

"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.layout import Row, telling_names
from dsnn_bench.table.levels import loosely

_SPACES = " "
_ALIGNED = "  "
_SEPARATORS = ("\t", ";", "|", ",", _SPACES, _ALIGNED)  # in a tie, the first wins
_QUOTED_OR_WORD = re.compile(r'"((?:[^"]|"")*)"(?=\s|$)|(\S+)')
_LINES_EXAMINED = 200


def split_rows(source: str, text: str, expected: Sequence[str]) -> tuple[list[Row], str]:
    """The rows, and their separator. `expected` are names that the header should hold."""
    if hint := re.match(r'"?sep=([,;|\t])"?\n', text):  # Excel's own way to name it
        return list(_rows(source, "\n" + text[hint.end() :], hint[1])), hint[1]
    sample, names = text[: 2**21], telling_names(expected)
    separator = max(_SEPARATORS, key=lambda candidate: _merit(sample, candidate, names))
    return list(_rows(source, text, separator)), separator


def _merit(sample: str, separator: str, names: set[str]) -> tuple[int, float, int]:
    """What the separator finds in the first rows: names, rows of one length, and numbers."""
    rows: list[list[str]] = []
    with suppress(InputError):
        for row in islice(_rows("", sample, separator), _LINES_EXAMINED):
            rows += [row.cells] if any(row.cells) and len(row.cells) > 1 else []
    if not rows:
        return 0, 0.5 * (separator == ","), 0
    width, regular = Counter(map(len, rows)).most_common(1)[0]
    if separator in (_SPACES, _ALIGNED):
        # Spaces that merely follow another separator, as in `a, b, c`, are not the separator.
        padding = sum(cell[-1:] in ",;|" for cells in rows for cell in cells[:-1] if cell)
        if padding > regular * (width - 1) / 4:
            return 0, 0, 0
    named = max(len(names.intersection(map(loosely, cells))) for cells in rows[:20])
    return named, regular, sum(is_number(cell) for cells in rows[:20] for cell in cells[:100])


def _rows(source: str, text: str, separator: str) -> Iterator[Row]:
    if separator in (_SPACES, _ALIGNED):
        split = _split_words if separator == _SPACES else _split_aligned
        yield from (Row(line, split(row)) for line, row in enumerate(io.StringIO(text), start=1))
        return
    # The strict reader notices an unclosed quote, but would not take spaces after a closing one.
    text = re.sub(rf'" +(?={re.escape(separator)}|\n|\Z)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, [sys.intern(cell.strip()) for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: cannot split this row ({error}); close its quotes, and "
            'write a quote inside a quoted cell as ""'
        ) from None


def _split_words(row: str) -> list[str]:
    return [
        word or quoted.replace('""', '"').strip() for quoted, word in _QUOTED_OR_WORD.findall(row)
    ]


def _split_aligned(row: str) -> list[str]:
    """Columns lined up with two or more spaces, whose cells may hold single ones."""
    return re.split(r"\s{2,}", row.strip())

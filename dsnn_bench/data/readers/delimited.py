"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from dsnn_bench.core.errors import InputError
from dsnn_bench.data.readers.layout import Row

_SPACES = " "
_ALIGNED = "  "
_SEPARATORS = ("\t", ";", "|", ",", _SPACES, _ALIGNED)  # in a tie, the first wins
_QUOTED_OR_WORD = re.compile(r'"((?:[^"]|"")*)"(?=\s|$)|(\S+)')
_LINES_EXAMINED = 200


def split_rows(source: str, text: str) -> list[Row]:
    if hint := re.match(r'"?sep=([,;|\t])"?\n', text):  # Excel's own way to name it
        return list(_rows(source, "\n" + text[hint.end() :], hint[1]))
    sample = text[: 2**21]
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(sample, candidate))
    return list(_rows(source, text, separator))


def _regularity(sample: str, separator: str) -> float:
    """How many of the first rows this separator cuts into the same number of cells."""
    rows: list[list[str]] = []
    with suppress(InputError):
        for row in islice(_rows("", sample, separator), _LINES_EXAMINED):
            rows += [row.cells] if any(row.cells) else []
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0.5 if separator == "," else 0
    width, regular = widths.most_common(1)[0]
    if separator not in (_SPACES, _ALIGNED):
        return regular
    # Spaces that merely follow another separator, as in `a, b, c`, are not the separator.
    padding = sum(cell[-1:] in ",;|" for cells in rows for cell in cells[:-1] if cell)
    return 0 if padding > regular * (width - 1) / 4 else regular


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

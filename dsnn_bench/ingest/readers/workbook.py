"""Excel and OpenDocument workbooks."""

import io
import logging
import re
import zipfile
import zlib
from typing import Any

from dsnn_bench.core.errors import InputError, counted
from dsnn_bench.core.levels import as_text, loosely
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.ingest.readers.grid import Grid
from dsnn_bench.ingest.readers.layout import Header, first_line
from dsnn_bench.ingest.readers.raw import MOST_BYTES, as_cell

log = logging.getLogger(__name__)

_ERROR_CELL = re.compile(rb'<c r="([A-Z0-9]+)"[^>]* t="e"')
_UNCOMPUTED_CELL = re.compile(
    rb'<c r="([A-Z0-9]+)"(?![^>]* t="str")[^>]*><f(?:[^>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
"""This matches a formula with no stored value, which programs other than spreadsheets write."""
_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, OSError, EOFError)
_ROWS_EXAMINED = 5


def sheet_rows(source: str, content: bytes, header: Header) -> Grid:
    """Return the rows of the sheet whose header has the most expected names.

    In a tie, a visible sheet wins over a hidden one, and then the longest wins.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    names = set(map(loosely, header.expected))

    def names_in(sheet: Any) -> int:
        top = sheet.to_python(nrows=_ROWS_EXAMINED)
        return max(len(names & {loosely(as_text(cell)) for cell in row}) for row in top)

    try:
        if content.startswith(b"PK"):  # xlsx and ods are zip archives, and xls is not.
            _inspect_archive(source, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        hidden = {
            info.name for info in book.sheets_metadata if info.visible != SheetVisibleEnum.Visible
        }
        sheets = list(map(book.get_sheet_by_name, book.sheet_names))
        tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
        # A sheet of one column is mostly a note, but it may also be all that a model needs.
        tables = tables or [sheet for sheet in sheets if sheet.height > 1]
        if not tables:
            return Grid.of_sheet([])
        sheet = max(
            tables, key=lambda table: (names_in(table), table.name not in hidden, table.height)
        )
        cells = sheet.to_python(skip_empty_area=False)
        merged = sheet.merged_cell_ranges
    except InputError:
        raise
    except (CalamineError, *_DAMAGED_ARCHIVE) as error:
        raise InputError(f"{source}: not a readable workbook ({error}); save it as CSV") from None
    if sheet.name in hidden:
        log.warning("%s: read the hidden sheet %r, as no visible one fits", source, sheet.name)
    elif (visible := sum(table.name not in hidden for table in tables)) > 1:
        log.warning("%s: of its %d sheets, read %r", source, visible, sheet.name)
    rows = [list(map(as_cell, row)) for row in cells]
    if merged:
        header_line = first_line(Grid.of_sheet(rows), header)
        if header.names:  # The sheet has no header, so the table's first line is already data.
            header_line -= 1
        _fill_merged(rows, merged, header_line)
    return Grid.of_sheet(rows)


def _fill_merged(rows: list[list[str]], ranges: Any, header_line: int) -> None:
    """Copy each merged cell's value, which is stored only at its top left, to all that it covers.

    The header, a title above it and a footnote are left as they are.
    """
    for (top, left), (bottom, right) in ranges:
        block = rows[top : bottom + 1]
        if not block or top < header_line or left >= len(block[0]):
            continue
        value = block[0][left]
        # A footnote has few other filled cells in its row.
        beside = sum(map(bool, block[0])) - 1
        if beside >= (1 if is_number(value) else right - left + 1):
            for cells in block:
                cells[left : right + 1] = [value] * len(cells[left : right + 1])


def _inspect_archive(source: str, archive: zipfile.ZipFile) -> None:
    """Refuse a zip archive that is too large or is no workbook, and warn of broken formulas."""
    if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
        raise InputError(f"{source}: over the limit of 2 GB once unpacked; use a smaller file")
    if not any(name.startswith(("xl/", "content.xml")) for name in archive.namelist()):
        raise InputError(f"{source}: a zip archive, not a workbook; unpack it, and name the table")
    # The reader gives a cell such as #DIV/0! as empty, so look for them in the sheets' own text.
    sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
    contents = list(map(archive.read, sheets))
    uncomputed = "a formula with no stored value (saving the file in a spreadsheet stores it)"
    for what, pattern in {"a formula's error": _ERROR_CELL, uncomputed: _UNCOMPUTED_CELL}.items():
        if cells := [cell for content in contents for cell in pattern.findall(content)]:
            if len(cells) == 1:
                message = "%s: %s holds %s, at %s; it counts as missing"
            else:
                message = "%s: %s hold %s, the first at %s; they count as missing"
            log.warning(message, source, counted(len(cells), "cell"), what, cells[0].decode())

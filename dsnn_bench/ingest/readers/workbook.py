"""Excel and OpenDocument workbooks."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Sequence
from typing import Any

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.readers.layout import Row
from dsnn_bench.ingest.readers.raw import MOST_BYTES
from dsnn_bench.table.levels import as_it_looks, as_text, loosely

log = logging.getLogger(__name__)

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ERROR_CELL = re.compile(rb'<c r="([A-Z0-9]+)"[^>]* t="e"')
_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, OSError, EOFError)


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def sheet_rows(source: str, content: bytes, expected: Sequence[str]) -> list[Row]:
    """The rows of the sheet whose header has most `expected` names; of equals, the longest."""
    from python_calamine import CalamineError, CalamineWorkbook

    names = set(map(loosely, expected))

    def names_in(sheet: Any) -> int:
        top = sheet.to_python(nrows=5)
        return max(len(names & {loosely(as_text(cell)) for cell in row}) for row in top)

    try:
        if content.startswith(_ZIP):
            _inspect_archive(source, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = list(map(book.get_sheet_by_name, book.sheet_names))
        tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
        if not tables:
            return []
        sheet = max(tables, key=lambda sheet: (names_in(sheet), sheet.height))
        cells = sheet.to_python(skip_empty_area=False)
    except InputError:
        raise
    except (CalamineError, *_DAMAGED_ARCHIVE) as error:
        raise InputError(f"{source}: not a readable workbook ({error}); save it as CSV") from None
    if len(tables) > 1:
        log.warning("%s: of its %d sheets, read %r", source, len(tables), sheet.name)
    return [
        Row(line, [as_it_looks(as_text(cell)) for cell in row])
        for line, row in enumerate(cells, start=1)
    ]


def _inspect_archive(source: str, archive: zipfile.ZipFile) -> None:
    if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
        raise InputError(f"{source}: over the limit of 2 GB once unpacked")
    # The reader gives a cell such as #DIV/0! as empty, so look for them in the sheets' own text.
    sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
    errors = [cell for name in sheets for cell in _ERROR_CELL.findall(archive.read(name))]
    if errors:
        message = "%s: %d cells hold a formula's error, the first at %s; they count as missing"
        log.warning(message, source, len(errors), errors[0].decode())

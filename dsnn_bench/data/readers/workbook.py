"""Excel and OpenDocument workbooks."""

import io
import logging
import zipfile

from dsnn_bench.core.errors import InputError
from dsnn_bench.data.levels import as_it_looks, as_text
from dsnn_bench.data.readers.layout import Row
from dsnn_bench.data.readers.raw import MOST_BYTES

log = logging.getLogger(__name__)

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def sheet_rows(source: str, content: bytes) -> list[Row]:
    """The rows of the first sheet that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(_ZIP):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(part.file_size for part in parts) > MOST_BYTES:
                raise InputError(f"{source}: over the limit of 2 GB once unpacked")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = list(map(book.get_sheet_by_name, book.sheet_names))
        tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
        cells = tables[0].to_python(skip_empty_area=False) if tables else []
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError, OSError) as error:
        raise InputError(f"{source}: not a readable workbook ({error}); save it as CSV") from None
    if len(tables) > 1:
        log.warning("%s: read the sheet %r, the first of %d", source, tables[0].name, len(tables))
    return [
        Row(line, [as_it_looks(as_text(cell)) for cell in row])
        for line, row in enumerate(cells, start=1)
    ]

"""Open a data file. Its content, not its name, says how it is packed, encoded and laid out."""

import gzip
import hashlib
import io
import logging
import os
import re
import zlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bs4 import UnicodeDammit

from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.core.levels import as_it_looks
from dsnn_bench.ingest.readers.arff import is_arff, read_arff
from dsnn_bench.ingest.readers.delimited import split_rows
from dsnn_bench.ingest.readers.frames import read_sas, read_sas_transport, read_stata
from dsnn_bench.ingest.readers.layout import Header, arrange
from dsnn_bench.ingest.readers.parquet import read_parquet
from dsnn_bench.ingest.readers.raw import MOST_BYTES, RawTable
from dsnn_bench.ingest.readers.workbook import sheet_rows

# Silence UnicodeDammit's warning about replaced bytes, because `decode` refuses such a file anyway.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

_UNREADABLE = "\N{REPLACEMENT CHARACTER}"
_DOS_END_OF_FILE = "\x1a"
# Each format is known by how its files start.
_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00")
_SAS = bytes(12) + b"\xc2\xea\x81\x60"
_SAS_TRANSPORT = b"HEADER RECORD*******LIBRARY"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OTHER_FORMATS = {
    "an SPSS file": rb"\$FL[23]",
    "a SAS transport file of version 8": rb"HEADER RECORD\*{7}LIBV8",
    "a Feather or Arrow file": rb"ARROW1\0|FEA1.{0,200}\0",
    "an R data file": rb"RD[ABX][23]\n|[XB]\n\0\0\0",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a NumPy array": rb"\x93NUMPY",
    "an HDF5 file": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK.{0,8}\0",
    "an Access database": rb"\0\x01\0\0Standard (Jet|ACE)",
    "an ORC file": rb"ORC[\0-\x08\x0b-\x1f]|ORC.{0,200}\0",
    "an Avro file": rb"Obj\x01",
    "a PDF document": rb"%PDF-\d",
    "a picture": rb"\x89PNG|\xff\xd8\xff",
}
_ARCHIVES = {
    "a bzip2 archive": rb"BZh[1-9]1AY&SY",
    "an xz archive": rb"\xfd7zXZ",
    "a Zstandard archive": rb"\x28\xb5\x2f\xfd",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a tar archive": rb".{257}ustar[\0 ]",
}


class Encodings(NamedTuple):
    named: str | None = None
    """The encoding that the user named for this very file."""
    legacy: str | None = None
    """The encoding to try if the file is not Unicode. The default is Windows-1252."""


USUAL = Encodings()


def check_encoding(name: object) -> str:
    try:
        "".encode(str(name))
    except (LookupError, ValueError):
        raise SettingError(f"unknown encoding {name!r}; give a name such as cp1250") from None
    return str(name)


def decode(source: str, content: bytes, encodings: Encodings = USUAL) -> str:
    """Decode a file to text with plain line ends. A byte-order mark wins over any setting."""
    offered = ["utf-8", encodings.legacy or "cp1252"]
    if encodings.named is not None:
        offered = [check_encoding(encodings.named)]
    # As `user_encodings` they come after a byte-order mark, which is stripped before they see it.
    decoded = UnicodeDammit(content, user_encodings=offered)
    text, used = decoded.unicode_markup or "", str(decoded.original_encoding)
    marked = decoded.detector.sniffed_encoding
    is_offered = used in (marked, *map(str.lower, offered))
    is_intact = is_offered and not decoded.contains_replacement_characters
    is_settled = encodings.named is not None or (is_intact and used.startswith("utf"))
    if not is_settled and _is_mostly_utf_8(content):
        raise _unreadable(source, content, "utf-8")
    if text and (not is_intact or "\0" in text):
        raise _unreadable(source, content, used if is_intact else marked or offered[-1])
    return as_it_looks(_with_plain_line_ends(text).removesuffix(_DOS_END_OF_FILE))


def _is_mostly_utf_8(content: bytes) -> bool:
    """Return whether at least half of the characters beyond ASCII are valid UTF-8.

    Such a file is refused for its stray bytes. Reading it in another encoding would garble all of
    its other accents.
    """
    beyond_ascii = re.findall(r"[^\0-\x7f]", content.decode(errors="replace"))
    return 2 * beyond_ascii.count(_UNREADABLE) <= len(beyond_ascii) > 0


def _unreadable(source: str, content: bytes, encoding: str) -> InputError:
    text = _with_plain_line_ends(content.decode(encoding, "replace"))
    line = text.replace("\0", _UNREADABLE).partition(_UNREADABLE)[0].count("\n") + 1
    return InputError(
        f"{source}, line {line}: a byte here is not text in {encoding}. Mend the line, or save it "
        "as UTF-8; for data in another encoding, name it with `dataset.encoding` or --encoding"
    )


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_table(path: Path, header: Header, encodings: Encodings = USUAL) -> RawTable:
    """Read a data file of any supported format, or a folder of Parquet files."""
    source = str(path)
    # Path.is_dir would raise an error for a name that is too long.
    if os.path.isdir(path):  # noqa: PTH112
        return read_parquet(source, path, header.expected)
    content = read_bytes(path, MOST_BYTES, "2 GB")
    sha256 = hashlib.sha256(content).hexdigest()
    if content.startswith(_GZIP):
        content = _gunzip(source, content)
    _refuse_other_formats(source, content)
    if content.startswith(_PARQUET) and b"\0" in content:  # Text may start with PAR1 too.
        table = read_parquet(source, content, header.expected)
    elif _STATA.match(content):
        table = read_stata(source, content, encodings.named or encodings.legacy)
    elif content.startswith(_SAS):
        table = read_sas(source, content, encodings.named or encodings.legacy)
    elif content.startswith(_SAS_TRANSPORT):
        table = read_sas_transport(source, content, encodings.named or encodings.legacy)
    elif content.startswith((_ZIP, _OLD_EXCEL)):
        table = arrange(source, sheet_rows(source, content, header), header)
    elif is_arff(text := decode(source, content, encodings)):
        table = read_arff(source, text)
    else:
        del content  # The bytes, the text and the rows each take as much memory as the file.
        rows, separator = split_rows(source, text, () if header.names else header.expected)
        del text
        table = replace(arrange(source, rows, header), suggests_decimal_commas=separator == ";")
    return replace(table, sha256=sha256)


def read_bytes(path: Path, limit: int, limit_in_words: str) -> bytes:
    """Return a file's content, or raise an `InputError` if it is unreadable or over the limit."""
    try:
        if path.stat().st_size <= limit:
            with path.open("rb") as file:
                # A pipe or a device has no size to trust.
                content = file.read() if path.is_file() else file.read(limit + 1)
            if len(content) <= limit:
                return content
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read it ({cause}); check the path") from None
    raise InputError(f"{path}: over the limit of {limit_in_words}; use a smaller file")


def _gunzip(source: str, packed: bytes) -> bytes:
    try:
        # Seeking unpacks but keeps nothing, so an oversized file never fills the memory.
        if gzip.GzipFile(fileobj=io.BytesIO(packed)).seek(MOST_BYTES + 1) > MOST_BYTES:
            raise InputError(f"{source}: over the limit of 2 GB once unpacked; use a smaller file")
        return gzip.decompress(packed)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{source}: a damaged gzip file ({error}); copy it again") from None


def _refuse_other_formats(source: str, content: bytes) -> None:
    """Name a binary format that is not read, so that the message does not blame the encoding."""
    for name, start in _OTHER_FORMATS.items():
        if re.match(start, content, re.DOTALL):
            raise InputError(
                f"{source}: {name}, which is not read; save the table as CSV or Parquet"
            )
    for name, start in _ARCHIVES.items():
        if re.match(start, content, re.DOTALL):
            raise InputError(f"{source}: {name}; unpack it, and name the table's file")

"""Name the binary formats that are not read, so that the message does not blame the encoding."""

import re

from dsnn_bench.core.errors import InputError

_TABLES = {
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


def refuse_other_formats(source: str, content: bytes) -> None:
    for name, start in _TABLES.items():
        if re.match(start, content, re.DOTALL):
            raise InputError(
                f"{source}: {name}, which is not read; save the table as CSV or Parquet"
            )
    for name, start in _ARCHIVES.items():
        if re.match(start, content, re.DOTALL):
            raise InputError(f"{source}: {name}; unpack it, and name the table's file")

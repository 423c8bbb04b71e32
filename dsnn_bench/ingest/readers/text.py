"""From bytes to text."""

import logging
import re
from typing import NamedTuple

from bs4 import UnicodeDammit

from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.core.levels import as_it_looks

# Silence UnicodeDammit's warning about replaced bytes, because `decode` refuses such a file anyway.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

_UNREADABLE = "\N{REPLACEMENT CHARACTER}"
_DOS_END_OF_FILE = "\x1a"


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

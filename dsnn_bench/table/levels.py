"""How a cell's text is matched to a name or a level, and how levels are ordered."""

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

_WHOLE_DECIMAL = re.compile(r"^([+-]?[0-9]+)[.,](?:0{1,2}|0{4,})$")  # 1,000 may be a thousand


def as_text(value: object) -> str:
    """A Python value as a file would spell it.

    >>> as_text(1.0), as_text(" a "), as_text(True)
    ('1', 'a', 'True')
    """
    if (
        isinstance(value, float | np.floating)
        and float(value).is_integer()
        and abs(float(value)) < 1e16
    ):
        return str(int(value))
    return str(value).strip()


def as_it_looks(text: str) -> str:
    """Make text that looks the same be the same: accents, no-break spaces, invisible marks."""
    visible = re.sub("[\u200b\ufeff]", "", re.sub("[\u00a0\u202f]", " ", text))
    return unicodedata.normalize("NFC", visible)


def plainly(text: str) -> str:
    """Without outer spaces, or the `.0` that programs add to whole numbers."""
    return _WHOLE_DECIMAL.sub(r"\1", text.strip())


@functools.lru_cache(maxsize=2**14)
def loosely(text: str) -> str:
    return plainly(text).casefold()


def match_all(texts: Iterable[str], names: Sequence[str]) -> list[int | None]:
    """Each text's index among `names`: exactly, else loosely unless two names would collide."""
    exact = {name: index for index, name in enumerate(names)}
    counts = Counter(map(loosely, names))
    loose = {loosely(name): index for name, index in exact.items() if counts[loosely(name)] == 1}
    return [exact.get(text, loose.get(loosely(text))) for text in texts]


def in_order(levels: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value, then words alphabetically: never the order of the file.

    >>> in_order(["b", "10", "A", "9"])
    ('9', '10', 'A', 'b')
    """
    return tuple(sorted(set(levels), key=lambda text: (_value(text), text.casefold(), text)))


def _value(text: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return math.inf
    return math.inf if math.isnan(number) else number


def is_marked_missing(cell: str, markers: Sequence[str]) -> bool:
    return not cell or any(loosely(cell) == loosely(marker) for marker in markers)

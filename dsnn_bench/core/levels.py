"""How a cell's text is matched to a name or a level, and how levels are ordered."""

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

TRUTH_VALUES = {"false": 0.0, "true": 1.0}

_ANSWERS = TRUTH_VALUES | {"no": 0.0, "yes": 1.0}
_LOOKALIKES = {"\u00a0": " ", "\u202f": " ", "\u200b": "", "\ufeff": "", "\0": ""}
_WHOLE_DECIMAL = re.compile(r"^([+-]?[0-9]+)[.,](?:0{1,2}|0{4,})$")  # 1,000 may be a thousand


def as_text(value: object) -> str:
    """A Python value as a file would spell it.

    >>> as_text(1.0), as_text(" a "), as_text(True), as_text(Decimal("2.50"))
    ('1', 'a', 'True', '2.5')
    """
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if isinstance(value, Decimal | Fraction):
        value = int(value) if math.isfinite(value) and value == int(value) else float(value)
    if (
        isinstance(value, float | np.floating)
        and float(value).is_integer()
        and abs(float(value)) < 1e16
    ):
        return str(int(value))
    return str(value).strip()


def as_it_looks(text: str) -> str:
    """Make text that looks the same be the same: accents, no-break spaces, invisible marks."""
    for unusual, plain in _LOOKALIKES.items():
        text = text.replace(unusual, plain)
    return unicodedata.normalize("NFC", text)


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


def match_levels(texts: Sequence[str], levels: Sequence[str]) -> list[int | None]:
    """As `match_all`, else by what they say: a program may have given them another type.

    >>> match_levels(["True", "0"], ["no", "yes"]), match_levels(["2.5", "7"], ["007", "2.50"])
    ([1, 0], [1, 0])
    """
    indices = match_all(texts, levels)
    if None not in indices:
        return indices
    words = _ANSWERS if {_meaning(level, _ANSWERS) for level in levels} <= {0, 1} else {}
    meanings = [_meaning(level, words) for level in levels]
    counts = Counter(meanings)
    index_of: dict[object, int] = {
        said: at for at, said in enumerate(meanings) if said is not None and counts[said] == 1
    }
    return [
        index_of.get(_meaning(text, words)) if index is None else index
        for text, index in zip(texts, indices, strict=True)
    ]


def _meaning(text: str, words: dict[str, float]) -> float | Decimal | None:
    if re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)", text):
        return Decimal(text)  # a float would run long codes together
    return words.get(text.casefold())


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


def saying(cells: Sequence[str], texts: Iterable[str]) -> list[int]:
    """The indices of the cells that loosely say one of these texts.

    >>> saying(["NA", "-90", "-9.0", "nap", ""], ["na", "-9", ""])
    [0, 2, 4]
    """
    meant, found, index, position = set(map(loosely, texts)), [], -1, 0
    # A cell starts with its loose form, so one search finds the few that are worth asking.
    starts = "|".join(re.escape(text) or r"(?![^\0])" for text in sorted(meant))
    joined = "\0".join(["", *cells]).casefold()
    for likely in re.finditer(rf"\0\s*(?:{starts})", joined) if meant else ():
        index += joined.count("\0", position, likely.start() + 1)
        position = likely.start() + 1
        if loosely(cells[index]) in meant:
            found.append(index)
    return found

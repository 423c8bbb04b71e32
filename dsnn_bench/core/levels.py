"""How a cell's text is matched to a name or a level, and how levels are ordered."""

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from dsnn_bench.core.errors import SettingError, unknown

TRUTH_VALUES = {"false": 0.0, "true": 1.0}
Matcher = Callable[[Sequence[str], Sequence[str]], list[int | None]]

_ANSWERS = TRUTH_VALUES | {"no": 0.0, "yes": 1.0}
_LOOKALIKES = {"\u00a0": " ", "\u202f": " ", "\u200b": "", "\ufeff": "", "\0": ""}
_WHOLE_DECIMAL = re.compile(r"^([+-]?[0-9]+)[.,](?:0{1,2}|0{4,})$")  # 1,000 may be a thousand


def as_text(value: object) -> str:
    """Return a Python value as a file would spell it.

    >>> as_text(1.0), as_text(" a "), as_text(True), as_text(Decimal("2.50"))
    ('1', 'a', 'True', '2.5')
    """
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if isinstance(value, Decimal | Fraction):
        value = int(value) if math.isfinite(value) and value == int(value) else float(value)
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return str(value).strip()


def as_it_looks(text: str) -> str:
    """Normalise accents, no-break spaces and invisible marks, so that lookalike texts are equal."""
    for unusual, plain in _LOOKALIKES.items():
        text = text.replace(unusual, plain)
    return unicodedata.normalize("NFC", text)


def trimmed(text: str) -> str:
    """Strip outer spaces, and the `.0` that programs add to whole numbers."""
    return _WHOLE_DECIMAL.sub(r"\1", text.strip())


@functools.lru_cache(maxsize=2**14)
def loosely(text: str) -> str:
    """Return the form in which texts are loosely compared: `trimmed`, and without letter case."""
    return trimmed(text).casefold()


def match_all(texts: Iterable[str], names: Sequence[str]) -> list[int | None]:
    """Return each text's index among `names`, or None if it matches no name.

    An exact match wins. Otherwise a loose match counts, unless two names have that loose form.
    """
    exact = {name: index for index, name in enumerate(names)}
    counts = Counter(map(loosely, names))
    loose = {loosely(name): index for name, index in exact.items() if counts[loosely(name)] == 1}
    return [exact.get(text, loose.get(loosely(text))) for text in texts]


def find_names(
    noun: str, texts: Sequence[str], names: Sequence[str], match: Matcher = match_all
) -> list[str]:
    """Return the name that each text matches, or raise a `SettingError` for one that has none."""
    found = []
    for text, index in zip(texts, match(texts, names), strict=True):
        if index is None:
            raise SettingError(unknown(noun, text, names))
        found.append(names[index])
    return found


def match_levels(texts: Sequence[str], levels: Sequence[str]) -> list[int | None]:
    """Match texts to levels as `match_all` does, and then by the number or answer they mean.

    The second step is needed because a program may have saved the cells as another type.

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
        meaning: position
        for position, meaning in enumerate(meanings)
        if meaning is not None and counts[meaning] == 1
    }
    return [
        index_of.get(_meaning(text, words)) if index is None else index
        for text, index in zip(texts, indices, strict=True)
    ]


def _meaning(text: str, words: dict[str, float]) -> float | Decimal | None:
    """Return the number that a text spells or that `words` gives it, or else None."""
    if re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)", text):
        return Decimal(text)  # Floats would make long codes that differ seem equal.
    return words.get(text.casefold())


def in_order(levels: Iterable[str]) -> tuple[str, ...]:
    """Sort distinct levels: numbers by value, then words alphabetically, and never in file order.

    >>> in_order(["b", "10", "A", "9"])
    ('9', '10', 'A', 'b')
    """
    return tuple(sorted(set(levels), key=lambda text: (_value(text), text.casefold(), text)))


def _value(text: str) -> float:
    """Return the number by which a level is sorted. A word gets infinity, so that it comes last."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return math.inf
    return math.inf if math.isnan(number) else number


def indices_matching(cells: Sequence[str], texts: Iterable[str]) -> list[int]:
    """Return the indices of the cells that loosely match one of these texts.

    >>> indices_matching(["NA", "-90", "-9.0", "nap", ""], ["na", "-9", ""])
    [0, 2, 4]
    """
    wanted = set(map(loosely, texts))
    if not wanted:
        return []
    # Calling `loosely` on every cell would be slow. A cell starts with its loose form, so one
    # search of all the cells, joined by NULs, finds the few candidates that need that call.
    starts = "|".join(re.escape(text) or r"(?![^\0])" for text in sorted(wanted))
    joined = "\0".join(["", *cells]).casefold()
    matches = []
    index = -1
    position = 0
    for candidate in re.finditer(rf"\0\s*(?:{starts})", joined):
        index += joined.count("\0", position, candidate.start() + 1)
        position = candidate.start() + 1
        if loosely(cells[index]) in wanted:
            matches.append(index)
    return matches

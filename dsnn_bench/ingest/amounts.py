"""Amounts: numbers that carry a currency, a percent sign or a unit, as $5, 29% and 12 kg do."""

import re
from collections import Counter
from collections.abc import Sequence

PERCENT = "%"

# These are the characters of Unicode's category for currency signs that are in everyday use.
_CURRENCY = "[$¢-¥֏؋৳฿៛\u20a0-\u20cf﷼＄￠￡￥￦]"  # noqa: RUF001
_SYMBOL = re.compile(rf"%|[A-Z]{{0,3}}{_CURRENCY}")
_UNIT = r"[°/]?[^\W\d_][^\s()]{0,11}(?: [^\W\d_]{1,6})?|°"
"""One or two short words, such as kg, m/s, °C and sq ft."""
_AMOUNT = re.compile(
    r"(?P<open>\()?(?P<sign>[-+\u2212])?"
    rf"(?:(?P<before>{_SYMBOL.pattern}|[A-Z]{{3}}(?= )|Rs\.?|kr\.?) ?)?"
    r"(?P<reopen>\()?(?P<number>[-+\u2212]?[0-9.,]*[0-9](?:[0-9.,'\u2019 ]*[0-9])?\.?)"
    rf"(?: ?(?P<after>%|{_CURRENCY}|{_UNIT}))?(?P<close>\))?"
)
_CELLS_EXAMINED = 200
_MOST_UNITS = 3


def split_amount(cell: str) -> tuple[str, str] | None:
    """A cell's number and its unit, if it has that shape. Accountants put a loss in brackets.

    >>> split_amount("($936.30)"), split_amount("1240 CC"), split_amount("room 7")
    (('-936.30', '$'), ('1240', 'CC'), None)
    """
    if not (found := _AMOUNT.fullmatch(cell)):
        return None
    is_loss = bool(found["open"] or found["reopen"])
    if is_loss != bool(found["close"]):
        return None
    sign = "-" if is_loss else found["sign"] or ""
    return sign + found["number"], " ".join(filter(None, [found["before"], found["after"]]))


def usual_unit(cells: Sequence[str]) -> str:
    """The unit that most of the first cells have. Often there is none."""
    sample = cells[:_CELLS_EXAMINED]
    if re.fullmatch(r"[-+.,0-9]*", "".join(sample)):  # This spares the columns of plain numbers.
        return ""
    amounts = filter(None, map(split_amount, sample))
    units = Counter(unit for _, unit in amounts if not re.fullmatch("[eE][-+]?[0-9]+", unit))
    if not units or 2 * units.total() < len(sample):
        return ""
    ((unit, count),) = units.most_common(1)
    # The letters of a code, as in the seat 12A, vary from cell to cell. A column has few units.
    return unit if len(units) <= _MOST_UNITS or 2 * count > len(sample) else ""


def is_symbol(unit: str) -> bool:
    """A sign makes a number an amount beyond doubt. Letters may also make it a code, as in 12A."""
    return bool(_SYMBOL.fullmatch(unit))


def bare_numbers(cells: Sequence[str], unit: str) -> list[str]:
    """Each cell's number. A cell that lacks this unit becomes empty, which no one reads as one."""
    if not unit:
        has_losses = "(" in "".join(cells) and not all(cell.startswith("(") for cell in cells)
        if not has_losses:
            return list(cells)
        return [_number_in(cell, "") if cell.startswith("(") else cell for cell in cells]
    return [_number_in(cell, unit) for cell in cells]


def without_symbol(cells: Sequence[str]) -> list[str]:
    """Drop a percent or currency sign, if every cell has that one.

    >>> without_symbol(["$5", "-$2.50"]), without_symbol(["5%", "0.2"])
    (['5', '-2.50'], ['5%', '0.2'])
    """
    unit = usual_unit(cells)
    bare = bare_numbers(cells, unit if is_symbol(unit) else "")
    return bare if all(bare) else list(cells)


def _number_in(cell: str, unit: str) -> str:
    number, own = split_amount(cell) or ("", unit)
    return number if is_same_unit(own, unit) else ""


def is_same_unit(first: str, second: str) -> bool:
    """Letter case makes no difference in cc and CC. It does in mW and MW, or Mb and MB."""
    case_matters = re.fullmatch(r".|m.*|.*b", first, re.IGNORECASE)
    return first == second or (not case_matters and first.casefold() == second.casefold())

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
    """Split a cell into its number and its unit, or return None if it is not an amount.

    A number in brackets is negative, as accountants write a loss.

    >>> split_amount("($936.30)"), split_amount("1240 CC"), split_amount("room 7")
    (('-936.30', '$'), ('1240', 'CC'), None)
    """
    match = _AMOUNT.fullmatch(cell)
    if not match:
        return None
    is_loss = bool(match["open"] or match["reopen"])
    if is_loss != bool(match["close"]):
        return None
    sign = "-" if is_loss else match["sign"] or ""
    unit = " ".join(text for text in (match["before"], match["after"]) if text)
    return sign + match["number"], unit


def usual_unit(cells: Sequence[str]) -> str:
    """Return the usual unit of a column's first cells, or an empty string if they have none."""
    sample = cells[:_CELLS_EXAMINED]
    if re.fullmatch(r"[-+.,0-9]*", "".join(sample)):  # Plain numbers need no slower search.
        return ""
    amounts = [amount for amount in map(split_amount, sample) if amount]
    # The exponent of a number such as 1e5 has the shape of a unit, but is not one.
    units = Counter(unit for _, unit in amounts if not re.fullmatch("[eE][-+]?[0-9]+", unit))
    if not units or 2 * units.total() < len(sample):
        return ""
    ((unit, count),) = units.most_common(1)
    # The letters of a code, as in the seat 12A, vary from cell to cell. A column has few units.
    return unit if len(units) <= _MOST_UNITS or 2 * count > len(sample) else ""


def is_symbol(unit: str) -> bool:
    """Return whether a unit is a percent or currency sign.

    A sign proves that a cell is an amount. Letters do not, because 12A may be a code.
    """
    return bool(_SYMBOL.fullmatch(unit))


def bare_numbers(cells: Sequence[str], unit: str) -> list[str]:
    """Strip the unit from each cell, and turn a number in brackets into a negative one.

    If `unit` is given, a cell that lacks it becomes empty, so that it cannot be read as a number.
    """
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
    """Return the number of an amount in this unit, or an empty string for any other cell."""
    number, cell_unit = split_amount(cell) or ("", unit)
    return number if is_same_unit(cell_unit, unit) else ""


def is_same_unit(first: str, second: str) -> bool:
    """Return whether two spellings name the same unit.

    Letter case makes no difference in cc and CC. It does in mW and MW, or Mb and MB.
    """
    case_matters = re.fullmatch(r".|m.*|.*b", first, re.IGNORECASE)
    return first == second or (not case_matters and first.casefold() == second.casefold())

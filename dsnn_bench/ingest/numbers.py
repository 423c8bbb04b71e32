"""Read numbers and amounts as people write them, and refuse an ambiguous spelling."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import AS_MISSING, CellError

NOT_A_NUMBER = frozenset({"na", "n/a", "nan", "null", "#n/a", "<na>"})
"""These cells always mean missing in a numeric column. In a nominal one they are levels."""

_PLACEHOLDERS = NOT_A_NUMBER | {"?", "-", "--", "–", "—", ".", "..", "*", "n.a.", "na.", "n.d."}
_PLACEHOLDERS |= {"none", "nil", "missing", "unknown", "not available"}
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


class TypedNumber(str):
    """The text of a value that arrived as a number, as from a workbook or a DataFrame.

    Its decimal mark is always a point, whichever mark the other cells use.
    """


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands}'\u2019 ][0-9]{{3}})+"
    if decimal == ".":  # In India, only the last group has three digits: 4,25,100.
        grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    whole = rf"(?:[0-9]++|{grouped})"
    return re.compile(
        rf"[+\-\u2212]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_NO_NUMBER = {
    decimal: re.compile(rf"\0(?!{spelling.pattern}(?![^\0]))[^\0]*")
    for decimal, spelling in _SPELLINGS.items()
}
"""These find the cells that are not numbers, in a text in which each cell follows a NUL."""
_TO_PYTHON = {
    decimal: str.maketrans(f"{decimal}\u2212", ".-", f"{thousands}'\u2019 ")
    for decimal, thousands in (".,", ",.")
}


def read_number(cell: str, decimal: str) -> float | None:
    """Return the cell's value with `decimal` as its mark, or None if it is not a finite number."""
    if isinstance(cell, TypedNumber):
        decimal = "."
    if not _SPELLINGS[decimal].fullmatch(cell):
        return None
    number = float(cell.translate(_TO_PYTHON[decimal]))
    return number if math.isfinite(number) else None


def read_each(cells: Sequence[str], decimal: str) -> Floats:
    """Read all cells as `read_number` would, with NaN in place of None.

    One search through the joined cells is much faster than a search of each.
    """
    if decimal == ",":
        cells = [cell.replace(".", ",") if type(cell) is TypedNumber else cell for cell in cells]
    joined = _NO_NUMBER[decimal].sub("\0nan", "\0".join(["", *cells]))
    numbers = np.array(joined.translate(_TO_PYTHON[decimal]).split("\0")[1:], dtype=float)
    return np.where(np.isinf(numbers), np.nan, numbers)


def is_number(cell: str) -> bool:
    return any(spelling.fullmatch(cell) for spelling in _SPELLINGS.values())


def _readings(cell: str) -> list[float]:
    """Return the cell's value under each decimal mark that can read it."""
    readings = [read_number(cell, mark) for mark in _SPELLINGS]
    return [number for number in readings if number is not None]


def is_whole(cell: str) -> bool:
    """Return whether the cell is a whole number under every decimal mark that can read it."""
    readings = _readings(cell)
    return bool(readings) and all(number.is_integer() for number in readings)


def is_placeholder(cell: str) -> bool:
    """Return whether people commonly write this cell where a number is missing."""
    return cell.casefold() in _PLACEHOLDERS


def decimal_mark_of(cell: str, number: float) -> str:
    """Return the decimal mark under which the cell was read as this number."""
    amount = None if is_number(cell) else split_amount(cell)
    bare = amount[0] if amount else cell
    return "." if read_number(bare, ".") == number else ","


def read_numbers(
    cells: Sequence[str],
    decimal: str | None = None,
    *,
    commas_nearby: bool = False,
    training_marks: Mapping[str, str] | None = None,
) -> Floats:
    """Read one column's distinct cells, all with the same decimal mark.

    The column itself must settle the mark, unless `decimal` does. `commas_nearby` says that other
    columns use decimal commas, which makes `1.234` as ambiguous as `1,234` always is. If the mark
    is still ambiguous, `training_marks` decides. It maps a comma or a point to the decimal mark of
    the training cells that held that sign.

    >>> read_numbers(["1,234", "0,5"]).tolist(), read_numbers(["1,234", "0.5"]).tolist()
    ([1.234, 0.5], [1234.0, 0.5])
    """
    unit = usual_unit(cells)
    bare = bare_numbers(cells, unit)
    marks = decimal or ".,"
    if not decimal and not commas_nearby and "," not in "".join(cells):
        marks = "."
    readings = [read_each(bare, mark) for mark in marks]
    complete = [reading for reading in readings if not np.isnan(reading).any()]
    if not complete:
        # Blame the first cell that fails under the mark that fits the most cells.
        index = int(min(map(np.isnan, readings), key=np.count_nonzero).argmax())
        cell, number = cells[index], bare[index]
        if unit and not number:
            problem = f"is not an amount in {unit}, as the rest of its column is"
            raise CellError(cell, f"{problem}; correct it", AS_MISSING)
        if _readings(number):
            raise CellError(cell, "has another decimal mark than the rest of its column; mend it")
        raise CellError(cell, "is not a finite number; correct it", AS_MISSING)
    ambiguous = np.flatnonzero(complete[0] != complete[-1])
    if len(ambiguous):
        cell = cells[ambiguous[0]]
        first, last = complete[0][ambiguous[0]], complete[-1][ambiguous[0]]
        if settled := (training_marks or {}).get("," if "," in cell else "."):
            return read_numbers(cells, settled)
        raise CellError(
            cell,
            f"could be {first:g} or {last:g}; name the decimal mark with "
            "`dataset.decimal` in a spec, or with --decimal for `init` and `predict`",
        )
    return complete[0]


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


def bare_numbers(cells: Sequence[str], unit: str) -> list[str]:
    """Strip the unit from each cell, and turn a number in brackets into a negative one.

    If `unit` is given, a cell that lacks it becomes empty, so that it cannot be read as a number.
    """
    if unit:
        return [_number_in(cell, unit) for cell in cells]
    has_losses = "(" in "".join(cells) and not all(cell.startswith("(") for cell in cells)
    if has_losses:
        return [_number_in(cell, "") if cell.startswith("(") else cell for cell in cells]
    return list(cells)


def without_symbol(cells: Sequence[str]) -> list[str]:
    """Drop a percent or currency sign, if every cell has that one.

    >>> without_symbol(["$5", "-$2.50"]), without_symbol(["5%", "0.2"])
    (['5', '-2.50'], ['5%', '0.2'])
    """
    unit = usual_unit(cells)
    # A sign proves that a cell is an amount. Letters do not, because 12A may be a code.
    bare = bare_numbers(cells, unit if _SYMBOL.fullmatch(unit) else "")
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

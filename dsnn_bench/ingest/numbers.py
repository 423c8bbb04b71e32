"""Read numbers as people write them, and refuse the spellings that could mean two things."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import CellError
from dsnn_bench.ingest.amounts import bare_numbers, split_amount, usual_unit

NOT_A_NUMBER = frozenset({"na", "n/a", "nan", "null", "#n/a", "<na>"})
"""These cells always mean missing in a numeric column. In a nominal one they are levels."""


_PLACEHOLDERS = NOT_A_NUMBER | {"?", "-", "--", "–", "—", ".", "..", "*", "n.a.", "na.", "n.d."}
_PLACEHOLDER_WORDS = {"none", "nil", "missing", "unknown", "not available"}


class TypedNumber(str):
    """The text of a value that arrived as a number, as from a workbook or a DataFrame.

    Its decimal mark is always a point, whichever mark the other cells use.
    """


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    """Return the pattern of a number with this decimal mark and this thousands separator."""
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
    return cell.casefold() in _PLACEHOLDERS or cell.casefold() in _PLACEHOLDER_WORDS


def evident_mark(cells: Sequence[str]) -> str | None:
    """Return the decimal mark if only one makes all these cells numbers, and otherwise None."""
    fitting = [
        mark for mark in _SPELLINGS if all(read_number(cell, mark) is not None for cell in cells)
    ]
    return fitting[0] if len(fitting) == 1 else None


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
            raise CellError(cell, f"{problem}; correct it, or add it to `missing`")
        if _readings(number):
            raise CellError(cell, "has another decimal mark than the rest of its column; mend it")
        raise CellError(cell, "is not a finite number; correct it, or add it to `missing`")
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

"""Weka's ARFF, dense or sparse."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dsnn_bench.core.errors import InputError, counted
from dsnn_bench.ingest.readers.raw import RawColumn, RawTable, check_names
from dsnn_bench.table.features import Feature, Nominal, Numeric

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_QUOTED}|[^,'\"][^,]*|)\s*(,|$)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
# These two match a line up to its comment. In the first, any % outside quotes starts the comment.
# In the second, a % that is attached to a word, as in `10% off`, does not.
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*")
_BEFORE_SPACED_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%]|(?<=[^\s,'\"}}])%)*")
_WEIGHT = re.compile(r"(?<=\S)\s*,?\s*\{\s*([0-9.]+(?:[eE][-+]?[0-9]+)?)\s*\}$")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}
_START = re.compile(r"(?:\s|%.*)*+@relation\b", re.IGNORECASE)


def is_arff(text: str) -> bool:
    """Return whether the text starts with @relation, after any comments and empty lines."""
    return bool(_START.match(text))


def read_arff(source: str, text: str) -> RawTable:
    """Read ARFF text, first by Weka's rule for comments and then, if need be, by a looser one.

    For Weka, any bare % starts a comment. Other writers leave it in a name or in `10% off`.
    """
    if "%" in text:
        with suppress(InputError):
            table = _read(source, text, _BEFORE_COMMENT)
            # Weka's rule may have cut the last column at a percent sign. If that column is free
            # text, no declared type would show that a cell has lost its end.
            if table.columns[-1].declared or not re.search("[0-9]%", text):
                return table
    return _read(source, text, _BEFORE_SPACED_COMMENT)


def _read(source: str, text: str, before_comment: re.Pattern[str]) -> RawTable:
    names: list[str] = []
    types: list[Feature | None] = []
    rows: list[list[str]] = []
    lines: list[int] = []
    weights = set()
    in_data = False
    for line, content in enumerate(text.split("\n"), start=1):
        kept = before_comment.match(content) if "%" in content else None
        content = (kept[0] if kept else content).strip()
        if not content:
            continue
        try:
            if in_data:
                weight = _WEIGHT.search(content) if content.endswith("}") else None
                weights.add(float(weight[1]) if weight else 1.0)
                rows.append(_row(content[: weight.start()] if weight else content, names, types))
                lines.append(line)
            elif attribute := _ATTRIBUTE.fullmatch(content):
                names.append(_unquoted(attribute[1]))
                types.append(_declared(attribute[2]))
            elif content.lower() == "@data":
                in_data = True
                check_names(source, line, names)
            elif not content.lower().startswith("@relation"):
                raise ValueError(f"expected @attribute or @data, got {content[:40]!r}")
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
    if not rows:
        raise InputError(f"{source}: no rows follow an @data line")
    columns = []
    for name, cells, declared in zip(names, zip(*rows, strict=True), types, strict=True):
        # A bare ? has been read as an empty cell. One that is quoted and declared is a level.
        literal = ("?",) if declared and "?" in declared.level_names else ()
        columns.append(replace(RawColumn.of(name, cells), declared=declared, literal=literal))
    return RawTable(source, columns, np.array(lines), has_weights=len(weights) > 1)


def _declared(kind: str) -> Feature | None:
    if kind.startswith("{") and kind.endswith("}"):
        return Nominal(levels=tuple(dict.fromkeys(map(_unquoted, _split(kind[1:-1])))))
    if re.match(r"numeric|real|integer", kind, re.IGNORECASE):
        return Numeric()
    if re.match(r"string|date", kind, re.IGNORECASE):
        return None
    raise ValueError(f"cannot read the type {kind[:40]!r}; use numeric, string, date or {{levels}}")


def _row(content: str, names: list[str], types: list[Feature | None]) -> list[str]:
    if content.startswith("{") and content.endswith("}"):
        return _sparse_row(content[1:-1], types)
    cells = _split(content)
    if len(cells) == len(names) + 1 and not cells[-1]:
        cells.pop()
    if len(cells) != len(names):
        raise ValueError(
            f"{counted(len(cells), 'cell')} where "
            f"{counted(len(names), 'attribute is', 'attributes are')} declared; "
            "give the row one each"
        )
    return list(map(_cell, cells))


def _sparse_row(content: str, types: list[Feature | None]) -> list[str]:
    """Expand a sparse row. An attribute that it leaves out is 0, or its first level."""
    cells = [kind.level_names[0] if kind and kind.level_names else "0" for kind in types]
    words = _WORD.findall(content)
    for index, cell in zip(words[::2], words[1::2], strict=False):
        if not index.isdecimal() or int(index) >= len(cells):
            raise ValueError(
                f"{index!r} is not the index of an attribute; use 0 to {len(cells) - 1}"
            )
        cells[int(index)] = _cell(cell)
    if len(words) % 2:
        raise ValueError("a sparse row is a list of `index value` pairs")
    return cells


def _split(content: str) -> list[str]:
    if "," not in content:
        return _WORD.findall(content)
    cells = []
    start = 0
    while match := _CELL.match(content, start):
        cells.append(match[1].strip())
        if not match[2]:
            return cells
        start = match.end()
    raise ValueError(f"a quote is not closed near {content[start : start + 30]!r}")


def _cell(token: str) -> str:
    """Unquote a cell. A question mark means missing only if it is not quoted."""
    return "" if token == "?" else _unquoted(token)


def _unquoted(token: str) -> str:
    if len(token) > 1 and token[0] in "'\"" and token[-1] == token[0]:
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1]).strip()
    return token

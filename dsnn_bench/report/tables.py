"""A table of text, and its forms in Markdown and LaTeX. Cells always stay text."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

_QUOTED_OR_CODE = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*"|“[^”]*”)|`([^`]+)`""")
_LATEX = {char: rf"\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "†": r"\dag{}",
    "–": "--",
    "“": "``",
    "”": "''",
}
_SIGNS = {
    "±": "pm",
    "×": "times",
    "≤": "leq",
    "≥": "geq",
    "≠": "neq",
    "≈": "approx",
    "∞": "infty",
    "→": "rightarrow",
    "←": "leftarrow",
    "√": "surd",
    "∈": "in",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
"""In Unicode's order. The dash stands for omicron, for which LaTeX has no command."""
_ALPHA = ord("\N{GREEK SMALL LETTER ALPHA}")
_LETTERS = {chr(code): name for code, name in enumerate(_GREEK.split(), _ALPHA) if name != "-"}
_MATH = _SIGNS | _LETTERS
_MATH |= {capital: _LETTERS[capital.lower()].capitalize() for capital in "ΓΔΘΛΞΠΣΦΨΩ"}
_LATEX |= {char: f"$\\{name}$" for char, name in _MATH.items()} | {"−": "$-$"}

_IF_KNOWN = r"\unicodeorcode"
_DEFINITION = (
    "% A character that pdfLaTeX does not know shows as its code. XeLaTeX and LuaLaTeX set it.\n"
    rf"\providecommand{{{_IF_KNOWN}}}[2]{{\ifdefined\Umathchar#1"
    r"\else\ifcsname u8:\detokenize{#1}\endcsname#1\else{[}U+#2{]}\fi\fi}"
    "\n"
)
_NOT_IN_OT1 = re.compile("[ĄąĘęĮįŲųǪǫÐðÞþĐđŊŋ˛«»‹›‚„]")  # noqa: RUF001
"""LaTeX knows these, but its default font encoding lacks them."""


@dataclass(frozen=True)
class Line:
    cells: list[str]
    bold: tuple[int, ...] = ()
    """The indices of the cells to set in bold."""


@dataclass(frozen=True)
class TextTable:
    title: str
    headers: list[str]
    text_columns: int
    """How many of the first columns hold text, and align left. The others align right."""
    lines: list[Line]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """These go with the table into every file. The terminal has already shown them on stderr."""


def markdown_grid(table: TextTable) -> str:
    """Write the rows alone as Markdown, without the title or the notes."""
    rule = [":--" if at < table.text_columns else "--:" for at in range(len(table.headers))]
    rows = [list(map(_markdown, table.headers)), rule]
    for line in table.lines:
        cells = enumerate(map(_markdown, line.cells))
        rows.append([f"**{cell}**" if at in line.bold and cell else cell for at, cell in cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def to_markdown(table: TextTable) -> str:
    notes = "".join(f"\n{_markdown(note)}\n" for note in table.notes)
    warnings = "".join(f"\n**Warning:** {_markdown_message(text)}\n" for text in table.warnings)
    return f"## {_markdown(table.title)}\n\n{markdown_grid(table)}{warnings}{notes}"


def to_latex(table: TextTable) -> str:
    """Write the table as LaTeX, which needs the booktabs and graphicx packages."""

    def row(line: Line) -> str:
        cells = enumerate(map(_latex, line.cells))
        return " & ".join(rf"\textbf{{{c}}}" if at in line.bold else c for at, c in cells) + r" \\"

    columns = "l" * table.text_columns + "r" * (len(table.headers) - table.text_columns)
    parts = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{_latex(' '.join([table.title + '.', *table.notes]))}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        row(Line(table.headers)),
        r"\midrule",
        *map(row, table.lines),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    warnings = [f"% Warning: {one_line(warning)}" for warning in table.warnings]
    text = "\n".join([*warnings, *parts]) + "\n"
    return _DEFINITION + text if _IF_KNOWN in text else text


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def text_and_code(message: str) -> Iterator[tuple[str, str]]:
    """Cut a message into pairs of plain text and the code that follows it, which may be empty.

    A message puts code in backticks, and a user's text in quotes, where a backtick is only text.
    """
    start = 0
    for match in _QUOTED_OR_CODE.finditer(message):
        if code := match[1]:
            yield message[start : match.start()], code
            start = match.end()
    yield message[start:], ""


def _markdown_message(message: str) -> str:
    parts = text_and_code(one_line(message))
    return "".join(_markdown(text) + (f"`{code}`" if code else "") for text, code in parts)


def _markdown(text: str) -> str:
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore between letters is never emphasis.
    return re.sub(r"([\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])|^#)", r"\\\1", text)


def _latex(text: str) -> str:
    """Write any text as LaTeX that compiles with no further package, under pdfLaTeX too."""
    return re.sub(r"^-(?=[0-9])", "$-$", "".join(map(_latex_character, one_line(text))))


def _latex_character(char: str) -> str:
    if char in _LATEX or char.isascii():
        return _LATEX.get(char, char)
    if _NOT_IN_OT1.match(char):
        return rf"{{\ifdefined\Umathchar\else\fontencoding{{T1}}\selectfont\fi {char}}}"
    if char <= "ÿ":
        return char
    digit = unicodedata.digit(char, None)
    if digit is not None and "SCRIPT" in unicodedata.name(char):
        return f"${'_' if 'SUB' in unicodedata.name(char) else '^'}{digit}$"
    return f"{_IF_KNOWN}{{{char}}}{{{ord(char):04X}}}"

"""A table of text, and its forms for the terminal, Markdown and LaTeX. Cells always stay text."""

import re
import unicodedata
from dataclasses import dataclass, field

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

_LONGEST_WHOLE_WORD = 20
_WIDTH_OF_A_FILE = 1000
"""A file or a pipe is taken to be this wide, so that each row stays on one line."""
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


def print_table(table: TextTable) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_FILE
    console.print(Text(_one_line(table.title), "bold"))
    if table.lines:
        shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        widths = _column_widths(table, console.width - 2 * len(table.headers))
        if sum(widths) + 2 * len(widths) > console.width:
            shown.padding = (0, 0, 0, 0)
        for index, (header, width) in enumerate(zip(table.headers, widths, strict=True)):
            is_text = index < table.text_columns
            shown.add_column(
                Text(header), justify="left" if is_text else "right", overflow="fold", width=width
            )
        for line in table.lines:
            cells = enumerate(line.cells)
            shown.add_row(
                *(Text(_one_line(c), "bold" if at in line.bold else "") for at, c in cells)
            )
        console.print(shown)
    for note in table.notes:
        console.print(Text(_one_line(note), "dim"))
    console.print()


def _column_widths(table: TextTable, room: int) -> list[int]:
    """Narrow the widest columns to fit, but not so far as to break an ordinary word."""
    columns = list(zip(table.headers, *(line.cells for line in table.lines), strict=True))
    widths = [max(map(cell_len, cells)) for cells in columns]
    longest = [max(map(cell_len, " ".join(cells).split()), default=1) for cells in columns]
    least = [min(word, _LONGEST_WHOLE_WORD) for word in longest]
    for _ in range(sum(widths) - room):
        index = max(range(len(widths)), key=lambda at: widths[at] - least[at])
        widths[index] = max(least[index], widths[index] - 1)
    return widths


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
    warnings = "".join(f"\n**Warning:** {_markdown(warning)}\n" for warning in table.warnings)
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
    warnings = [f"% Warning: {_one_line(warning)}" for warning in table.warnings]
    text = "\n".join([*warnings, *parts]) + "\n"
    return _DEFINITION + text if _IF_KNOWN in text else text


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _markdown(text: str) -> str:
    text = _one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore between letters is never emphasis.
    return re.sub(r"([\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])|^#)", r"\\\1", text)


def _latex(text: str) -> str:
    """Write any text as LaTeX that compiles with no further package, under pdfLaTeX too."""
    return re.sub(r"^-(?=[0-9])", "$-$", "".join(map(_latex_character, _one_line(text))))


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

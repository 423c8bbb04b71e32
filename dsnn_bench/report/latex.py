"""Any text as LaTeX that compiles with no further package, under pdfLaTeX too."""

import re
import unicodedata

_TEXT = {char: rf"\{char}" for char in "&%$#_{}"} | {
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
_TEXT |= {char: f"$\\{name}$" for char, name in _MATH.items()} | {"−": "$-$"}

_IF_KNOWN = r"\unicodeorcode"
_DEFINITION = (
    "% A character that pdfLaTeX does not know shows as its code. XeLaTeX and LuaLaTeX set it.\n"
    rf"\providecommand{{{_IF_KNOWN}}}[2]{{\ifdefined\Umathchar#1"
    r"\else\ifcsname u8:\detokenize{#1}\endcsname#1\else{[}U+#2{]}\fi\fi}"
    "\n"
)
_NOT_IN_OT1 = re.compile("[ĄąĘęĮįŲųǪǫÐðÞþĐđŊŋ˛«»‹›‚„]")  # noqa: RUF001
"""LaTeX knows these, but its default font encoding lacks them."""


def escaped(text: str) -> str:
    return re.sub(r"^-(?=[0-9])", "$-$", "".join(map(_character, text)))


def with_definitions(document: str) -> str:
    """Put our macro's definition before a document that uses the macro."""
    return _DEFINITION + document if _IF_KNOWN in document else document


def _character(char: str) -> str:
    if char in _TEXT or char.isascii():
        return _TEXT.get(char, char)
    if _NOT_IN_OT1.match(char):
        return rf"{{\ifdefined\Umathchar\else\fontencoding{{T1}}\selectfont\fi {char}}}"
    if char <= "ÿ":
        return char
    digit = unicodedata.digit(char, None)
    if digit is not None and "SCRIPT" in unicodedata.name(char):
        return f"${'_' if 'SUB' in unicodedata.name(char) else '^'}{digit}$"
    return f"{_IF_KNOWN}{{{char}}}{{{ord(char):04X}}}"

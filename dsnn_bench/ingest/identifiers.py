"""Recognise a column that names rows, or the subjects that they belong to, and measures nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from dsnn_bench.core.levels import trimmed
from dsnn_bench.ingest.numbers import is_number, is_whole, usual_unit
from dsnn_bench.ingest.readers.raw import RawColumn

FEW = 12
"""A column with at most this many different values may well hold codes or counts."""
_LEAST_IDENTIFIERS = 5
"""With fewer different values, only a name such as `patient_id` makes a column an identifier."""
_ROWS_PER_COUNT = 3
"""The values of a counter each appear in more than this many rows, on average."""
FEW_ROWS_A_SUBJECT = 10
"""With more rows for each value and no other sign, an identifier is likely a category's code."""
_CELLS_EXAMINED = 200
_HASH = re.compile(r"^(?=.*[a-f])(?=.*\d)[\da-f]{8}[\da-f-]*$", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d_]+")
_SERIAL_CODE = re.compile(r"(?=.*0)[a0#/._-]+|a 0")
"""This matches a code's form, in which `a` stands for letters and `0` for digits."""
_LEAST_SHARE_OF_A_FORM = 0.9
_EVEN_DISPERSION = 0.4
"""Chance gives counts whose variance is about their mean. A design gives far less."""

REPEATING = "an identifier that repeats"
RISING = "likely an identifier: whole numbers that rise row by row"

_PERSON = "patient|pat|pt|subject|subj|participant|respondent|speaker|customer|client|user|person"
_SUBJECT = f"{_PERSON}|student|member|employee|donor|individual|animal|household|family"
_RECORD = "hospital|case|record|chart|account|visit|encounter|sample|serial|order|invoice|phone"
_NUMBER = "no|nr|nbr|num|number|#"

# These patterns match a column's name, after `_words` has split it into lower-case words.
_SURELY_OF_A_SUBJECT = re.compile(
    rf"(^| )(({_SUBJECT}) ?(id|uuid)|({_PERSON}) ?({_NUMBER})|usubjid|mrn)$|^id (of )?({_PERSON})$"
)
_OF_A_SUBJECT = re.compile(rf"(^| )({_SUBJECT}) ?(key|code|name|{_NUMBER})$|^[prs]?id$")
_OF_ANYTHING = re.compile(r"(^| )(id|uuid|guid|key|identifier)$|^id |^unnamed")
_OF_A_RECORD = re.compile(rf"(^| )({_RECORD}) ?(id|(code )?({_NUMBER}))$")
_IF_UNIQUE = re.compile(rf"(^| )(index|{_NUMBER})$")
_OF_A_PERSON = re.compile(rf"^((full|first|last|given|sur|{_SUBJECT}) ?)?names?$|^({_SUBJECT})$")
_POSTAL = re.compile(r"(^| )(zip|zipcode|postcode|postal|post code)( |$)")


def why_an_identifier(column: RawColumn, values: dict[str, int]) -> str:
    """Return the reason to take a column for an identifier, or an empty string if there is none.

    `values` gives the number of rows of each cell that is not missing. The column's position in the
    file makes no difference.
    """
    rows = sum(values.values())
    name = _words(column.name)
    if any(is_number(cell) and not is_whole(cell) for cell in values):
        return ""
    if len(values) < rows and names_a_subject(column, values):
        return REPEATING
    if len(values) < _LEAST_IDENTIFIERS:
        return ""
    if column.is_index:
        return "an identifier: the row index"
    if len(values) < rows:
        is_named = _OF_ANYTHING.search(name) or (
            _OF_A_RECORD.search(name) and not _is_a_counter(values)
        )
        are_few_each = rows <= FEW_ROWS_A_SUBJECT * len(values)
        is_coded = are_few_each and are_serial_codes(values) and are_even(list(values.values()))
        return REPEATING if is_coded or (is_named and len(values) > FEW) else ""
    if names_a_subject(column, values) or any(
        pattern.search(name) for pattern in (_OF_ANYTHING, _OF_A_RECORD, _IF_UNIQUE)
    ):
        return "an identifier"
    if rows > FEW and all(trimmed(cell).isdecimal() for cell in values):
        numbers = [int(trimmed(cell)) for cell in values]
        if max(numbers) - min(numbers) == rows - 1:
            return "an identifier: it numbers the rows"
        if numbers == sorted(numbers):
            return RISING
    return ""


def names_a_subject(column: RawColumn, values: dict[str, int]) -> bool:
    """Return whether the column's name says that it identifies subjects, such as patients.

    A doubtful name needs support from the values: a `subject` of words may be a topic, and a
    `family_number` with few values may be a size.
    """
    name = _words(column.name)
    if re.fullmatch(_PERSON, name):
        return len(values) >= _LEAST_IDENTIFIERS and all(
            re.search("[0-9]", cell) for cell in values
        )
    if surely_names_people(column.name):
        return len(values) > 2
    return bool(_OF_A_SUBJECT.search(name)) and len(values) > FEW


def surely_names_people(name: str) -> bool:
    return bool(_SURELY_OF_A_SUBJECT.search(_words(name)))


def names_people(column: RawColumn) -> bool:
    """Return whether the column's name says that it holds people's names."""
    return bool(_OF_A_PERSON.search(_words(column.name)))


def is_postal(column: RawColumn, values: dict[str, int]) -> bool:
    """Return whether the column is named as postal codes are, and holds only digits."""
    return bool(values and _POSTAL.search(_words(column.name))) and all(map(str.isdecimal, values))


def are_serial_codes(values: dict[str, int]) -> bool:
    """Return whether the values are many codes of one form, such as P001, in whatever language."""
    cells = list(islice(values, _CELLS_EXAMINED))
    if len(values) <= FEW or all(map(is_number, cells)) or usual_unit(cells):
        return False
    forms = Counter(re.sub(r"\d+", "0", _LETTERS.sub("a", _HASH.sub("a0", cell))) for cell in cells)
    ((form, count),) = forms.most_common(1)
    return count >= _LEAST_SHARE_OF_A_FORM * len(cells) and bool(_SERIAL_CODE.fullmatch(form))


def are_even(sizes: Sequence[int]) -> bool:
    """Return whether values have more even numbers of rows than chance would give them."""
    return bool(np.var(sizes) < _EVEN_DISPERSION * (np.mean(sizes) - 1))


def _is_a_counter(values: dict[str, int]) -> bool:
    """Return whether the values are small numbers that repeat often.

    An example is a `visit_no` that starts again with each patient.
    """
    small = all(cell.isdecimal() and len(cell) <= 2 for cell in map(trimmed, values))
    return small and sum(values.values()) > _ROWS_PER_COUNT * len(values)


def _words(name: str) -> str:
    """Split a column's name into lower-case words.

    >>> _words("patientID"), _words("subject#"), _words("Visit_No.")
    ('patient id', 'subject #', 'visit no')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()

"""Dates that are read as numbers, as 12.2020 and 31122020 can be."""

import re

from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.dates_and_texts import are_dates
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Numeric

_SERIALS = 25_569, 55_153
"""A spreadsheet stores a date as a count of days. These counts span 1970 to 2050."""
_NAME_OF_A_DATE = re.compile(r"(?<![a-z])(date|day)(?![a-z])", re.IGNORECASE)
"""A count of days looks just like an income, so only the column's name can show it is a date."""
_CELLS_EXAMINED_FIRST = 20


def dates_read_as_numbers(reader: CellReader, dataset: Dataset) -> list[Finding]:
    """Report each numeric feature whose cells look like dates."""
    findings = []
    names = [name for name, feature in dataset.features.items() if isinstance(feature, Numeric)]
    for name, column in zip(names, reader.find_all(names), strict=True):
        # Most columns are ruled out by their first cells, which spares reading the rest.
        if are_dates(list(filter(is_number, column.cells[:_CELLS_EXAMINED_FIRST]))):
            cells = list(filter(is_number, known_counts(column, reader.missing)))
            if are_dates(cells):
                problem = f"cells such as {cells[0]!r} look like dates, but are read as numbers"
                findings.append(Finding(problem, "list it in `features` as `date`", name))
        elif _NAME_OF_A_DATE.search(name) and dataset.frame[name].dropna().between(*_SERIALS).all():
            problem = f"cells such as {column.cells[0]!r} may be a spreadsheet's numbers for dates"
            findings.append(Finding(problem, "if so, format them as dates and save again", name))
    return findings

"""Features that are not what their type says: identifiers, postal codes and dates as numbers."""

import re

from dsnn_bench.ingest.cells import CellReader, known_counts
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.subjects import may_be_codes
from dsnn_bench.ingest.identifiers import is_postal, why_an_identifier
from dsnn_bench.ingest.inference import are_dates
from dsnn_bench.ingest.numbers import is_number
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Numeric

_SERIALS = 25_569, 55_153
"""A spreadsheet stores a date as a count of days. These counts span 1970 to 2050."""
_NAME_OF_A_DATE = re.compile(r"(?<![a-z])(date|day)(?![a-z])", re.IGNORECASE)
"""A count of days looks just like an income, so only the column's name can show it is a date."""
_CELLS_EXAMINED_FIRST = 20


def identifiers_as_features(reader: CellReader, dataset: Dataset) -> list[Finding]:
    """Report the features that are identifiers, and postal codes that are read as numbers.

    The column of `cv.order` is a time and not an identifier, though it may rise row by row.
    """
    findings = []
    time_column = reader.find(dataset.timeline.column) if dataset.timeline else None
    names = may_be_codes(dataset)
    for name, column in zip(names, reader.find_all(names), strict=True):
        feature = dataset.features[name]
        values = known_counts(column, reader.missing, feature.missing)
        if column is not time_column and (reason := why_an_identifier(column, values)):
            problem = f"used as a feature, though it is {reason}"
            findings.append(Finding(problem, "move it to `dataset.ignore`", name))
        elif is_postal(column) and isinstance(feature, Numeric) and all(map(str.isdecimal, values)):
            remedy = "make it nominal, or move it to `dataset.ignore`"
            findings.append(Finding("postal codes are read as quantities", remedy, name))
    return findings


def dates_read_as_numbers(reader: CellReader, dataset: Dataset) -> list[Finding]:
    """Report each numeric feature whose cells look like dates."""
    findings = []
    names = [name for name, feature in dataset.features.items() if isinstance(feature, Numeric)]
    for name, column in zip(names, reader.find_all(names), strict=True):
        # Most columns are ruled out by their first cells, which spares reading the rest.
        if are_dates(list(filter(is_number, column.sample[:_CELLS_EXAMINED_FIRST]))):
            cells = list(filter(is_number, known_counts(column, reader.missing)))
            if are_dates(cells):
                problem = f"cells such as {cells[0]!r} look like dates, but are read as numbers"
                findings.append(Finding(problem, "list it in `features` as `date`", name))
        elif _NAME_OF_A_DATE.search(name) and dataset.frame[name].dropna().between(*_SERIALS).all():
            problem = f"cells such as {column.sample[0]!r} may be a spreadsheet's numbers for dates"
            findings.append(Finding(problem, "if so, format them as dates and save again", name))
    return findings

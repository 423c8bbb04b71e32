"""The table that describes each column, as the first table of a paper does."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.report.data_description import left_out_sentences
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.results.run_results import Results

_MOST_CLASSES = 6
_LINES_ON_A_PAGE = 40
_DIGITS = 4
_LARGEST_WRITTEN_OUT = 1e15
_OF_NUMBERS = {
    "Mean (SD)": ("{} ({})", "mean", "sd"),
    "Median (quartiles)": ("{} ({} to {})", "median", "q1", "q3"),
    "Range": ("{} to {}", "min", "max"),
    "Different texts": ("{}", "distinct"),
    "Median words": ("{}", "median_words"),
}
"""For each line of the table, its layout and the statistics that fill it."""


def data_tables(results: Results) -> list[TextTable]:
    """Return the description of the columns, unless the folder is too old to have one."""
    if (data := results.data) is None:
        return []
    classes = results.task.classes if len(results.task.classes) <= _MOST_CLASSES else ()
    titles = {"all": "All rows"} | {f"class_{name}": f"Class {name}" for name in classes}
    if "test" in data:
        titles["test"] = "Test file"
    rows = data.loc[data["statistic"] == "rows", list(titles)].iloc[0].tolist()
    lines = [Line(["Rows", "", *map(_number, rows)])]
    described = data[~data["statistic"].isin(["rows", "rows_left_out"])]
    for _, own in described.groupby((described["statistic"] == "type").cumsum()):
        name, kind = own.iloc[0][["column", "level"]]
        heading = f"{name} ({kind.replace('_', ' ')})"
        # A row with no target was left out, so the target is unknown only if it was censored.
        unknown = "Censored" if name == results.spec.dataset.target.column else "Missing"
        for index, cells in enumerate(_cells(own, list(titles), rows, unknown)):
            lines.append(Line(["" if index else heading, *cells]))
    notes = ["Percentages are of all the rows in a column of this table, the missing ones too."]
    if results.assessment.effective_rows is not None:
        notes.append("This table describes the rows themselves, with no weights.")
    if len(classes) < len(results.task.classes):
        notes.append("There are too many classes to show. The file data.csv describes each.")
    headers = ["Column", "Statistic or level", *titles.values()]
    notes += left_out_sentences(results)
    return [TextTable(f"{results.name}: the data", headers, 2, lines, notes)]


def _cells(
    own: pd.DataFrame, headers: list[str], rows: list[Any], unknown: str
) -> Iterator[list[str]]:
    """Yield one column's lines, each as its statistic or level and then its figures."""
    keys = zip(own["statistic"], own["level"], strict=True)
    figures = dict(zip(keys, own[headers].to_numpy().tolist(), strict=True))
    for title, (layout, *names) in _OF_NUMBERS.items():
        if (names[0], "") in figures:
            by_header = zip(*(figures[name, ""] for name in names), strict=True)
            yield [title, *(_filled(layout, values) for values in by_header)]
    counted = [(level, counts) for (name, level), counts in figures.items() if name == "count"]
    for title, name in (("Other levels", "other_levels"), (unknown, "missing")):
        if np.nansum(np.array(figures.get((name, ""), []), dtype=float)):
            counted.append((title, figures[name, ""]))
    for title, counts in counted:
        pairs = zip(np.nan_to_num(np.array(counts, dtype=float)), rows, strict=True)
        yield [title, *(f"{count:,.0f} ({count / (total or 1):.1%})" for count, total in pairs)]


def _filled(layout: str, values: tuple[Any, ...]) -> str:
    if pd.isna(values[0]):
        return ""
    return _number(values[0]) if any(map(pd.isna, values)) else layout.format(*map(_number, values))


def _number(value: Any) -> str:
    """Write a number to a few digits, but never round its whole part. A date stays as it is."""
    if isinstance(value, str):
        return value
    if 10 ** (_DIGITS - 1) <= abs(value) < _LARGEST_WRITTEN_OUT:
        return f"{value:.0f}" if abs(value) < 10**_DIGITS else f"{value:,.0f}"
    return f"{value:z.{_DIGITS}g}"


def by_pages(table: TextTable) -> Iterator[TextTable]:
    """Cut the table between columns into parts that each fit a page, as LaTeX breaks no table."""
    starts = [index for index, line in enumerate(table.lines) if line.cells[0]]
    part = replace(table, lines=[])
    for start, end in zip(starts, [*starts[1:], len(table.lines)], strict=True):
        if len(part.lines) + end - start > _LINES_ON_A_PAGE:
            yield part
            part = replace(table, title=f"{table.title}, continued", lines=[], notes=[])
        part.lines.extend(table.lines[start:end])
    yield part

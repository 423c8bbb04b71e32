"""The tables of each metric by the levels of the subgroup columns."""

from collections.abc import Iterator

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.standings import standings_of
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.results.columns import TEST, interval_columns
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.subgroups import LEAST_EVENTS, LEAST_ROWS

TOO_SMALL = "too small"
_FEW_EVENTS = 20


def subgroup_tables(results: Results, *, of_best: bool) -> list[TextTable]:
    """Return the tables of the model of rank 1 under each imputation, or those of the others."""
    if results.subgroups is None:
        return []
    tables = []
    for (imputation, model), rows in results.subgroups.groupby(["imputation", "model"], sort=False):
        standings = standings_of(results)[imputation]
        if (model == standings.best) != of_best:
            continue
        title = f"{standings.heading}: {model} by subgroup"
        tables.append(_table(results, f"{title}, across the folds", rows, prefix=""))
        if results.label(imputation, model).test:
            tables.append(_table(results, f"{title}, on the test file", rows, prefix=TEST))
    return tables


def subgroup_sentences(results: Results) -> list[str]:
    """Describe the analysis of subgroups for the methods paragraph."""
    if results.subgroups is None:
        return []
    names = wording.joined(results.spec.subgroups)
    return [
        f"Each metric was also estimated within the levels of {names}, from each repeat's pooled "
        "out-of-fold predictions, with 95% intervals and no test between levels.",
        f"A level was not judged if it had {_size_limit(results)}.",
    ]


def _size_limit(results: Results) -> str:
    if results.task.positive is None:
        return f"fewer than {LEAST_ROWS} rows"
    return f"fewer than {LEAST_ROWS} rows, or fewer than {LEAST_EVENTS} with or without the event"


def _table(results: Results, title: str, rows: pd.DataFrame, prefix: str) -> TextTable:
    has_events = results.task.positive is not None
    counts = ["rows", "events"] if has_events else ["rows"]
    lines = []
    for row in rows.to_dict("records"):
        figures = [
            wording.with_interval(metric, *map(row.get, interval_columns(metric.name, prefix)))
            for metric in results.metrics
        ]
        if row[f"{prefix}too_small"]:
            figures[0] = TOO_SMALL
        sizes = [f"{row[prefix + count]:,}" for count in counts]
        lines.append(Line([row["column"], row["level"], *sizes, *figures]))
    headers = ["Column", "Level", *map(str.title, counts), *(m.title for m in results.metrics)]
    return TextTable(title, headers, 2, lines, list(_notes(results, rows, prefix)))


def _notes(results: Results, rows: pd.DataFrame, prefix: str) -> Iterator[str]:
    yield (
        "The 95% intervals are in brackets. Among many levels, some will differ by chance alone, "
        "so confirm a surprising one on new data."
    )
    judged = rows[~rows[f"{prefix}too_small"]]
    if len(judged) < len(rows):
        yield f"A level is {TOO_SMALL} to judge if it has {_size_limit(results)}."
    if results.assessment.censored_rows:
        yield (
            "The rows include the censored ones, which do not count towards that size. A level in "
            "which no row was followed to the horizon is not judged."
        )
    if results.task.positive is not None:
        yield f"An event is a row of class {results.assessment.positive}."
        events = judged[f"{prefix}events"]
        has_few = (events < _FEW_EVENTS) | (judged[f"{prefix}rows"] - events < _FEW_EVENTS)
        if has_few.any():
            yield (
                f"Where fewer than {_FEW_EVENTS} rows have the event, or lack it, the intervals "
                "may be too narrow."
            )
    figures = [interval_columns(metric.name, prefix) for metric in results.metrics]
    if judged[[value for value, _, _ in figures]].isna().any(axis=None):
        yield "A figure is blank if the model, or that level's rows, cannot give it."
    yield from wording.no_interval_note(rows, figures)

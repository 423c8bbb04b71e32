"""The tables of a run's scores: the main one, every metric's interval, and the test file's."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.coefficient_tables import unprinted_notes
from dsnn_bench.report.decision_notes import net_benefit_notes, notes_across_folds
from dsnn_bench.report.labels import choice_notes, choice_phrase
from dsnn_bench.report.score_notes import (
    blank_notes,
    failure_of,
    method_notes,
    mixture_notes,
    notes_on_test_file,
)
from dsnn_bench.report.subgroup_tables import subgroup_tables
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.report.wording import number, score, with_interval
from dsnn_bench.results.columns import (
    TEST,
    corrected_columns,
    estimate_column,
    interval_columns,
)
from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.metrics import Metric

Row = dict[str, Any]


def terminal_tables(results: Results) -> list[TextTable]:
    return [*score_tables(results), *subgroup_tables(results, of_best=True)]


def score_tables(results: Results) -> list[TextTable]:
    tables = []
    for imputation, rows in results.by_imputation():
        tables += cross_validation_tables(results, imputation, rows)
        tables += tables_of_test_file(results, imputation, rows)
    return tables


def cross_validation_tables(
    results: Results, imputation: str, rows: pd.DataFrame
) -> list[TextTable]:
    """Return the main table and, if there are several metrics, the table of their intervals."""
    tables = [_main_table(results, imputation, rows)]
    if len(results.metrics) > 1 and rows[f"{results.metrics[1].name}_low"].notna().any():
        tables.append(_interval_table(results, imputation, rows))
    return tables


class Column(NamedTuple):
    """A column of a table that has a line for each row of the summary, and for the baselines."""

    header: str
    cell: Callable[[Row], str]
    baseline_cell: Callable[[Row], str] = lambda scores: ""


PUBLISHED = Column("Published", lambda row: number(row["reported"]))


def estimate_with_interval(header: str, metric: Metric) -> Column:
    return Column(
        header,
        lambda row: with_interval(metric, *map(row.get, corrected_columns(metric.name))),
        lambda scores: score(metric, scores[metric.name]),
    )


def score_on_test_file(header: str, metric: Metric) -> Column:
    value, low, high = interval_columns(metric.name, TEST)
    return Column(
        header,
        lambda row: with_interval(metric, row[value], row[low], row[high]),
        lambda scores: score(metric, scores[value]),
    )


def _baseline_lines(results: Results, columns: list[Column]) -> list[Line]:
    return [
        Line([name, "", *(column.baseline_cell(scores) for column in columns)])
        for name, scores in results.assessment.baselines.items()
    ]


def _main_table(results: Results, imputation: str, rows: pd.DataFrame) -> TextTable:
    primary, *others = results.metrics
    best, pairs = wording.best_model(rows), results.pairs(imputation)
    beaten = wording.beaten_by(best, pairs)

    plain = estimate_with_interval(f"{primary.title}, corrected (95%)", primary)
    estimate = plain._replace(
        cell=lambda row: ("†" if row["model"] in beaten else "") + plain.cell(row)
    )
    further = [_score_column(m.title, m, estimate_column(m.name)) for m in others]
    if rows["reported"].notna().any():
        columns = [*_published_columns(results), estimate, *further]
    else:
        sd = Column("SD", lambda row: score(primary, results.fold_sd(imputation, row["model"])))
        columns = [estimate, sd, *further]
        if wording.is_optimistic(results):
            columns.append(_mean_column(results, primary)._replace(baseline_cell=lambda scores: ""))
    if results.threshold and results.threshold.is_chosen:
        columns.append(Column("Threshold", lambda row: number(row["threshold"], ".4g")))

    lines = []
    for row in rows.to_dict("records"):
        label = wording.marked(row["model"], row["leaky"])
        if row["status"] != "ok":
            blanks = [""] * (len(columns) - 1)
            lines.append(Line([label, failure_of(results, row), "failed", *blanks]))
            continue
        cells = [label, choice_phrase(results, imputation, row["model"], row["parameters"])]
        bold = (0, len(cells) + columns.index(estimate)) if row["rank"] == 1 else ()
        lines.append(Line([*cells, *(column.cell(row) for column in columns)], bold))
    lines += _baseline_lines(results, columns)

    notes = method_notes(results, rows, best if beaten else None) + blank_notes(results, rows)
    notes += notes_across_folds(results, rows)
    notes += choice_notes(results, rows) + unprinted_notes(results, rows)
    notes += wording.no_interval_note(rows, [corrected_columns(primary.name)])
    notes += wording.no_spread_note(wording.pairs_with(best, pairs))
    headers = ["Model", "Best parameters", *(column.header for column in columns)]
    return TextTable(
        wording.heading(results, imputation), headers, 2, lines, notes, results.findings
    )


def _score_column(header: str, metric: Metric, name: str) -> Column:
    return Column(
        header,
        lambda row: score(metric, row[name]),
        lambda scores: score(metric, scores[metric.name]),
    )


def _mean_column(results: Results, metric: Metric) -> Column:
    column = _score_column(metric.title, metric, metric.name)
    if not wording.is_optimistic(results):
        return column
    # An ensemble has no best point, as each fold has weights of its own.
    return column._replace(
        header=f"{metric.title} at best point",
        cell=lambda row: "" if results.is_ensemble(row["model"]) else column.cell(row),
    )


def _published_columns(results: Results) -> list[Column]:
    """Set each published figure beside our mean at the best grid point, which is of its kind."""
    primary, usual = results.metric, results.task.metric(results.task.default_metric)

    def sd(row: Row) -> str:
        return score(primary, results.best_point_sd(row["imputation"], row["model"]))

    columns = [_mean_column(results, primary), Column("SD", sd)]
    if primary != usual:
        columns.append(_mean_column(results, usual))
    return [
        *columns,
        PUBLISHED,
        Column("Difference", lambda row: number(row[usual.name] - row["reported"], "+.2f")),
        Column("Verdict", lambda row: row["verdict"]),
    ]


def _interval_table(results: Results, imputation: str, rows: pd.DataFrame) -> TextTable:
    columns = [estimate_with_interval(metric.title, metric) for metric in results.metrics]
    lines = []
    for row in rows[rows["status"] == "ok"].to_dict("records"):
        label = wording.marked(row["model"], row["leaky"])
        lines.append(Line([label, *(column.cell(row) for column in columns)]))
    title = f"{wording.heading(results, imputation)}: corrected, with 95% intervals"
    note = (
        "These are the figures to quote. The intervals in brackets come from resampling "
        f"{wording.resampled_units(results)}."
    )
    notes = [note, *wording.few_groups_note(results.record.data), *mixture_notes(results, rows)]
    notes += wording.no_interval_note(rows, [corrected_columns(m.name) for m in results.metrics])
    return TextTable(title, ["Model", *(m.title for m in results.metrics)], 1, lines, notes)


def tables_of_test_file(results: Results, imputation: str, rows: pd.DataFrame) -> list[TextTable]:
    """Return each model's scores on the test file, and its differences from the best model."""
    data, target = results.record.test_data, results.assessment.test
    if data is None or target is None:
        return []
    columns = [score_on_test_file(metric.title, metric) for metric in results.metrics]
    lines = []
    for row in rows[(rows["status"] == "ok") & ~rows["leaky"]].to_dict("records"):
        if test := results.label(imputation, row["model"]).test:
            settings = choice_phrase(results, imputation, row["model"], test.parameters)
        else:
            settings = _why_untested(results, row)
        lines.append(Line([row["model"], settings, *(column.cell(row) for column in columns)]))
    lines += _baseline_lines(results, columns)
    note = (
        f"Each model was trained on all {results.record.data.rows:,} rows, and scored once on "
        f"the {data.rows:,} of the test file. The 95% intervals are in brackets. Nothing was "
        "chosen or ranked on that file, so you can quote these figures."
    )
    title = f"{wording.heading(results, imputation)}: the test file"
    headers = ["Model", "Parameters", *(metric.title for metric in results.metrics)]
    notes = [
        note,
        *wording.few_groups_note(data, "test file"),
        *notes_on_test_file(results, target),
        *net_benefit_notes(results, target),
    ]
    notes += wording.no_interval_note(
        rows, [interval_columns(m.name, TEST) for m in results.metrics]
    )
    scores = TextTable(title, headers, 2, lines, notes)
    return [scores, *_test_file_differences(results, imputation, rows)]


def _why_untested(results: Results, row: dict[str, Any]) -> str:
    if not results.is_ensemble(row["model"]):
        return failure_of(results, row) or "not scored: the run chose another grid point"
    for part in results.label(row["imputation"], row["model"]).weights:
        if cause := failure_of(results, row | {"model": part.model}):
            return f"its member {part.model}: {cause}"
    return "not scored: the run chose other grid points for its members"


def _test_file_differences(
    results: Results, imputation: str, rows: pd.DataFrame
) -> list[TextTable]:
    tests = {model: results.label(imputation, model).test for model in rows["model"]}
    compared = {model: test for model, test in tests.items() if test and test.differences}
    if not compared:
        return []
    best = next(iter(compared.values())).against
    given = {name for test in compared.values() for name in test.differences}
    metrics = [metric for metric in results.metrics if metric.name in given]
    lines = [
        Line([model, *(_difference(m, test.differences.get(m.name)) for m in metrics)])
        for model, test in compared.items()
    ]
    notes = [
        f"Each figure is the model's score minus that of {best}, which cross-validation ranked "
        "first. The 95% intervals are paired: both models are scored on the same resampled rows.",
        "If an interval includes 0, the test file does not tell the two apart. The intervals are "
        "not adjusted for the number of comparisons.",
    ]
    if losses := [metric.noun for metric in metrics if not metric.higher_is_better]:
        notes.append(f"In {wording.joined(losses)}, a difference above 0 favours {best}.")
    title = f"{wording.heading(results, imputation)}: differences from {best} on the test file"
    return [TextTable(title, ["Model", *(metric.title for metric in metrics)], 1, lines, notes)]


def _difference(metric: Metric, stored: list[float | None] | None) -> str:
    if stored is None:
        return ""
    value, low, high = (math.nan if number is None else number for number in stored)
    shown = [score(metric, number, "+") for number in (value, low, high)]
    return "{} ({} to {})".format(*shown) if low < high else shown[0]

"""The tables of a run's scores: the main one, every metric's interval, and the test file's."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from dsnn_bench.report import score_notes, wording
from dsnn_bench.report.coefficient_tables import unprinted_notes
from dsnn_bench.report.labels import choice_notes, choice_phrase
from dsnn_bench.report.standings import Row, Standings, standings_of
from dsnn_bench.report.subgroup_tables import subgroup_tables
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.report.wording import number, score, with_interval
from dsnn_bench.results.columns import TEST, corrected_columns, estimate_column, interval_columns
from dsnn_bench.results.records import Scores
from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.metrics import Metric


class Column(NamedTuple):
    """A column of a table that has a line for each row of the summary, and for the baselines."""

    header: str
    cell: Callable[[Row], str]
    baseline_cell: Callable[[Row], str] = lambda scores: ""


PUBLISHED = Column("Published", lambda row: number(row["reported"]))


def score_column(header: str, metric: Metric, names: list[str], prefix: str = "") -> Column:
    """Show the summary's columns `names`, which are a score and perhaps its interval's ends.

    A `prefix` of `TEST` gives the baselines' scores on the test file, and not across the folds.
    """
    return Column(
        header,
        lambda row: with_interval(metric, *(row[name] for name in names)),
        lambda scores: score(metric, scores[prefix + metric.name]),
    )


def terminal_tables(results: Results) -> list[TextTable]:
    return [*score_tables(results), *subgroup_tables(results, of_best=True)]


def score_tables(results: Results) -> list[TextTable]:
    tables: list[TextTable] = []
    for standings in standings_of(results).values():
        tables += cross_validation_tables(results, standings)
        tables += tables_of_test_file(results, standings)
    return tables


def cross_validation_tables(results: Results, standings: Standings) -> Iterator[TextTable]:
    """Yield the main table and, if there are several metrics, the table of their intervals."""
    yield _main_table(results, standings)
    if len(results.metrics) > 1 and standings.rows[f"{results.metrics[1].name}_low"].notna().any():
        yield _interval_table(results, standings)


def _baseline_lines(results: Results, columns: list[Column]) -> list[Line]:
    return [
        Line([name, "", *(column.baseline_cell(scores) for column in columns)])
        for name, scores in results.assessment.baselines.items()
    ]


def _main_table(results: Results, standings: Standings) -> TextTable:
    primary, *others = results.metrics
    imputation, rows = standings.imputation, standings.rows
    corrected = corrected_columns(primary.name)
    plain = score_column(f"{primary.title}, corrected (95%)", primary, corrected)
    estimate = plain._replace(
        cell=lambda row: ("†" if row["model"] in standings.beaten else "") + plain.cell(row)
    )
    further = [score_column(m.title, m, [estimate_column(m.name)]) for m in others]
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
        model, label = row["model"], wording.marked(row["model"], row["leaky"])
        if row["status"] != "ok":
            blanks = [""] * (len(columns) - 1)
            lines.append(Line([label, _failure(results, imputation, model), "failed", *blanks]))
            continue
        cells = [label, choice_phrase(results, imputation, model, row["parameters"])]
        bold = (0, len(cells) + columns.index(estimate)) if row["rank"] == 1 else ()
        lines.append(Line([*cells, *(column.cell(row) for column in columns)], bold))
    lines += _baseline_lines(results, columns)

    notes = [
        *score_notes.method_notes(results, standings),
        *score_notes.incomplete_fold_notes(results),
        *score_notes.blank_notes(results, standings.finished),
        *wording.leak_note(rows),
        *score_notes.decision_notes(results, rows),
        *choice_notes(results, standings.finished),
        *unprinted_notes(results, standings.finished),
        *wording.no_interval_note(rows, [corrected]),
    ]
    headers = ["Model", "Best parameters", *(column.header for column in columns)]
    return TextTable(standings.heading, headers, 2, lines, notes, results.findings)


def _mean_column(results: Results, metric: Metric) -> Column:
    column = score_column(metric.title, metric, [metric.name])
    if not wording.is_optimistic(results):
        return column
    # An ensemble has no best point, as each fold has weights of its own.
    return column._replace(
        header=f"{metric.title} at best point",
        cell=lambda row: "" if results.is_ensemble(row["model"]) else column.cell(row),
    )


def _published_columns(results: Results) -> Iterator[Column]:
    """Set each published figure beside our mean at the best grid point, which is of its kind."""
    primary, usual = results.metric, results.task.metric(results.task.default_metric)

    def sd(row: Row) -> str:
        return score(primary, results.best_point_sd(row["imputation"], row["model"]))

    yield _mean_column(results, primary)
    yield Column("SD", sd)
    if primary != usual:
        yield _mean_column(results, usual)
    yield PUBLISHED
    yield Column("Difference", lambda row: number(row[usual.name] - row["reported"], "+.2f"))
    yield Column("Verdict", lambda row: row["verdict"])


def _interval_table(results: Results, standings: Standings) -> TextTable:
    metrics, lines = results.metrics, []
    columns = [score_column(m.title, m, corrected_columns(m.name)) for m in metrics]
    for row in standings.finished.to_dict("records"):
        label = wording.marked(row["model"], row["leaky"])
        lines.append(Line([label, *(column.cell(row) for column in columns)]))
    notes = [
        "These are the figures to quote for each model by itself. The intervals in brackets come "
        f"from the variation between {wording.independent_units(results)}.",
        *wording.few_groups_note(results.record.data),
        *score_notes.mixture_notes(results, standings.rows),
        *wording.no_interval_note(standings.rows, [corrected_columns(m.name) for m in metrics]),
    ]
    title = f"{standings.heading}: corrected, with 95% intervals"
    return TextTable(title, ["Model", *(m.title for m in metrics)], 1, lines, notes)


def tables_of_test_file(results: Results, standings: Standings) -> Iterator[TextTable]:
    """Yield each model's scores on the test file, and its differences from the best model."""
    data, target = results.record.test_data, results.assessment.test
    if data is None or target is None:
        return
    imputation, rows, metrics = standings.imputation, standings.rows, results.metrics
    columns = [score_column(m.title, m, interval_columns(m.name, TEST), TEST) for m in metrics]
    lines = []
    for row in rows[(rows["status"] == "ok") & ~rows["leaky"]].to_dict("records"):
        if test := results.label(imputation, row["model"]).test:
            settings = choice_phrase(results, imputation, row["model"], test.parameters)
        else:
            settings = _why_untested(results, imputation, row["model"])
        lines.append(Line([row["model"], settings, *(column.cell(row) for column in columns)]))
    lines += _baseline_lines(results, columns)
    notes = [
        f"Each model was trained on all {results.record.data.rows:,} rows, and scored once on "
        f"the {data.rows:,} of the test file. The 95% intervals are in brackets. Nothing was "
        "chosen or ranked on that file, so you can quote these figures.",
        *wording.few_groups_note(data, "test file"),
        *score_notes.notes_on_test_file(results, target),
        *score_notes.net_benefit_notes(results, target),
        *wording.no_interval_note(rows, [interval_columns(m.name, TEST) for m in metrics]),
    ]
    headers = ["Model", "Parameters", *(metric.title for metric in metrics)]
    yield TextTable(f"{standings.heading}: the test file", headers, 2, lines, notes)
    yield from _test_file_differences(results, standings)


def _failure(results: Results, imputation: str, model: str) -> str:
    """Say why a label has no score. The text is empty if nothing failed."""
    if cause := results.label(imputation, model).failure:
        return cause
    failures = results.record.failures
    causes = [fit.cause for fit in failures if (fit.imputation, fit.model) == (imputation, model)]
    return f"{len(causes)} failed: {causes[0]}" if causes else ""


def _why_untested(results: Results, imputation: str, model: str) -> str:
    if not results.is_ensemble(model):
        cause = _failure(results, imputation, model)
        return cause or "not scored: the run chose another grid point"
    for part in results.label(imputation, model).weights:
        if cause := _failure(results, imputation, part.model):
            return f"its member {part.model}: {cause}"
    return "not scored: the run chose other grid points for its members"


def _test_file_differences(results: Results, standings: Standings) -> Iterator[TextTable]:
    models = standings.rows["model"]
    tests = {model: results.label(standings.imputation, model).test for model in models}
    compared = {model: test for model, test in tests.items() if test and test.differences}
    if not compared:
        return
    best = next(iter(compared.values())).against
    given = {name for test in compared.values() for name in test.differences}
    metrics = [metric for metric in results.metrics if metric.name in given]
    lines = [
        Line([model, *(_difference(m, test.differences.get(m.name)) for m in metrics)])
        for model, test in compared.items()
    ]
    notes = [
        f"Each figure is the model's score minus that of {best}, which cross-validation ranked "
        "first. The 95% intervals are paired: both models are scored on the same rows.",
        "If an interval includes 0, the test file does not tell the two apart. The intervals are "
        "not adjusted for the number of comparisons.",
    ]
    if losses := [metric.noun for metric in metrics if not metric.higher_is_better]:
        notes.append(f"In {wording.joined(losses)}, a difference above 0 favours {best}.")
    title = f"{standings.heading}: differences from {best} on the test file"
    yield TextTable(title, ["Model", *(metric.title for metric in metrics)], 1, lines, notes)


def _difference(metric: Metric, stored: Scores | None) -> str:
    return "" if stored is None else wording.difference(metric, *np.array(stored, dtype=float))

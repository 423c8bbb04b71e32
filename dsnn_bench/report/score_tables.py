"""The tables that a run prints: chapter 5's, every metric's interval, and the test file's."""

import textwrap
from typing import Any

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.report.task_parts.catalogue import parts_of
from dsnn_bench.report.wording import number, score, with_interval
from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.scoring.stored.columns import corrected_columns, held_out_columns
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import METRICS, Metric, sd_of_known

Row = dict[str, Any]
_FAR = 5
"""Points."""


def score_tables(results: Results) -> list[TextTable]:
    tables = []
    for imputation, rows in results.by_imputation():
        tables.append(_main_table(results, imputation, rows))
        if len(results.metrics) > 1 and rows[f"{results.metrics[1].name}_low"].notna().any():
            tables.append(_interval_table(results, imputation, rows))
        if "test" in results.details:
            tables.append(_test_table(results, imputation, rows))
    return tables


def _main_table(results: Results, imputation: str, rows: pd.DataFrame) -> TextTable:
    primary, *others = results.metrics
    best, pairs = wording.best_model(rows), results.pairs(imputation)
    beaten = wording.beaten_by(best, pairs)
    published, usual = rows["reported"].notna().any(), METRICS[results.task.default_metric]
    headers = ["Model", "Best parameters", primary.title, "SD"]
    if published:
        headers += ["Published" + f" {usual.noun}" * (primary != usual), "Difference", "Verdict"]
        others += [usual] * (usual not in results.metrics)
    headers += ["Corrected (95%)", *(metric.title for metric in others)]

    lines = []
    for row in rows.to_dict("records"):
        label = wording.marked(row["model"], row["leaky"])
        if row["status"] != "ok":
            blanks = [""] * (len(headers) - 3)
            lines.append(Line([label, _failure_of(results, row), "failed", *blanks]))
            continue
        sd = sd_of_known(results.fold_scores(imputation, row["model"]))
        cells = [
            label,
            _parameters(row["parameters"], results.varied(row["model"])),
            "†" * (row["model"] in beaten) + score(primary, row[primary.name]),
            score(primary, sd) * results.has_fold_scores,
        ]
        if published:
            difference = number(row[usual.name] - row["reported"], "+.2f")
            cells += [number(row["reported"]), difference, row["verdict"]]
        cells.append(with_interval(primary, *map(row.get, corrected_columns(primary.name))))
        cells += [score(metric, row[metric.name]) for metric in others]
        lines.append(Line(cells, (0, 2) if row["rank"] == 1 else ()))
    for name, scores in results.details["baselines"].items():
        first, *rest = (score(metric, scores[metric.name]) for metric in (primary, *others))
        lines.append(Line([name, "", first, *[""] * (len(headers) - 3 - len(rest)), *rest]))
    notes = _method_notes(results, best if beaten else None) + _blank_notes(results, rows)
    notes += wording.no_interval_note(rows, [corrected_columns(primary.name)])
    notes += wording.no_spread_note(wording.pairs_with(best, pairs))
    title = wording.heading(results, imputation)
    return TextTable(title, headers, 2, lines, notes, results.findings)


def _interval_table(results: Results, imputation: str, rows: pd.DataFrame) -> TextTable:
    lines = [
        Line(
            [
                wording.marked(row["model"], row["leaky"]),
                *_intervals(results, row, corrected_columns),
            ]
        )
        for row in rows[rows["status"] == "ok"].to_dict("records")
    ]
    title = f"{wording.heading(results, imputation)}: corrected, with 95% intervals"
    note = f"These are the figures to quote. The bootstrap draws {wording.units_drawn(results)}."
    notes = [note, *wording.few_groups_note(results.run["data"]), *_mixture_notes(results, rows)]
    notes += wording.no_interval_note(rows, [corrected_columns(m.name) for m in results.metrics])
    return TextTable(title, ["Model", *(m.title for m in results.metrics)], 1, lines, notes)


def _mixture_notes(results: Results, rows: pd.DataFrame) -> list[str]:
    """Points that the primary metric can hardly tell apart may differ much in another."""
    notes = []
    for row in (row for row in rows.to_dict("records") if results.varied(row["model"])):
        if far := [
            metric.noun
            for metric in results.metrics[1:]
            if metric.unit == "%" and abs(row[f"{metric.name}_corrected"] - row[metric.name]) > _FAR
        ]:
            notes.append(
                f"{row['model']}: the draws choose grid points that differ in "
                f"{wording.joined(far)}, and its figures mix them. Run one point alone to see it."
            )
    return notes


def _test_table(results: Results, imputation: str, rows: pd.DataFrame) -> TextTable:
    lines = []
    for row in rows[(rows["status"] == "ok") & ~rows["leaky"]].to_dict("records"):
        if test := results.detail(imputation, row["model"]).get("test"):
            said = _parameters(test["parameters"], results.varied(row["model"]))
        else:
            said = _failure_of(results, row) or "not scored: the run chose another grid point"
        lines.append(Line([row["model"], said, *_intervals(results, row, held_out_columns)]))
    for name, scores in results.details["baselines"].items():
        lines.append(
            Line([name, "", *(score(m, scores[f"test_{m.name}"]) for m in results.metrics)])
        )
    note = (
        f"Trained on all {results.run['data']['rows']:,} rows, and scored once on the "
        f"{results.run['test_data']['rows']:,} of the test file, with 95% intervals. Nothing was "
        "chosen or ranked on it."
    )
    title = f"{wording.heading(results, imputation)}: the test file"
    headers = ["Model", "Parameters", *(metric.title for metric in results.metrics)]
    notes = [
        note,
        *wording.few_groups_note(results.run["test_data"]),
        *parts_of(results.task).notes_on_test_file(results),
    ]
    notes += wording.no_interval_note(rows, [held_out_columns(m.name) for m in results.metrics])
    return TextTable(title, headers, 2, lines, notes)


def _intervals(results: Results, row: Row, columns: Any) -> list[str]:
    return [with_interval(m, *map(row.get, columns(m.name))) for m in results.metrics]


def _parameters(parameters: str, axes: list[str]) -> str:
    """Settings that were fixed are a reminder, not a finding, so a long list is cut short."""
    described = wording.describe_point(parameters, axes)
    return described if axes else textwrap.shorten(described, 42, placeholder=" ...")


def _failure_of(results: Results, row: Row) -> str:
    causes = [
        failure["cause"]
        for failure in results.run["failures"]
        if (failure["imputation"], failure["model"]) == (row["imputation"], row["model"])
    ]
    return f"{len(causes)} failed: {causes[0]}" if causes else ""


def _method_notes(results: Results, winner: str | None) -> list[str]:
    cv, optimistic = results.run["spec"]["cv"], wording.is_optimistic(results)
    method = f"Mean of {wording.folds_phrase(cv)}{_units(results.metrics)}"
    if optimistic:
        method += ", at each model's best grid point; Corrected removes the bias of that choice"
    elif wording.has_grid(results):
        method += ", with grid points chosen by nested cross-validation (the commonest is shown)"
    notes = [
        f"{method}.",
        *parts_of(results.task).metric_notes(results),
        *wording.few_groups_note(results.run["data"]),
    ]
    if not results.metric.higher_is_better:
        notes.append(f"Lower {results.metric.noun} is better.")
    if winner:
        caveat = " The test is optimistic, as grid points were chosen on the same folds."
        notes.append(
            f"† Worse than {winner} (corrected resampled t-test, Holm's p below {LEVEL})."
            + caveat * optimistic
        )
    return notes


def _units(metrics: list[Metric]) -> str:
    plain = [metric.noun for metric in metrics if metric.unit != "%"]
    if len(plain) == len(metrics):
        return ""
    return ", in percent" + (f" except {wording.joined(plain)}" if plain else "")


def _blank_notes(results: Results, rows: pd.DataFrame) -> list[str]:
    """Why a figure is absent, or is not what it usually is."""
    notes = parts_of(results.task).incomplete_fold_notes(results)
    finished = rows[rows["status"] == "ok"]
    failed_fits = results.folds[results.task.default_metric].isna().sum()
    for metric in results.metrics:
        lacking = finished.loc[finished[metric.name].isna(), "model"].tolist()
        if metric.of_answers and results.folds[metric.name].isna().sum() > failed_fits:
            notes.append(f"A fold in which a model never gives that answer has no {metric.noun}.")
        if lacking and results.details["baseline"][metric.name] is None:
            notes.append(f"No fold can give {metric.noun}; use fewer folds.")
        elif lacking:
            unranked = ", and so no rank" * (metric == results.metric)
            notes.append(
                f"{wording.joined(lacking)}: no {metric.needs}, so no {metric.noun}{unranked}."
            )
    return notes + [wording.LEAK_NOTE] * bool(rows["leaky"].any())

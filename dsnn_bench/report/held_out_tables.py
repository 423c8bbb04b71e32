"""The tables of the test file: each model's scores, and its differences from the best model."""

import math
from typing import Any

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.choices import choice_phrase
from dsnn_bench.report.decision_notes import net_benefit_notes
from dsnn_bench.report.score_notes import failure_of
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.report.task_parts.catalogue import parts_of
from dsnn_bench.scoring.stored.columns import held_out_columns
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import Metric


def held_out_tables(results: Results, imputation: str, rows: pd.DataFrame) -> list[TextTable]:
    if "test" not in results.details:
        return []
    return [_scores(results, imputation, rows), *_differences(results, imputation, rows)]


def _scores(results: Results, imputation: str, rows: pd.DataFrame) -> TextTable:
    lines = []
    for row in rows[(rows["status"] == "ok") & ~rows["leaky"]].to_dict("records"):
        if test := results.detail(imputation, row["model"]).get("test"):
            settings = choice_phrase(results, imputation, row["model"], test["parameters"])
        else:
            settings = _why_untested(results, row)
        figures = [
            wording.with_interval(metric, *map(row.get, held_out_columns(metric.name)))
            for metric in results.metrics
        ]
        lines.append(Line([row["model"], settings, *figures]))
    for name, scores in results.details["baselines"].items():
        figures = [wording.score(m, scores[f"test_{m.name}"]) for m in results.metrics]
        lines.append(Line([name, "", *figures]))
    note = (
        f"Each model was trained on all {results.run['data']['rows']:,} rows, and scored once on "
        f"the {results.run['test_data']['rows']:,} of the test file. The 95% intervals are in "
        "brackets. Nothing was chosen or ranked on that file, so you can quote these figures."
    )
    title = f"{wording.heading(results, imputation)}: the test file"
    headers = ["Model", "Parameters", *(metric.title for metric in results.metrics)]
    notes = [
        note,
        *wording.few_groups_note(results.run["test_data"], "test file"),
        *parts_of(results.task).notes_on_test_file(results),
        *net_benefit_notes(results, results.details["test"]),
    ]
    notes += wording.no_interval_note(rows, [held_out_columns(m.name) for m in results.metrics])
    return TextTable(title, headers, 2, lines, notes)


def _why_untested(results: Results, row: dict[str, Any]) -> str:
    if not results.is_ensemble(row["model"]):
        return failure_of(results, row) or "not scored: the run chose another grid point"
    for part in results.detail(row["imputation"], row["model"])["weights"]:
        if cause := failure_of(results, row | {"model": part["model"]}):
            return f"its member {part['model']}: {cause}"
    return "not scored: the run chose other grid points for its members"


def _differences(results: Results, imputation: str, rows: pd.DataFrame) -> list[TextTable]:
    tests = {model: results.detail(imputation, model).get("test", {}) for model in rows["model"]}
    compared = {model: test for model, test in tests.items() if "differences" in test}
    if not compared:
        return []
    best = next(iter(compared.values()))["against"]
    given = {name for test in compared.values() for name in test["differences"]}
    metrics = [metric for metric in results.metrics if metric.name in given]
    lines = [
        Line([model, *(_difference(m, test["differences"].get(m.name)) for m in metrics)])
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
    shown = [wording.score(metric, number, "+") for number in (value, low, high)]
    return "{} ({} to {})".format(*shown) if low < high else shown[0]

"""The tables of one run."""

import textwrap
from collections import Counter
from typing import Any

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.report.wording import number
from dsnn_bench.scoring.metrics import METRICS
from dsnn_bench.scoring.results import Results
from dsnn_bench.scoring.significance import LEVEL

_ACCURACY_COLUMN = 2


def accuracy_tables(results: Results) -> list[TextTable]:
    """Chapter 5's table, one for each imputation."""
    return [_accuracy_table(results, *group) for group in results.by_imputation()]


def _accuracy_table(results: Results, imputation: str, rows: pd.DataFrame) -> TextTable:
    best = wording.best_model(rows)
    beaten = wording.beaten_by(best, results.pairs(imputation))
    published = bool(rows["reported"].notna().any())
    top = rows.loc[rows["model"] == best, "accuracy"].max()
    headers = ["Model", "Best parameters", "Accuracy", "SD"]
    headers += ["Published", "Difference", "Verdict"] * published
    headers += ["Corrected (95%)", *(METRICS[name].title for name in results.other_metrics)]

    lines = []
    for row in rows.to_dict("records"):
        label = wording.marked(row["model"], row["leaky"])
        if row["status"] != "ok":
            lines.append(
                Line([label, _failure_of(results, row), "failed", *[""] * (len(headers) - 3)])
            )
            continue
        axes = results.varied(row["model"])
        accuracy = "†" * (row["model"] in beaten) + number(row["accuracy"])
        cells = [
            label,
            _best_parameters(row["parameters"], axes),
            accuracy,
            number(row["std"]),
        ]
        if published:
            difference = number(row["accuracy"] - row["reported"], "+.2f")
            cells += [number(row["reported"]), difference, row["verdict"]]
        interval = f"{row['corrected_low']:.1f}–{row['corrected_high']:.1f}"
        cells += [f"{row['corrected']:.2f} ({interval})", *_other_metrics(results, row)]
        is_best = row["accuracy"] == top and not row["leaky"]
        lines.append(Line(cells, (0, _ACCURACY_COLUMN) if is_best else ()))

    baseline = results.details["baseline"]
    blanks = [""] * (2 + 3 * published)
    cells = ["Majority class", "", number(baseline["accuracy"]), *blanks]
    lines.append(Line(cells + _other_metrics(results, baseline)))
    notes = _notes(results, rows, best if beaten else None)
    return TextTable(wording.heading(results, imputation), headers, 2, lines, notes)


def _best_parameters(parameters: str, axes: list[str]) -> str:
    """Settings that were fixed are a reminder, not a finding, so a long list is cut short."""
    described = wording.describe_point(parameters, axes)
    return described if axes else textwrap.shorten(described, 42, placeholder=" ...")


def _other_metrics(results: Results, row: dict[str, Any]) -> list[str]:
    return [
        number(row[name], ".3f" if name == "log_loss" else ".2f") for name in results.other_metrics
    ]


def _failure_of(results: Results, row: dict[str, Any]) -> str:
    causes = [
        failure["cause"]
        for failure in results.run["failures"]
        if (failure["imputation"], failure["model"]) == (row["imputation"], row["model"])
    ]
    return f"{len(causes)} failed: {causes[0]}" if causes else ""


def _notes(results: Results, rows: pd.DataFrame, winner: str | None) -> list[str]:
    cv = results.run["spec"]["cv"]
    has_grid = any(entry["axes"] for entry in results.details["models"])
    optimistic = has_grid and cv["selection"] != "nested"
    method = f"Mean of {cv['repeats']} × {cv['folds']} folds, in percent"
    if optimistic:
        method += ", at each model's best grid point; Corrected removes the bias of that choice"
    elif has_grid:
        method += ", with grid points chosen by nested cross-validation (the commonest is shown)"
    notes = [f"{method}."]
    if winner:
        caveat = " The test is optimistic, as grid points were chosen on the same folds."
        notes.append(
            f"† Worse than {winner} (corrected resampled t-test, Holm's p below {LEVEL})."
            + caveat * optimistic
        )
    if results.details["pooled"] and results.other_metrics:
        notes.append(
            "Some folds lack a class, so metrics other than accuracy pool each repeat's folds."
        )
    return notes + _leak_note(rows)


def _leak_note(rows: pd.DataFrame) -> list[str]:
    return [wording.LEAK_NOTE] if rows["leaky"].any() else []


def pair_tables(results: Results) -> list[TextTable]:
    tables = []
    for imputation, _ in results.by_imputation():
        lines = []
        for first, second, difference, t, p, adjusted in results.pairs(imputation).values:
            figures = [
                f"{difference:+.2f}",
                f"{t:.2f}",
                wording.p_value(p),
                wording.p_value(adjusted),
            ]
            lines.append(Line([first, second, *figures], (5,) if adjusted < LEVEL else ()))
        if lines:
            headers = ["Model", "Against", "Difference", "t", "p", "p (Holm)"]
            tables.append(TextTable(wording.heading(results, imputation), headers, 2, lines))
    return tables


def confusion_tables(results: Results) -> list[TextTable]:
    classes, tables = list(results.details["classes"]), []
    for row in results.summary[results.summary["status"] == "ok"].itertuples():
        counts = results.detail(row.imputation, row.model)["confusion"]
        lines = [
            Line([name, *map(str, counts[index])], (index + 1,))
            for index, name in enumerate(classes)
        ]
        title = (
            f"{wording.marked(row.model, row.leaky)}, {wording.imputation_phrase(row.imputation)}"
        )
        tables.append(TextTable(title, ["True \\ predicted", *classes], 1, lines))
    return tables


def time_table(results: Results) -> TextTable:
    leaky = results.summary.set_index(["imputation", "model"])["leaky"]
    lines = []
    for entry in results.run["timings"]["models"]:
        label = wording.marked(entry["model"], leaky[entry["imputation"], entry["model"]])
        figures = [
            str(entry["fits"]),
            f"{entry['seconds'] / entry['fits']:.3f}",
            f"{entry['seconds']:.1f}",
        ]
        lines.append(Line([label, entry["imputation"], *figures]))
    note = "Training and prediction on one thread. Work that fits shared counts in full for each."
    headers = ["Model", "Imputation", "Fits", "Seconds a fit", "Seconds in all"]
    return TextTable("Time", headers, 2, lines, [note])


def failure_table(results: Results) -> TextTable:
    causes = Counter((f["model"], f["imputation"], f["cause"]) for f in results.run["failures"])
    lines = [Line([*key, str(count)]) for key, count in causes.items()]
    return TextTable("Failures", ["Model", "Imputation", "Cause", "Fits"], 3, lines)

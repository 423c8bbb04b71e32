"""A linear model, printed as its coefficients."""

import math
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from dsnn_bench.kinds.catalogue import LINEAR
from dsnn_bench.report import wording
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.results.records import EquationRecord
from dsnn_bench.results.run_results import COEFFICIENTS, Results

_MOST_TERMS = 60
_DIGITS = 4
_NEARLY_ONE = 0.001


def coefficient_tables(results: Results) -> list[TextTable]:
    if results.coefficients is None:
        return []
    by_label = results.coefficients.groupby(["imputation", "model"], sort=False)
    return [_table(results, imputation, model, rows) for (imputation, model), rows in by_label]


def unprinted_notes(results: Results, finished: pd.DataFrame) -> Iterator[str]:
    """Explain why a linear model has no coefficients after `report` has rescored the run.

    Another metric may choose a grid point that the run did not train on all rows.
    """
    for row in finished[~finished["leaky"]].itertuples():
        entry = results.label(row.imputation, row.model)
        if results.record.was_rescored and entry.kind == LINEAR.name and not entry.equation:
            yield (
                f"{entry.model} has no coefficients at this grid point. To get them, make the same "
                "change in the spec, and run it."
            )


def coefficient_sentences(results: Results) -> Iterator[str]:
    """Say where the coefficients came from, for the methods paragraph."""
    labels_by_ending = defaultdict(list)
    for entry in results.assessment.models:
        if entry.equation:
            ending = "" if entry.equation.no_intervals else ", with Wald intervals"
            labels_by_ending[ending].append(entry.model)
    for ending, labels in labels_by_ending.items():
        names = wording.joined(dict.fromkeys(labels))
        yield f"The coefficients of {names} are those of a fit to all rows{ending}."


def _table(results: Results, imputation: str, model: str, rows: pd.DataFrame) -> TextTable:
    equation = results.label(imputation, model).equation
    assert equation
    names = ["class", "term"] if len(results.task.classes) > 2 else ["term"]
    figures = ["Coefficient", "Odds ratio"] if equation.is_logistic else ["Coefficient"]
    lines = []
    for row in rows[:_MOST_TERMS].to_dict("records"):
        # The large terms of a spline nearly cancel each other, so they need more digits.
        digits = 9 if row["term"].startswith("max(") else _DIGITS
        coefficient = _with_interval(row["coefficient"], row["low"], row["high"], digits, _DIGITS)
        cells = ["reference" if row["reference"] else coefficient]
        if equation.is_logistic:
            ratio, low, high = row["odds_ratio"], row["odds_ratio_low"], row["odds_ratio_high"]
            # Rounded to 1, the ratio for one unit of an income would seem to mean no effect.
            digits = 8 if abs(ratio - 1) < _NEARLY_ONE else _DIGITS
            cells.append(_with_interval(ratio, low, high, digits, digits))
        lines.append(Line([*(row[name] for name in names), *cells]))
    suffix = "" if equation.no_intervals else " (95%)"
    headers = [*map(str.title, names), *(header + suffix for header in figures)]
    title = f"{wording.heading(results, imputation)}: the coefficients of {model}"
    notes = list(_notes(results, imputation, model, rows, equation))
    return TextTable(title, headers, len(names), lines, notes)


def _with_interval(value: float, low: float, high: float, digits: int, interval_digits: int) -> str:
    """Write a value and its interval, each to a number of significant digits."""
    shown = wording.number(value, f".{digits}g")
    if math.isnan(low):
        return shown
    return f"{shown} ({low:.{interval_digits}g} to {high:.{interval_digits}g})"


def _notes(
    results: Results, imputation: str, model: str, rows: pd.DataFrame, equation: EquationRecord
) -> Iterator[str]:
    axes = results.varied(model)
    point = f", at {wording.describe_point(equation.parameters, axes)}" if axes else ""
    yield (
        f"The model was trained on all {results.record.data.rows:,} rows{point}. Multiply each "
        f"term by its coefficient, and the sum is {_meaning_of_sum(results, equation)}."
    )
    yield (
        "A number is in its column's own unit. A level counts as 1 in a row that has it, and a "
        f"reference level adds nothing. To work out a prediction, use {COEFFICIENTS}, as the "
        "figures here are rounded."
    )
    if len(rows) > _MOST_TERMS:
        yield f"These are the first {_MOST_TERMS} of its {len(rows):,} terms."
    is_estimated = ~rows["reference"]
    is_intercept = rows["term"] == rows["term"].iloc[0]
    if equation.is_logistic and rows.loc[~is_intercept, "odds_ratio"].isna().any():
        yield (
            "The terms of a spline, or a cosine and its sine, change together, so they have no "
            "odds ratios of their own."
        )
    features = results.spec.dataset.features.values()
    if any(feature["type"] in ("date", "text") for feature in features):
        yield "Any terms of a date or a text cannot be worked out by hand. Use “predict” for those."
    if reason := equation.no_intervals:
        yield f"There are no intervals: {reason}."
    elif rows.loc[is_estimated, "low"].isna().any():
        yield (
            "The rows do not determine a term that has no interval, so do not interpret it. Its "
            "column repeats others, or it separates the classes perfectly."
        )
    if imputation in ("mean", "closest") and not reason and results.record.data.missing_cells:
        yield "The intervals take filled cells as if they were measured, so they may be too narrow."


def _meaning_of_sum(results: Results, equation: EquationRecord) -> str:
    classes = results.task.classes
    if not classes:
        return f"the predicted {results.spec.dataset.target.column}"
    noun = "log odds" if equation.is_logistic else "margin"
    if len(classes) > 2:
        return f"the {noun} of that class against class {classes[0]}"
    return f"the {noun} of class {results.assessment.positive}"

"""The words for settings, numbers and findings, shared by every table and figure."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from dsnn_bench.kinds.nested_settings import is_pipeline, is_range, nested_settings, setting_name
from dsnn_bench.results.records import DataRecord, StoredDesign
from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.metrics import Metric

LEAKY = "LEAKY"
BEST, WORSE, AS_GOOD = "best", "worse", "may be as good"
STANDINGS_NOTE = (
    "“Worse” means significantly worse than the best model. “May be as good” means that these "
    "data cannot tell the two apart."
)
EARLIER_TEST = (
    "The test is the corrected resampled t-test (Nadeau and Bengio, 2003), with Holm's adjustment "
    "over all pairs."
)
_ENOUGH_GROUPS = 10
_PLAIN_MAGNITUDES = range(-3, 9)
"""The powers of ten for which a score is written out, and not in scientific notation."""
UNITS = {
    "prototypes": "prototypes",
    "hidden": "hidden units",
    "neighbors": "neighbors",
    "trees": "trees",
}


def number(value: float, style: str = ".2f") -> str:
    return "" if math.isnan(value) else format(value, style)


def score(metric: Metric, value: float | None, sign: str = "") -> str:
    """Write a score for a table's cell. With a `sign` of "+", a positive one shows its sign."""
    return "" if value is None else number(value, sign + _style(metric, percent_decimals=2))


def rounded(metric: Metric, value: float) -> str:
    """Write a score for a sentence, with its unit."""
    return f"{value:{_style(metric)}}{metric.unit}"


def in_a_sentence(metric: Metric, value: float, low: float, high: float) -> str:
    """Write a score for a sentence. An interval is left out if its two ends look the same."""
    score, start, end = (rounded(metric, number) for number in (value, low, high))
    return score if start == end else f"{score} (95% interval {start} to {end})"


def with_interval(metric: Metric, value: Any, low: Any = math.nan, high: Any = math.nan) -> str:
    if math.isnan(value) or not low < high:
        return score(metric, value)
    ends = (format(end, _style(metric)) for end in (low, high))
    separator = "–" if low >= 0 else " to "  # A dash would be confused with a minus sign.
    return f"{score(metric, value)} ({separator.join(ends)})"


def difference(metric: Metric, value: float, low: float, high: float) -> str:
    """Write a difference of scores, with its interval if it has one."""
    shown = [score(metric, number, "+") for number in (value, low, high)]
    return "{} ({} to {})".format(*shown) if low < high else shown[0]


def _style(metric: Metric, percent_decimals: int = 1) -> str:
    if metric.unit == "%":
        return f".{percent_decimals}f"
    is_plain = metric.magnitude in _PLAIN_MAGNITUDES
    return f"z.{max(3 - metric.magnitude, 0)}f" if is_plain else ".3e"


def axis_label(metric: Metric) -> str:
    return f"{metric.title} ({metric.unit})" if metric.unit else metric.title


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, ".3f")


def is_description(value: Any) -> bool:
    """Tell whether a stored setting stands for an estimator or a pipeline."""
    if not isinstance(value, dict):
        return False
    if isinstance(value.get("estimator"), str):
        return value.keys() <= {"estimator", "params"}
    return value.keys() == {"steps"} and is_pipeline(value["steps"])


def shown_value(value: Any) -> str:
    """Write a setting's value briefly, for a table or a figure.

    >>> shown_value([{"estimator": "sklearn.svm.SVC", "params": {"C": 1}}, "passthrough"])
    'SVC(C 1)+passthrough'
    """
    if is_description(value):
        if "steps" in value:
            return shown_value(value["steps"])
        name = re.sub(r"^(\w+\.)+", "", value["estimator"])
        return name + shown_value(value["params"]) if value.get("params") else name
    if is_range(value) and len(value["range"]) == 2:
        scale = " on a log scale" if value.get("log") else ""
        return "from {} to {}".format(*value["range"]) + scale
    if isinstance(value, dict):
        return "(" + ", ".join(f"{key} {shown_value(item)}" for key, item in value.items()) + ")"
    if isinstance(value, list):
        return "+".join(map(shown_value, value))
    return "none" if value is None else str(value)


def settings_of(parameters: str, axes: list[str]) -> dict[str, str]:
    """Return a grid point's values on the grid's axes, or all its settings if there is no axis.

    A draw lacks the settings that it leaves at their defaults.
    """
    point = json.loads(parameters)
    if not axes:
        point |= point.pop("params", None) or {}
        return {name: shown_value(value) for name, value in point.items()}
    settings = {setting_name(keys): value for keys, value in nested_settings(point)}
    if "params" in axes:  # The grid lists whole mappings of parameters.
        settings["params"] = settings.get("params") or "defaults"
    return {name: shown_value(settings[name]) for name in axes if name in settings}


def describe_point(parameters: str, axes: list[str]) -> str:
    """Describe a grid point, given as JSON, in a few words.

    >>> describe_point('{"hidden": 800, "p": 0.1, "prototypes": "20%"}', ["prototypes", "p"])
    '20% prototypes, p=0.1'
    """
    settings = settings_of(parameters, axes).items()
    words = [f"{v} {UNITS[name]}" if name in UNITS else f"{name}={v}" for name, v in settings]
    return ", ".join(words) or "defaults"


def marked(label: str, leaky: bool) -> str:
    return f"{label} ({LEAKY})" if leaky else label


def imputation_phrase(imputation: str) -> str:
    return "no imputation" if imputation == "none" else f"{imputation} imputation"


def compares_imputations(results: Results) -> bool:
    return bool(results.summary["imputation"].nunique() > 1)


def heading(results: Results, imputation: str) -> str:
    if imputation == "none" and not compares_imputations(results):
        return results.name
    return f"{results.name}, {imputation_phrase(imputation)}"


def joined(names: Iterable[str], word: str = "and") -> str:
    """Join names as a sentence does: "A, B and C"."""
    *others, last = names
    return f"{', '.join(others)} {word} {last}" if others else last


def folds_phrase(cv: StoredDesign) -> str:
    if cv.order:
        return f"{cv.folds} blocks in the order of {cv.order}"
    if cv.fold_column:
        return f"the {cv.folds} folds of {cv.fold_column}"
    return f"{cv.repeats} × {cv.folds} folds"


def in_any_order(results: Results, other_folds: str) -> str:
    """Say that the folds which make a choice may be later than the one that is scored."""
    return f"{other_folds}, both earlier and later" if results.spec.cv.order else other_folds


def independent_units(results: Results) -> str:
    """Name what the intervals take to be independent: rows, groups or periods of time."""
    if results.spec.cv.order and not results.record.earlier_tests:
        return f"periods of {results.spec.cv.order}"
    shared = kept_together(results.spec.cv)
    return f"whole groups ({shared})" if shared else "rows"


def kept_together(cv: StoredDesign) -> str:
    """Name what the rows of a group have in common. The text is empty if there are no groups."""
    shared = [cv.group] if cv.group else []
    if cv.group_duplicates:
        shared.append("features")
    return " or ".join(shared)


def leak_note(rows: pd.DataFrame) -> Iterator[str]:
    if rows["leaky"].any():
        yield (
            f"A row marked {LEAKY} comes from fits that saw test targets on purpose. It is a "
            "diagnostic, so do not quote it as an estimate."
        )


def few_groups_note(data: DataRecord, noun: str = "dataset") -> Iterator[str]:
    """Warn if the dataset or the test file, which `data` describes, has too few groups."""
    if data.groups == 1:
        yield f"The {noun}'s rows are all of one group, so its intervals hold for that group alone."
    elif data.groups and data.groups < _ENOUGH_GROUPS:
        yield (
            f"The {noun} has only {data.groups} groups, so its intervals are wide and rough. "
            "More groups would sharpen them, and more rows would not."
        )


def no_interval_note(rows: pd.DataFrame, columns: list[list[str]]) -> Iterator[str]:
    """Explain any interval of no width. `columns` names each estimate and its two ends."""
    if any((rows[low] == rows[high]).any() for _, low, high in columns):
        yield (
            "A figure has no interval if its rows showed no variation. Do not take it for certain."
        )


def is_optimistic(results: Results) -> bool:
    """Tell whether the plain means are at grid points that were chosen on the same folds."""
    return results.has_grid and results.spec.cv.selection != "nested"


def has_net_benefit(results: Results) -> bool:
    return any(metric.weighs_by_threshold for metric in results.metrics)


def shows_published(results: Results) -> bool:
    is_published_metric = results.metric.name == results.task.default_metric
    return is_published_metric and bool(results.summary["reported"].notna().any())

"""The words for settings, numbers and findings, shared by every table and figure."""

import json
import math
import re
from typing import Any

import pandas as pd

from dsnn_bench.kinds.nested_settings import is_pipeline, is_range, nested_settings, setting_name
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import Metric

LEAKY = "LEAKY"
LEAK_NOTE = f"{LEAKY}: the fit saw test targets. A diagnostic, not an estimate."
_ENOUGH_GROUPS = 10
_PLAIN_MAGNITUDES = range(-3, 9)
UNITS = {
    "prototypes": "prototypes",
    "hidden": "hidden units",
    "neighbors": "neighbors",
    "trees": "trees",
}


def number(value: float, style: str = ".2f") -> str:
    return "" if math.isnan(value) else format(value, style)


def score(metric: Metric, value: float | None, sign: str = "") -> str:
    """For a table's cell."""
    return "" if value is None else number(value, sign + _style(metric, percent_decimals=2))


def rounded(metric: Metric, value: float) -> str:
    """For a sentence."""
    return f"{value:{_style(metric)}}{metric.unit}"


def with_interval(metric: Metric, value: Any, low: Any, high: Any) -> str:
    if math.isnan(value) or not low < high:
        return score(metric, value)
    ends = (format(end, _style(metric)) for end in (low, high))
    return f"{score(metric, value)} ({('–' if low >= 0 else ' to ').join(ends)})"


def _style(metric: Metric, percent_decimals: int = 1) -> str:
    if metric.unit == "%":
        return f".{percent_decimals}f"
    is_plain = metric.magnitude in _PLAIN_MAGNITUDES
    return f"z.{max(3 - metric.magnitude, 0)}f" if is_plain else ".3e"


def axis_label(metric: Metric) -> str:
    return metric.title + f" ({metric.unit})" * bool(metric.unit)


def extreme(metric: Metric) -> str:
    return "highest" if metric.higher_is_better else "lowest"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, ".3f")


def is_description(value: Any) -> bool:
    """Whether a stored setting stands for an estimator or a pipeline."""
    if not isinstance(value, dict):
        return False
    names_a_class = isinstance(value.get("estimator"), str) and value.keys() <= {
        "estimator",
        "params",
    }
    return names_a_class or (value.keys() == {"steps"} and is_pipeline(value["steps"]))


def shown_value(value: Any) -> str:
    """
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
    """The settings that the grid varies, or all that were given if it varies none.

    A draw lacks the settings that it leaves at their defaults.
    """
    point = json.loads(parameters)
    if not axes:
        point |= point.pop("params", None) or {}
        return {name: shown_value(value) for name, value in point.items()}
    settings = {setting_name(keys): value for keys, value in nested_settings(point)}
    if "params" in axes:  # the grid lists whole sets of them
        settings["params"] = settings.get("params") or "defaults"
    return {name: shown_value(settings[name]) for name in axes if name in settings}


def describe_point(parameters: str, axes: list[str]) -> str:
    """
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


def heading(results: Results, imputation: str) -> str:
    alone = results.summary["imputation"].nunique() == 1
    plain = alone and imputation == "none"
    return results.name if plain else f"{results.name}, {imputation_phrase(imputation)}"


def best_model(rows: pd.DataFrame) -> str | None:
    return next(iter(rows.loc[rows["rank"] == 1, "model"]), None)


def pairs_with(model: str | None, pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs[(pairs["first"] == model) | (pairs["second"] == model)]


def beaten_by(best: str | None, pairs: pd.DataFrame) -> list[str]:
    clear = pairs[pairs["better"] == best]
    return [
        second if first == best else first for first, second in clear[["first", "second"]].values
    ]


def joined(names: list[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def folds_phrase(cv: dict[str, Any]) -> str:
    if cv.get("order"):
        return f"{cv['folds']} blocks in the order of {cv['order']}"
    if cv.get("fold_column"):
        return f"the {cv['folds']} folds of {cv['fold_column']}"
    return f"{cv['repeats']} × {cv['folds']} folds"


def units_drawn(results: Results) -> str:
    shared = kept_together(results.run["spec"]["cv"])
    return f"whole groups ({shared})" if shared else "rows"


def kept_together(cv: dict[str, Any]) -> str:
    """What the rows of a group have in common."""
    return " or ".join(filter(None, [cv.get("group"), cv.get("group_duplicates") and "features"]))


def few_groups_note(data: dict[str, Any]) -> list[str]:
    """`data` describes the dataset, or the test file."""
    if (groups := data.get("groups")) == 1:
        return ["Its rows are all of one group, so the intervals hold for that group alone."]
    if groups and groups < _ENOUGH_GROUPS:
        return [f"With only {groups} groups to draw, the intervals are likely too narrow."]
    return []


def no_spread_note(pairs: pd.DataFrame) -> list[str]:
    untested = [f"{a} and {b}" for a, b in pairs.loc[pairs["p"].isna(), ["first", "second"]].values]
    note = "{} differ by the same amount in every fold, which leaves no spread to test them by."
    return [note.format(pair) for pair in untested]


def no_interval_note(rows: pd.DataFrame, columns: list[list[str]]) -> list[str]:
    """`columns` names each estimate, and the two ends of its interval."""
    note = "A figure has no interval if every draw gave that same value. It is still uncertain."
    return [note] * any((rows[low] == rows[high]).any() for _, low, high in columns)


def is_optimistic(results: Results) -> bool:
    """Whether the plain means are at grid points that were chosen on the same folds."""
    return results.has_grid and results.run["spec"]["cv"]["selection"] != "nested"


def baseline_phrase(name: str) -> str:
    """
    >>> baseline_phrase("Majority class"), baseline_phrase("Always Ill")
    ('the majority class', 'always answering Ill')
    """
    if name.startswith("Always "):
        return name.replace("Always", "always answering", 1)
    return f"the {name.lower()}"


def file_suffix(results: Results, imputation: str) -> str:
    return f"-{imputation}" * (results.summary["imputation"].nunique() > 1)

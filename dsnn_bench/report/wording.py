"""The words for settings, numbers and findings, shared by every table and figure."""

import json
import math
from typing import Any

import pandas as pd

from dsnn_bench.scoring.results import Results
from dsnn_bench.scoring.significance import LEVEL

LEAKY = "LEAKY"
LEAK_NOTE = f"{LEAKY}: the fit saw test targets. A diagnostic, not an estimate of accuracy."
UNITS = {
    "prototypes": "prototypes",
    "hidden": "hidden units",
    "neighbors": "neighbors",
    "trees": "trees",
}


def number(value: float, style: str = ".2f") -> str:
    return "" if math.isnan(value) else format(value, style)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def shown_value(value: Any) -> str:
    if isinstance(value, dict):
        return "(" + ", ".join(f"{key} {shown_value(item)}" for key, item in value.items()) + ")"
    if isinstance(value, list):
        return "+".join(map(shown_value, value))
    return "none" if value is None else str(value)


def settings_of(parameters: str, axes: list[str]) -> dict[str, str]:
    """The settings that the grid varies, or all that were given if it varies none."""
    settings = json.loads(parameters)
    settings |= settings.pop("params", None) or {}
    return {name: shown_value(settings[name]) for name in axes or settings}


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
    """The most accurate of those that finished and did not leak."""
    honest = rows[(rows["status"] == "ok") & ~rows["leaky"]]
    return None if honest.empty else honest.at[honest["accuracy"].idxmax(), "model"]


def beaten_by(best: str | None, pairs: pd.DataFrame) -> list[str]:
    involved = (pairs["first"] == best) | (pairs["second"] == best)
    clear = pairs[involved & (pairs["p_holm"] < LEVEL)]
    return [
        second if first == best else first for first, second in clear[["first", "second"]].values
    ]


def joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def conclusion(results: Results) -> str:
    summary = results.summary
    best = best_model(summary)
    if best is None:
        return "No model finished without leakage, so there is nothing to conclude."
    honest = summary[(summary["model"] == best) & ~summary["leaky"]]
    row = honest.loc[honest["accuracy"].idxmax()]
    pairs = results.pairs(row["imputation"])
    beaten, rivals = beaten_by(best, pairs), {*pairs["first"], *pairs["second"]} - {best}
    if not rivals:
        finding = ""
    elif not beaten:
        finding = ", but it is not significantly better than any other model"
    else:
        whom = "every other model" if len(beaten) == len(rivals) else f"{joined(beaten)} only"
        finding = f", and it is significantly better than {whom}"
    if summary["imputation"].nunique() > 1:
        best += f" with {imputation_phrase(row['imputation'])}"
    return (
        f"{best} has the highest "
        f"accuracy, {row['accuracy']:.1f}% ({row['corrected']:.1f}% corrected; the majority class "
        f"gets {results.details['baseline']['accuracy']:.1f}%){finding}."
    )

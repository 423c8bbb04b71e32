"""The words for what was chosen for a label: a grid point, a draw, or an ensemble's weights."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.scoring.stored.results import Results

_MOST_SETTINGS_IN_A_CELL = 3
_LONGEST_REMINDER = 42


def choice_phrase(results: Results, imputation: str, model: str, parameters: str) -> str:
    """Describe a label's chosen settings or weights briefly enough for a table's cell."""
    if results.is_ensemble(model):
        members = results.detail(imputation, model)["weights"]
        labels = [member["model"] for member in members]
        return describe_shares(labels, [member["weight"] for member in members])
    if numbers := draw_numbers(results, model):
        return f"draw {numbers[parameters]} of {len(numbers)}"
    axes = results.varied(model)
    described = wording.describe_point(parameters, axes)
    # Settings that were fixed are a reminder, not a finding, so a long list is cut short.
    return described if axes else textwrap.shorten(described, _LONGEST_REMINDER, placeholder=" ...")


def describe_shares(labels: Iterable[str], weights: Iterable[float]) -> str:
    """Describe an ensemble's weights, added up over each member's grid points.

    >>> describe_shares(["WSNN", "Boosting", "WSNN"], [0.6, 0.35, 0.05])
    '65% WSNN, 35% Boosting'
    """
    shares: dict[str, float] = defaultdict(float)
    for label, weight in zip(labels, weights, strict=True):
        shares[label] += weight
    return ", ".join(f"{share:.0%} {label}" for label, share in shares.items())


def draw_numbers(results: Results, model: str) -> dict[str, int]:
    """Number a search's draws from 1, if they have too many settings to be named by those."""
    is_search = results.run["spec"]["models"][model].get("search")
    if not is_search or len(results.varied(model)) <= _MOST_SETTINGS_IN_A_CELL:
        return {}
    draws = results.folds.loc[results.folds["model"] == model, "parameters"].unique()
    return {parameters: number for number, parameters in enumerate(draws, start=1)}


def choice_notes(results: Results, rows: pd.DataFrame) -> list[str]:
    """Spell out the draws that a table names by number, and say what its ensembles are."""
    notes = []
    for row in rows[rows["status"] == "ok"].itertuples():
        if numbers := draw_numbers(results, row.model):
            settings = wording.describe_point(row.parameters, [])
            notes.append(f"{row.model}, draw {numbers[row.parameters]}: {settings}.")
        if not results.is_ensemble(row.model):
            continue
        note = f"{row.model} averages its members' predictions."
        if json.loads(row.parameters)["weights"] == "greedy":
            note += (
                " Each fold's weights were chosen without that fold. The weights shown were "
                "chosen on all folds."
            )
        notes.append(note)
    return notes

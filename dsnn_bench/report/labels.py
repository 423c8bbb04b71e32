"""What a report says of each label: its settings, search or members, and what was chosen."""

import math
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from dsnn_bench.core.errors import counted
from dsnn_bench.kinds.catalogue import ENSEMBLE, EXTERNAL, LINEAR, stored_kind
from dsnn_bench.kinds.nested_settings import (
    is_pipeline,
    nested_settings,
    ranges_within,
    setting_name,
)
from dsnn_bench.report import wording
from dsnn_bench.report.wording import joined
from dsnn_bench.results.records import LabelRecord
from dsnn_bench.results.run_results import Results
from dsnn_bench.scoring.selection import ROUNDS

_MOST_SETTINGS_IN_A_CELL = 3
_LONGEST_REMINDER = 42
_LONGEST_STEM = 50
_BOOSTERS = ("boosting", "lightgbm", "catboost", "xgboost")
_STOPS_EARLY = r'"(?:early_stopping\w*|n_iter_no_change|od_\w+)": (?!false|null|0\b)'
"""Matches a parameter that turns early stopping on, in a grid point's JSON."""


def choice_phrase(results: Results, imputation: str, model: str, parameters: str) -> str:
    """Describe a label's chosen settings or weights briefly enough for a table's cell."""
    if results.is_ensemble(model):
        members = results.label(imputation, model).weights
        return describe_shares([one.model for one in members], [one.weight for one in members])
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
    if not results.spec.is_search(model) or len(results.varied(model)) <= _MOST_SETTINGS_IN_A_CELL:
        return {}
    draws = results.folds.loc[results.folds["model"] == model, "parameters"].unique()
    return {parameters: number for number, parameters in enumerate(draws, start=1)}


def choice_notes(results: Results, finished: pd.DataFrame) -> Iterator[str]:
    """Spell out the draws that a table names by number, and say what its ensembles are."""
    for row in finished.itertuples():
        if numbers := draw_numbers(results, row.model):
            settings = wording.describe_point(row.parameters, [])
            yield f"{row.model}, draw {numbers[row.parameters]}: {settings}."
        if results.is_ensemble(row.model):
            note = f"{row.model} averages its members' predictions."
            if results.spec.models[row.model]["weights"] != "equal":
                note += (
                    " Each fold's weights were chosen without that fold. The weights shown were "
                    "chosen on all folds."
                )
            yield note


def model_sentences(results: Results) -> Iterator[str]:
    entries = {entry.model: entry for entry in results.assessment.models}
    described, further = [], []
    for label, written in results.spec.models.items():
        kind = stored_kind(entries[label].kind)
        if kind is ENSEMBLE:
            described.append(f"{label} (an ensemble of {joined(written['members'])})")
            further += _ensemble_sentences(results, entries[label])
            continue
        settings = {key: value for key, value in written.items() if key not in ("model", "search")}
        words = [] if kind is EXTERNAL else [kind.noun]
        if kind is LINEAR:
            words, settings = _linear_words(settings)
        described.append(f"{label} ({'; '.join(words + _written_settings(settings))})")
    subject = "The models were" if len(described) > 1 else "The model was"
    yield f"{subject} {joined(described)}, with other settings at their defaults."
    yield from _search_sentences(results)
    yield from further
    if results.spec.budget and any(map(results.spec.is_search, entries)):
        yield (
            f"The run had a budget of {results.spec.budget:g} seconds. The searches shared it "
            "equally, and no score decided which draws were taken."
        )
    yield from _early_stopping_sentences(results)
    causes = {label: entry.failure for label, entry in entries.items() if entry.failure}
    yield from (f"{label} has no result, as {cause}." for label, cause in causes.items())
    unfinished = results.summary.loc[results.summary["status"] != "ok", "model"].unique()
    if failed := [label for label in unfinished if label not in causes]:
        yield f"Fits of {joined(failed)} failed, and those results are left out."


def _linear_words(settings: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """Describe a linear model in a paper's words, and return the settings that those leave out."""
    words, rest = [LINEAR.noun], dict(settings)
    if rest.get("C") == math.inf:
        words = ["linear model with no penalty"]
        del rest["C"]
    if knots := rest.pop("splines", None):
        words.append(f"restricted cubic splines with {_values(knots)} knots")
    return words, rest


def _search_sentences(results: Results) -> Iterator[str]:
    from_portfolio = results.record.portfolio_draws
    draws_by_label = results.folds.groupby("model", sort=False)["parameters"].nunique()
    never_random = defaultdict(list)
    for label in filter(results.spec.is_search, draws_by_label.index):
        draws, preset = draws_by_label[label], from_portfolio.get(label, 0)
        if preset == draws and not _draws_own_settings(results, label):
            never_random[draws].append(label)
        elif draws > 1:
            yield f"{label} was tuned by random search, with {draws} draws."
            if preset:
                yield f"Of those, {preset} started from a portfolio."
            stock = "; ".join(_written_settings(results.record.stock_spaces[label]))
            if stock and draws > preset:
                yield f"Its random draws replaced the defaults of these settings: {stock}."
    for draws, labels in never_random.items():
        each = " each" if len(labels) > 1 else ""
        yield f"{joined(labels)}{each} took {counted(draws, 'draw')} from a portfolio."
    if any(from_portfolio.values()):
        yield "A portfolio lists settings that did well on other tables, and then the defaults."


def _draws_own_settings(results: Results, label: str) -> bool:
    """Return whether a search draws from the spec's own lists or ranges, as no portfolio does."""
    written = results.spec.models[label]
    names = {setting_name(keys) for keys, _ in nested_settings(written)}
    return bool(ranges_within(written) or names.intersection(results.varied(label)))


def _early_stopping_sentences(results: Results) -> Iterator[str]:
    boosters = [entry.model for entry in results.assessment.models if entry.kind in _BOOSTERS]
    points = results.folds.loc[results.folds["model"].isin(boosters), "parameters"]
    if points.str.contains(_STOPS_EARLY).any():
        cv = results.spec.cv
        rows = "the latest of its training rows" if cv.order else "a part of its training rows"
        if wording.kept_together(cv):
            rows += ", in whole groups"
        yield (
            f"A booster that stopped early chose its number of trees on {rows}, and was then "
            "trained again on all its training rows."
        )


def _ensemble_sentences(results: Results, entry: LabelRecord) -> list[str]:
    answers = "probabilities" if results.task.classes else "predictions"
    weighting = results.spec.models[entry.model]["weights"]
    if weighting == "equal":
        return [f"{entry.model} was the plain mean of its members' {answers}."]
    rows = wording.in_any_order(results, "other folds")
    if entry.nested_weights:
        rows = "inner folds of its training set"
    if weighting == "stacked":
        mean, loss = ("geometric mean", "log loss") if results.task.classes else ("mean", "RMSE")
        members, summary = results.spec.models[entry.model]["members"], results.summary
        finished = set(summary.loc[summary["status"] == "ok", "model"])
        first = next((member for member in members if member in finished), members[0])
        return [
            f"{entry.model} was a weighted {mean} of its members' {answers}.",
            f"For each fold, its weights were learned by stacking (Wolpert, 1992), for {loss} on "
            f"the {rows}, with a weak Dirichlet prior that favoured {first}.",
        ]
    return [
        f"{entry.model} was a weighted mean of the {answers} at all its members' settings.",
        f"For each fold, its weights were chosen by {results.metric.noun} on the {rows}, in up to "
        f"{ROUNDS} rounds of greedy ensemble selection (Caruana and others, 2004).",
    ]


def _written_settings(written: dict[str, Any]) -> list[str]:
    """Describe the settings of a label, or of an estimator within it, starting with its class."""
    settings, words = dict(written), []
    if source := settings.pop("estimator", None):
        words.append(source)
    if is_pipeline(settings.get("steps")):
        words.append("a pipeline of " + ", then ".join(map(_values, settings.pop("steps"))))
    if columns := settings.pop("columns", None):
        if not isinstance(columns, list):
            columns = [columns]
        is_axis = isinstance(columns[0], list)
        sets = columns if is_axis else [columns]
        words.append("using only " + ", or ".join(map(joined, sets)))
    if not isinstance(settings.get("params"), list):
        settings |= settings.pop("params", None) or {}
    return words + [f"{key} {_values(value)}" for key, value in settings.items()]


def _values(value: object) -> str:
    return joined(map(_value, value if isinstance(value, list) else [value]), "or")


def _value(value: Any) -> str:
    if not wording.is_description(value):
        return wording.shown_value(value)
    first, *others = _written_settings(value)
    return f"{first} ({'; '.join(others)})" if others else first


def file_stems(labels: list[str]) -> dict[str, str]:
    """Give each label a distinct name that is safe on any file system."""
    stems: dict[str, str] = {}
    for label in labels:
        stem = re.sub(r"[^a-z0-9]+", "_", label.lower()).strip("_")[:_LONGEST_STEM] or "model"
        while stem in stems.values():
            stem += f"_{len(stems) + 1}"
        stems[label] = stem
    return stems


def titled_labels(results: Results) -> Iterator[tuple[str, str, str, str]]:
    """Yield each row of the summary as its imputation, label, file stem and figure title."""
    stems = file_stems(results.summary["model"].unique().tolist())
    for row in results.summary.itertuples():
        stem = stems[row.model]
        if row.imputation != "none":
            stem += f"-{row.imputation}"
        label = wording.marked(row.model, row.leaky)
        title = f"{label} on {wording.heading(results, row.imputation)}"
        yield row.imputation, row.model, stem, title

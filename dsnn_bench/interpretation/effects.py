"""Accumulated local effects (Apley and Zhu, 2020): how a column moves a model's prediction.

A column's values are cut into steps. Each row is moved only across its own step, so no model is
asked about a row that is far from any real one. The mean changes are then added up into a curve.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from dsnn_bench.core.arrays import Array, Floats, Ints, known, one_hot, ratio
from dsnn_bench.core.row_weights import relative
from dsnn_bench.interpretation.association import Associations
from dsnn_bench.interpretation.changes import Change, Predict, predict_changed
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Date, FreeText
from dsnn_bench.table.table import Table
from dsnn_bench.tasks.predictions import Predictions
from dsnn_bench.tasks.task import Task

_MOST_STEPS, _LEAST_STEPS, _ROWS_FOR_A_STEP = 20, 4, 20
_MOST_BARS = 12
_LEAST_TEXTS, _MOST_TEXTS = 5, 100
"""A word's effect is measured if so many texts have it, and in at most so many."""
_WEEK, _LEAST_WEEKS = 7 * 24 * 3600, 20
_WORD = r"\w{2,}"


@dataclass(frozen=True, eq=False)
class Steps:
    """The moves that measure one column's effect. Each takes a row from `before` to `after`."""

    column: str
    values: list[str]
    """The values at which the effect is given, as the user writes them."""
    rows: Ints
    step: Ints
    """For each move, the index among `values` of the one that it leads to."""
    before: pd.Series
    after: pd.Series
    positions: Floats | None
    """Where each row lies along `values`. It is None for words, whose effects are not added up."""


def steps_of(
    column: str, sample: Table, rows: Ints, y: Array, associations: Associations
) -> Steps | None:
    """Plan a column's moves, unless it does not vary. `sample` holds the dataset's `rows`."""
    index = sample.names.index(column)
    feature, values = sample.features[index], sample.values[:, index]
    if isinstance(feature, FreeText):
        return _steps_of_words(column, sample.texts_of(values), rows, y)
    edges, counts = np.unique(known(values), return_counts=True)
    if len(edges) < 2:
        return None
    if not feature.ordered:
        edges = edges[np.sort(np.argsort(-counts, kind="stable")[:_MOST_BARS])]
        edges = edges[associations.in_order_of_likeness(column, values, edges)]
        positions = pd.Series(range(len(edges)), edges).reindex(values).to_numpy(dtype=float)
    else:
        count = int(np.clip(counts.sum() // _ROWS_FOR_A_STEP, _LEAST_STEPS, _MOST_STEPS))
        if len(edges) > count + 1 and not feature.level_names:
            ranks = np.ceil(np.arange(count + 1) * counts.sum() / count)
            edges = np.unique(edges[np.searchsorted(counts.cumsum(), ranks)])
        positions = np.interp(values, edges, np.arange(len(edges)))
    is_moved = ~np.isnan(positions)
    step = np.ceil(positions[is_moved]).astype(int).clip(min=1)
    cells = pd.Series(feature.decode(edges))
    written = cells.map(_in_full) if cells.dtype.kind == "f" else cells.astype(str)
    ends = edges[np.array([step - 1, step])]
    if isinstance(feature, Date) and np.ptp(edges) >= _LEAST_WEEKS * _WEEK:
        # A date moves by whole weeks. Otherwise the weekday of each edge would look like an event.
        ends = values[is_moved] + _WEEK * np.round((ends - values[is_moved]) / _WEEK)
    before, after = (pd.Series(feature.decode(end)) for end in ends)
    return Steps(column, written.tolist(), rows[is_moved], step, before, after, positions[is_moved])


def _in_full(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def _steps_of_words(column: str, texts: list[str], rows: Ints, y: Array) -> Steps | None:
    """Take the words that go most with the target out of their texts, and put them back."""
    vectorizer = CountVectorizer(binary=True, min_df=_LEAST_TEXTS, token_pattern=_WORD)
    try:
        has_word = vectorizer.fit_transform(texts).tocsc()
    except ValueError:  # No word is in enough texts.
        return None
    targets = pd.get_dummies(y).to_numpy() if y.dtype.kind == "i" else y[:, None]
    shares = np.asarray(has_word.sum(axis=0)).ravel() / len(texts)
    covariances = np.linalg.norm(has_word.T @ (targets - targets.mean(axis=0)), axis=1)
    strengths = ratio(covariances, np.sqrt(shares * (1 - shares)), if_empty=0.0)
    chosen = np.argsort(-strengths, kind="stable")[:_MOST_BARS]
    words = vectorizer.get_feature_names_out()[chosen].tolist()
    moves = pd.DataFrame(
        {"step": step, "row": rows[at], "before": _without(word, texts[at]), "after": texts[at]}
        for step, (word, index) in enumerate(zip(words, chosen, strict=True))
        for at in _spread(has_word[:, index].indices, _MOST_TEXTS)
    )
    rows, step = moves["row"].to_numpy(), moves["step"].to_numpy()
    return Steps(column, words, rows, step, moves["before"], moves["after"], None)


def _without(word: str, text: str) -> str:
    return re.sub(_WORD, lambda found: "" if found[0].lower() == word else found[0], text)


def _spread(items: Ints, most: int) -> Ints:
    return items[np.unique(np.linspace(0, len(items) - 1, most).astype(int))]


def local_effects(
    all_steps: list[Steps], dataset: Dataset, predict: Predict, tested: Ints
) -> list[Floats]:
    """Return each column's mean changes of the tested rows' predictions, as steps x outputs.

    A step that none of these rows takes gets NaN.
    """
    task, changes = dataset.task, []
    for steps in all_steps:
        is_tested = np.isin(steps.rows, tested)
        for cells in (steps.before, steps.after):
            changes.append(Change(steps.column, steps.rows[is_tested], cells[is_tested]))
    predicted = predict_changed(dataset.frame, predict, (one for one in changes if len(one.rows)))
    weights, means = relative(dataset.outcomes.sample_weight, len(dataset.y)), []
    for steps in all_steps:
        is_tested = np.isin(steps.rows, tested)
        step = steps.step[is_tested]
        differences = np.empty((0, len(task.classes) or 1))
        if len(step):
            before, after = next(predicted), next(predicted)
            differences = _outputs(task, after) - _outputs(task, before)
        shares = one_hot(step, len(steps.values)).T * weights[steps.rows[is_tested]]
        means.append(ratio(shares @ differences, shares.sum(axis=1, keepdims=True)))
    return means


def _outputs(task: Task, predictions: Predictions) -> Floats:
    probabilities = predictions.scores if predictions.are_probabilities else None
    return outputs(predictions.predicted, probabilities, len(task.classes))


def outputs(predicted: Array, probabilities: Floats | None, classes: int) -> Floats:
    """Return what is explained, as rows x outputs: the number, or each class's probability.

    A model with no probabilities counts as giving 1 to the class that it predicts.
    """
    if not classes:
        return predicted[:, None]
    return one_hot(predicted, classes).astype(float) if probabilities is None else probabilities


def effect_rows(steps: Steps, by_fold: Floats, task: Task) -> Iterator[dict[str, Any]]:
    """Yield a column's rows of `effects.csv`, from its local effects as folds x steps x outputs."""
    is_measured = ~np.isnan(by_fold)
    mean = ratio(np.nansum(by_fold, axis=0), is_measured.sum(axis=0, dtype=float), if_empty=0.0)
    curves = np.where(is_measured, by_fold, mean)
    if steps.positions is not None:
        curves = curves.cumsum(axis=1)
        # Each curve is moved so that its mean over the rows is 0.
        nearness = 1 - np.abs(steps.positions[:, None] - np.arange(len(steps.values)))
        curves -= np.einsum("s,fso->fo", nearness.clip(min=0).mean(axis=0), curves)[:, None]
    spread = {"effect": curves.mean(axis=0), "low": curves.min(axis=0), "high": curves.max(axis=0)}
    shown = [task.positive] if len(task.classes) == 2 else range(curves.shape[2])
    for output in shown:
        of_class = {"class": task.classes[output]} if task.classes and output is not None else {}
        for index, value in enumerate(steps.values):
            figures = {name: float(values[index, output]) for name, values in spread.items()}
            yield {"column": steps.column, "value": value} | figures | of_class

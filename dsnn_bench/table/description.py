"""Describe a dataset's columns, for all rows, by class and in a test file: `data.csv`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, known
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Date, Feature, FreeText, Fuzzy, Nominal, Numeric
from dsnn_bench.table.table import Table
from dsnn_bench.tasks.metrics import sd_of_known

_QUANTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}
_MOST_LEVELS = 20
_LEAST_ROWS = 5
"""Among many levels, a rarer one is not named, as it may be a person's name."""
_DIGITS = 12

Statistics = Iterator[tuple[tuple[str, str], Any]]
"""Each statistic's level and name, with its value."""


def describe(dataset: Dataset, target: str, test_set: Dataset | None) -> pd.DataFrame:
    """Return a line for each column, level and statistic, and a column for each set of rows."""
    whole = _with_target(dataset, target)
    tables = {"all": whole}
    for index, name in enumerate(dataset.task.classes):
        tables[f"class_{name}"] = whole.take(whole.values[:, 0] == index)
    left_out = {"all": dataset.rows_left_out}
    if test_set:
        tables["test"], left_out["test"] = _with_target(test_set, target), test_set.rows_left_out

    lines: dict[tuple[str, str, str], dict[str, Any]] = {
        ("", "", "rows"): {header: len(table) for header, table in tables.items()},
        ("", "no target", "rows_left_out"): left_out,
    }
    for index, (name, feature) in enumerate(zip(whole.names, whole.features, strict=True)):
        lines[name, feature.type if index else "target", "type"] = {}
        named = _named_levels(feature, whole.values[:, index])
        for header, table in tables.items():
            for key, value in _statistics(table, index, named):
                lines.setdefault((name, *key), {})[header] = value
    return pd.DataFrame(
        [
            [*key, *(_cell(figures.get(header, np.nan)) for header in tables)]
            for key, figures in lines.items()
        ],
        columns=["column", "level", "statistic", *tables],
    )


def _cell(value: Any) -> str | float:
    return value if isinstance(value, str) else float(value)


def _with_target(dataset: Dataset, target: str) -> Table:
    table, classes = dataset.table(), dataset.task.classes
    features = (Nominal(levels=classes) if classes else Numeric(), *table.features)
    values = np.column_stack([dataset.y, table.values])
    if dataset.outcomes.is_censored is not None:
        values[dataset.outcomes.is_censored, 0] = np.nan
    return Table((target, *table.names), features, values, texts=table.texts)


def _named_levels(feature: Feature, values: Floats) -> list[int]:
    """Return the codes of the levels that get a line of their own."""
    if (count := len(feature.level_names)) <= _MOST_LEVELS:
        return list(range(count))
    codes, counts = np.unique(known(values).astype(int), return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    return sorted(codes[commonest[counts[commonest] >= _LEAST_ROWS]].tolist())


def _statistics(table: Table, index: int, named: list[int]) -> Statistics:
    feature, values = table.features[index], known(table.values[:, index])
    yield ("", "missing"), len(table) - len(values)
    if feature.level_names:
        for code in named:
            yield (feature.level_names[code], "count"), int(np.sum(values == code))
        others = int(np.sum(~np.isin(values, named)))
        if others or len(named) < len(feature.level_names):
            yield ("", "other_levels"), others
    elif len(values) and isinstance(feature, FreeText):
        yield ("", "distinct"), len(np.unique(values))
        words = [len(text.split()) for text in table.texts_of(values)]
        yield ("", "median_words"), float(np.median(words))
    elif len(values):
        yield from _of_numbers(feature, values)


def _of_numbers(feature: Feature, values: Floats) -> Statistics:
    if isinstance(feature, Date):
        dates = feature.decode(np.quantile(values, list(_QUANTILES.values()), method="lower"))
        written = pd.Series(dates).astype(str)
        yield from ((("", name), date) for name, date in zip(_QUANTILES, written, strict=True))
        return
    figures = dict(zip(_QUANTILES, np.quantile(values, list(_QUANTILES.values())), strict=True))
    if isinstance(feature, Numeric | Fuzzy):  # The plain mean of hours or angles would mislead.
        scale = np.abs(values).max() or 1  # The squares of huge numbers would overflow.
        figures |= {
            "mean": scale * np.mean(values / scale),
            "sd": scale * sd_of_known(values / scale),
        }
    yield from ((("", name), float(f"{value:.{_DIGITS}g}")) for name, value in figures.items())

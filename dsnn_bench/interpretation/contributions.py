"""Shapley values for any model, measured against made-up rows that reveal no training row."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.interpretation.shapley import REFERENCES, exact_shapley_values, shapley_values
from dsnn_bench.table.features import Feature, FreeText
from dsnn_bench.table.table import Table

_LEAST_ROWS_OF_A_CELL = 3
_MOST_COLUMNS_IF_EXACT = 5


def made_up_references(training: Table) -> Floats:
    """Return a few rows in which each column is distributed as it is in training.

    A column's sorted cells are cut into equal slices, and each slice gives one cell. Every column
    is then shuffled on its own, so no cells that belong to one person stay together.
    """
    count = int(np.clip(len(training) // _LEAST_ROWS_OF_A_CELL, 1, REFERENCES))
    cells = [
        [_summary(feature, part) for part in np.array_split(np.sort(values), count)]
        for feature, values in training.columns()
    ]
    return generator("references").permuted(np.transpose(cells), axis=0)


def _summary(feature: Feature, part: Floats) -> float:
    """Return a sorted slice's middle level or its mean. A text is left out, as it is private."""
    middle = part[len(part) // 2]
    if isinstance(feature, FreeText) or np.isnan(middle):
        return np.nan
    return float(middle if feature.level_names else np.nanmean(part))


def contributions_of(
    predict: Callable[[pd.DataFrame], Floats],
    rows: pd.DataFrame,
    outputs: Ints,
    references: pd.DataFrame,
) -> pd.DataFrame:
    """Split each row's output, less the references' mean, among its cells.

    `predict` returns rows x outputs, and `outputs` says which one to explain for each row.
    """
    both = pd.concat([rows[references.columns], references], ignore_index=True)
    # A cell stands for the first row that has an equal one, so the model gets real cells back.
    firsts = [both.groupby(name, dropna=False, observed=True).ngroup() for name in both]
    places = [np.unique(codes, return_index=True)[1][codes] for codes in firsts]
    table = Table.of_numbers(np.column_stack(places))

    def score(mixed: Table) -> Floats:
        by_column = zip(both, mixed.values.T.astype(int), strict=True)
        return predict(pd.DataFrame({name: both[name].array.take(at) for name, at in by_column}))

    own, of_references = table.take(slice(len(rows))), table.take(slice(len(rows), None))
    if both.shape[1] <= _MOST_COLUMNS_IF_EXACT:
        shares = exact_shapley_values(score, own, outputs, of_references)
    else:
        shares = shapley_values(score, own, outputs, of_references, np.arange(both.shape[1]))
    return pd.DataFrame(shares, rows.index, both.columns)

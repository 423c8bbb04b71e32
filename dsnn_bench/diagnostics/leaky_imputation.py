"""Imputations that see test targets. A spec must opt in, and every result is marked."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dsnn_bench.core.sharing import shared
from dsnn_bench.learning.imputation import Imputation, fit_imputer
from dsnn_bench.table.dataset import Dataset

LEAKY_IMPUTATIONS: dict[str, Imputation] = {
    "leaky_class_donor": "closest",
    "leaky_class_mean": "mean",
}
"""The ordinary imputation method that each leaky one runs within each class."""


@shared
def impute_within_classes(dataset: Dataset, name: str) -> pd.DataFrame:
    """Fill missing cells from rows of the same class, over the whole dataset before it is split.

    A column stays missing in a class that has no known value for it.
    """
    table = dataset.table()
    values = table.values.copy()
    for class_index in range(len(dataset.task.classes)):
        rows = dataset.y == class_index
        imputer, filled = fit_imputer(table.take(rows), LEAKY_IMPUTATIONS[name])
        values[rows] = np.where(np.isnan(imputer.centres), np.nan, filled.values)
    return replace(table, values=values).frame()

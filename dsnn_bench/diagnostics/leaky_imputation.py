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
"""Each runs an honest method within each class of the whole table, before it is split."""


@shared
def impute_within_classes(dataset: Dataset, name: str) -> pd.DataFrame:
    table = dataset.table()
    values = table.values.copy()
    for class_index in range(len(dataset.task.classes)):
        rows = dataset.y == class_index
        imputer, filled = fit_imputer(table.take(rows), LEAKY_IMPUTATIONS[name])
        values[rows] = np.where(np.isnan(imputer.centres), np.nan, filled.values)
    return replace(table, values=values).frame()

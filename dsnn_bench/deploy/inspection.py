"""Look inside a trained estimator: list its objects, and count the training rows among them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.models.base import Learner
from dsnn_bench.models.external import External
from dsnn_bench.table.table import Table

_ATTRIBUTES_OF_ROWS = ("_fit_X", "support_vectors_", "X_fit_", "X_train_", "component_indices_")
"""scikit-learn's KNN, SVMs, kernel methods and Gaussian processes keep rows under these names."""
_ROW = (list, np.ndarray)


def objects_within(root: object) -> Iterator[Any]:
    """Yield an object and, once each, all that its items and attributes lead to."""
    seen, waiting = set(), [root]
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        yield item
        waiting += getattr(item, "__dict__", {}).values()
        if isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list | tuple | set):
            waiting += item
        elif isinstance(item, np.ndarray) and item.dtype.hasobject:
            waiting += item.flat


def rows_held(estimator: Learner, training: pd.DataFrame) -> int:
    """Count the rows of `training` that an estimator keeps, as they are or encoded as numbers."""
    in_tables: Counter[bytes] = Counter()
    counts = []
    for item in objects_within(estimator):
        if isinstance(item, Table):
            in_tables |= Counter(row.tobytes() for row in item.values)
        names = getattr(item, "__dict__", {}).keys() & _ATTRIBUTES_OF_ROWS
        counts += [getattr(item, name).shape[0] for name in names]
    if isinstance(estimator, External):
        counts += _rows_in_foreign_matrices(estimator, training)
    return min(max(in_tables.total(), *counts, 0), len(training))


def _rows_in_foreign_matrices(estimator: External, training: pd.DataFrame) -> Iterator[int]:
    """Yield, for each matrix in a foreign estimator, how many training rows it holds.

    A matrix with as many rows as training had is taken to hold them all. In any other, the rows
    that equal one of the estimator's inputs are counted.
    """
    inputs = estimator.inputs_for(training)
    # A row of whole numbers, such as a row of zeros, may equal some weights by chance.
    telling = {row.tobytes() for row in _as_float32(inputs) if (row % 1).any()}
    for item in objects_within(estimator.inner_):
        is_rows = isinstance(item, list) and all(isinstance(row, _ROW) for row in item)
        # A matrix of objects holds an ensemble's trees.
        is_matrix = len(getattr(item, "shape", ())) == 2 and getattr(item, "dtype", None) != "O"
        if is_rows or is_matrix:
            if (len(item) if is_rows else item.shape[0]) == len(training):
                yield len(training)
            else:
                yield sum(row.tobytes() in telling for row in _as_float32(item))


def _as_float32(matrix: Any) -> Floats:
    """Convert a matrix to the lowest precision in common use. Anything else gives no rows."""
    with suppress(TypeError, ValueError), np.errstate(over="ignore"):
        return np.atleast_2d(np.asarray(matrix, dtype=np.float32))
    return np.empty((0, 0))

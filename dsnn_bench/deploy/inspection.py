"""Look inside a trained estimator: list its objects, and count the training rows among them."""

from collections import Counter
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from dsnn_bench.table.table import Table

_ATTRIBUTES_OF_ROWS = ("_fit_X", "support_vectors_", "X_fit_", "X_train_", "component_indices_")
"""scikit-learn's neighbours, machines, kernel methods and processes keep rows under these names."""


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


def rows_held(estimator: object, training_rows: int) -> int:
    """Count the training rows that an estimator keeps, as they are or encoded as numbers."""
    in_tables: Counter[bytes] = Counter()
    in_arrays = 0
    for item in objects_within(estimator):
        if isinstance(item, Table):
            in_tables |= Counter(row.tobytes() for row in item.values)
        for name in getattr(item, "__dict__", {}).keys() & _ATTRIBUTES_OF_ROWS:
            in_arrays += getattr(item, name).shape[0]
    return min(in_tables.total() + in_arrays, training_rows)

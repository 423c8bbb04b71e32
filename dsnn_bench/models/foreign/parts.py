"""Find the parts of an estimator that see the table's own columns, and how they pick them."""

import warnings
from collections.abc import Iterator
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import Pipeline

from dsnn_bench.core.sources import package_of
from dsnn_bench.models.foreign.description import PASSTHROUGH


def parts_that_get_the_table(estimator: Any) -> list[Any]:
    """Return the estimator, and each nested estimator that gets the same input unchanged."""
    parts = [estimator]
    for part in _first_parts(estimator):
        if hasattr(part, "get_params"):
            parts += parts_that_get_the_table(part)
    return parts


def column_pickers(estimator: Any) -> list[Any]:
    """Return the parts that treat columns by name or type, as all of skrub's transformers do."""
    return [
        part
        for part in parts_that_get_the_table(estimator)
        if isinstance(part, ColumnTransformer) or package_of(type(part).__module__) == "skrub"
    ]


def _first_parts(estimator: Any) -> Iterator[Any]:
    """Yield the parts to which a pipeline, search, ensemble or union hands its own input."""
    if isinstance(estimator, Pipeline):
        yield next((step for _, step in estimator.steps if step not in (None, PASSTHROUGH)), None)
        return
    for name in ("estimator", "regressor"):
        yield getattr(estimator, name, None)
    for name in ("estimators", "transformer_list"):
        if isinstance(members := getattr(estimator, name, None), list):
            yield from (named[-1] for named in members if isinstance(named, tuple | list))


def expects_text(pickers: list[Any]) -> bool:
    """Return whether any picker selects text columns, and so would overlook categorical ones."""
    for picker in pickers:
        for _, _, columns in getattr(picker, "transformers", ()):
            if isinstance(columns, make_column_selector) and (
                _means_only_text(columns.dtype_include) or _means_only_text(columns.dtype_exclude)
            ):
                return True
    return False


def _means_only_text(dtypes: Any) -> bool:
    if dtypes is None:
        return False
    example = pd.DataFrame({"text": ["a"], "categorical": pd.Categorical(["a"])})
    with warnings.catch_warnings(action="ignore"):  # The selector itself will warn, when it runs.
        return list(example.select_dtypes(include=dtypes)) == ["text"]

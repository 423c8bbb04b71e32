"""Find the parts of an estimator that see the table, and give them the DataFrame that they need."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import Pipeline

from dsnn_bench.core.importing import package_of
from dsnn_bench.learning.encoding import Encoder
from dsnn_bench.learning.imputation import MISSING_LEVEL
from dsnn_bench.models.foreign.description import PASSTHROUGH
from dsnn_bench.table.features import Compound
from dsnn_bench.table.table import Table

_REFUSED_IN_A_NAME = re.compile(r'[\[\]{}<>,:"\\]|[^\S ]')
"""The characters that LightGBM or XGBoost refuse in a column's name."""


@dataclass(frozen=True)
class FrameStyle:
    """How a table is presented as a DataFrame.

    By default, unordered levels are categoricals, ordered ones are numbers, and a missing cell is
    NaN.
    """

    keeps_ordered_levels: bool = False
    """Whether ordered columns are categoricals too. Most libraries then ignore their order."""
    names_missing: bool = False
    """Whether missing is a level of its own. CatBoost takes no NaN among categories."""
    has_text: bool = False
    """Whether levels are plain text, as `pandas.read_csv` gives them, and not categoricals."""
    has_plain_names: bool = False
    """Whether to replace the characters that some libraries refuse in a column's name."""
    has_coded_levels: bool = False
    """Whether levels are numbered. XGBoost confuses names that are not in ASCII."""
    kept_levels: dict[str, list[str]] = field(default_factory=dict)
    """The levels to keep, for each column with too many for the library. Others become missing."""

    def frame(self, encoder: Encoder, table: Table) -> pd.DataFrame:
        frame = encoder.frame(table, encoder.matrix(table))
        # Histogram boosting cannot bin a column with no value, and no model can learn from one.
        for name in frame.columns[encoder.empty]:
            frame[name] = 0.0
        for column, feature in enumerate(table.features):
            if isinstance(feature, Compound):
                frame[table.names[column]] = table.cells(column)
        for name, column in frame.select_dtypes("category").items():
            frame[name] = self._styled(column)
        return frame.set_axis(_plain(list(frame)), axis=1) if self.has_plain_names else frame

    def _styled(self, column: pd.Series) -> pd.Series:
        if column.cat.ordered and not self.keeps_ordered_levels:
            return column.cat.codes.astype(float).where(column.notna())
        if column.name in self.kept_levels:
            column = column.cat.set_categories(self.kept_levels[column.name])
        if self.names_missing:
            levels = dict.fromkeys([*column.cat.categories, MISSING_LEVEL])
            column = column.cat.set_categories(list(levels)).fillna(MISSING_LEVEL)
        if self.has_coded_levels:
            return column.cat.rename_categories(range(len(column.cat.categories)))
        return column.astype(object).infer_objects() if self.has_text else column


def _plain(names: list[str]) -> list[str]:
    """Replace the characters that LightGBM or XGBoost refuse, and keep the names distinct.

    >>> _plain(["size [m2]", "a b", "a_b"])
    ['size _m2_', 'a b', 'a_b_']
    """
    by_stored_name: dict[str, str] = {}
    for name in names:
        plain = _REFUSED_IN_A_NAME.sub("_", name)
        while plain.replace(" ", "_") in by_stored_name:  # LightGBM stores no space.
            plain += "_"
        by_stored_name[plain.replace(" ", "_")] = plain
    return list(by_stored_name.values())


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

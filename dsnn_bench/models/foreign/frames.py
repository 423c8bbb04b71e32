"""Turn a typed table into a DataFrame, in the form that suits a library best."""

import re
from dataclasses import dataclass, field

import pandas as pd

from dsnn_bench.learning.encoding import Encoder
from dsnn_bench.learning.imputation import MISSING_LEVEL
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
            return column.cat.set_categories(list(levels)).fillna(MISSING_LEVEL)
        return column.astype(object).infer_objects() if self.has_text else column


def _plain(names: list[str]) -> list[str]:
    """Replace the characters that LightGBM or XGBoost refuse, and keep the names distinct.

    A name that is fine stays as it is, so that `params` can refer to it.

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

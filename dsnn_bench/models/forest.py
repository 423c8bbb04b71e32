"""scikit-learn's random forest, behind our preprocessing."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.settings import Count
from dsnn_bench.core.sharing import recall
from dsnn_bench.learning.encoding import Encoding
from dsnn_bench.models.base import Encoded
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.table import Table

_TREES_A_STEP = 10
_LARGEST_INPUT = 1e30


@dataclass(kw_only=True, eq=False, repr=False)
class Forest(Encoded):
    """What the forest classifier and regressor share.

    Parameters
    ----------
    trees
        The number of trees.
    max_depth
        The greatest depth of a tree. None sets no limit.
    min_leaf
        The least number of training rows in a leaf.
    encode
        How columns of levels become numbers. "onehot" gives each level a column. "codes" numbers
        the levels in their declared or sorted order. "ranks" numbers ordered levels, and is one-hot
        for unordered ones. "native" is as "codes", but leaves missing cells to the trees.
    """

    _forest: ClassVar[type]
    trees: Count = 100
    max_depth: Count | None = None
    min_leaf: Count = 1
    encode: Encoding = "onehot"  # type: ignore[assignment]

    def _needs_complete_rows(self) -> bool:
        return self.encode != "native"

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        inputs = _within_float32(self._learn_numbers(table)).astype(np.float32)
        forest = self._forest(
            max_depth=self.max_depth,
            min_samples_leaf=self.min_leaf,
            random_state=seed,
            warm_start=True,
        )
        # A forest equals the first trees of any larger forest with the same seed. So it is grown in
        # cached steps, and a grid over `trees` grows each tree only once.
        rows = inputs, y, table.sample_weight
        origin = fingerprint(rows, forest.get_params())
        for trees in [*range(_TREES_A_STEP, self.trees, _TREES_A_STEP), self.trees]:
            forest = recall((origin, trees), partial(_grown, forest, trees, *rows))
        self.forest_ = forest

    def shared_stage(self) -> object:
        return "forest", self.get_params() | {"trees": None, "class_weight": None}


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ForestClassifier(Forest, Classifier):
    """scikit-learn's random forest.

    This is `RandomForestClassifier` behind an encoder and an imputer, so it takes a table of mixed
    types with missing cells as it is.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = ForestClassifier(trees=20, random_state=0).fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    """

    _forest = ensemble.RandomForestClassifier

    def _scores(self, table: Table) -> Floats:
        return self.forest_.predict_proba(_within_float32(self._numbers(table)))


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ForestRegressor(Forest, Regressor):
    """scikit-learn's random forest.

    This is `RandomForestRegressor` behind an encoder and an imputer, so it takes a table of mixed
    types with missing cells as it is.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> cost = 10 * X["age"] + 100 * (X["smoker"] == "yes")
    >>> model = ForestRegressor(trees=20, random_state=0).fit(X, cost)
    >>> model.score(X, cost) > 0.8
    True
    """

    _forest = ensemble.RandomForestRegressor

    def _values(self, table: Table) -> Floats:
        return self.forest_.predict(_within_float32(self._numbers(table)))


def _within_float32(inputs: Floats) -> Floats:
    """Clip huge values, because the trees work in float32 and refuse what overflows it."""
    return inputs.clip(-_LARGEST_INPUT, _LARGEST_INPUT)


def _grown(forest: Any, trees: int, inputs: Floats, y: Array, weights: Floats | None) -> Any:
    """Return a copy of the forest, grown to this many trees. The original may be in the cache."""
    larger = copy.copy(forest)
    larger.n_estimators = trees
    larger.estimators_ = list(getattr(forest, "estimators_", []))
    return larger.fit(inputs, y, sample_weight=weights)

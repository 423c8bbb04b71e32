"""scikit-learn's random forest, behind our preprocessing."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.settings import Count
from dsnn_bench.core.sharing import recall
from dsnn_bench.learning.encoding import Encoding
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.encoded import Encoded
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.table import Table

_TREES_A_STEP = 10


@dataclass(kw_only=True, eq=False, repr=False)
class Forest(Encoded):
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
        # A forest is the first trees of any larger one with its seed, so a grid grows only one.
        origin = fingerprint(inputs, y, forest.get_params())
        for trees in [*range(_TREES_A_STEP, self.trees, _TREES_A_STEP), self.trees]:
            forest = recall((origin, trees), partial(_grown, forest, trees, inputs, y))
        self.forest_ = forest

    def shared_stage(self) -> object:
        return "forest", self.get_params() | {"trees": None, "class_weight": None}

    def footprint(self, size: Size) -> Footprint:
        return max(super().footprint(size), Footprint(30.0 * self.trees * size.rows, "trees"))


@dataclass(kw_only=True, eq=False, repr=False)
class ForestClassifier(Forest, Classifier):
    """scikit-learn's random forest."""

    _forest = ensemble.RandomForestClassifier

    def _scores(self, table: Table) -> Floats:
        return self.forest_.predict_proba(_within_float32(self._numbers(table)))


@dataclass(kw_only=True, eq=False, repr=False)
class ForestRegressor(Forest, Regressor):
    """scikit-learn's random forest."""

    _forest = ensemble.RandomForestRegressor

    def _values(self, table: Table) -> Floats:
        return self.forest_.predict(_within_float32(self._numbers(table)))


def _within_float32(inputs: Floats) -> Floats:
    """Trees work in float32, and refuse what overflows it."""
    return inputs.clip(-1e30, 1e30)


def _grown(forest: Any, trees: int, inputs: Floats, y: Array) -> Any:
    larger = copy.copy(forest)
    larger.n_estimators = trees
    larger.estimators_ = list(getattr(forest, "estimators_", []))
    return larger.fit(inputs, y)

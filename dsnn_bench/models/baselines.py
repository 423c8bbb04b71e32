"""The standard rivals, from scikit-learn, behind our preprocessing."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from sklearn import ensemble, linear_model, neighbors
from sklearn.utils.class_weight import compute_sample_weight

from dsnn_bench.core.arrays import Array, Floats, Ints, largest_first, one_hot
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import Amount, Count, capped
from dsnn_bench.core.sharing import recall
from dsnn_bench.learning.encoding import Encoding
from dsnn_bench.models.classifier import Classifier, margins_by_class
from dsnn_bench.models.encoded import ENCODING_SETTINGS, Encoded
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.similarity.transformer import SimilaritySettings
from dsnn_bench.table.table import Table

_TREES_A_STEP = 10


@dataclass(kw_only=True, eq=False, repr=False)
class KNN(SimilaritySettings, Encoded):
    _search: ClassVar[type]
    effort = 0.2
    neighbors: Amount = 5
    metric: Literal["euclidean", "gower"] = "euclidean"

    def _needs_complete_rows(self) -> bool:
        return self.metric != "gower"

    def idle_settings(self) -> dict[str, str]:
        if self.metric == "gower":
            of_encoding = dict.fromkeys(ENCODING_SETTINGS, "with `metric: euclidean`")
            return of_encoding | self._idle_similarity_settings()
        return self._idle_similarity_settings("with `metric: gower`")

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        self.count_ = capped(self.neighbors, len(table), len(table), "neighbors")
        if self.metric == "gower":
            self.gower_ = Gower.fit(table, self._gower_options())
            self.rows_, self.y_ = table, y
        else:
            self.search_ = self._search(self.count_, algorithm="brute")
            self.search_.fit(self._learn_numbers(table), y)

    def footprint(self, size: Size) -> Footprint:
        return size.to_encode("native" if self.metric == "gower" else self.encode)

    def _mean_of_most_similar(self, table: Table, values: Array) -> Floats:
        blocks = self.gower_.blocks(table, self.rows_)
        return np.concatenate(
            [values[largest_first(near, self.count_)].mean(axis=1) for _, near in blocks]
        )


@dataclass(kw_only=True, eq=False, repr=False)
class KNNClassifier(KNN, Classifier):
    """A vote of the nearest training rows, by Euclidean distance or by Gower's similarity."""

    _search = neighbors.KNeighborsClassifier

    def _scores(self, table: Table) -> Floats:
        if self.metric == "euclidean":
            return self.search_.predict_proba(self._numbers(table))
        return self._mean_of_most_similar(table, one_hot(self.y_, len(self.classes_)))


@dataclass(kw_only=True, eq=False, repr=False)
class KNNRegressor(KNN, Regressor):
    """The mean of the nearest training rows."""

    _search = neighbors.KNeighborsRegressor

    def _values(self, table: Table) -> Floats:
        if self.metric == "euclidean":
            return self.search_.predict(self._numbers(table))
        return self._mean_of_most_similar(table, self.y_)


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


@dataclass(kw_only=True, eq=False, repr=False)
class LinearClassifier(Encoded, Classifier):
    """Logistic regression, or with `loss: squared` the thesis's regression on class indicators."""

    effort = 0.2
    loss: Literal["logistic", "squared"] = "logistic"
    C: Annotated[float, Field(gt=0)] = 1.0

    def gives_probabilities(self) -> bool:
        return self.loss == "logistic"

    def _trains_with_weights(self) -> bool:
        return True

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        if self.loss == "logistic":
            self.linear_ = linear_model.LogisticRegression(max_iter=1000)
            is_renamed = "alpha" in self.linear_.get_params()  # from scikit-learn 1.10
            self.linear_.set_params(**{"alpha": 1 / self.C} if is_renamed else {"C": self.C})
        else:
            self.linear_ = linear_model.RidgeClassifier(alpha=1 / (2 * self.C))
        self.linear_.set_params(class_weight=self._weights_by_index())
        self.linear_.fit(self._learn_numbers(table), y)

    def _scores(self, table: Table) -> Floats:
        if self.loss == "logistic":
            return self.linear_.predict_proba(self._numbers(table))
        return margins_by_class(self.linear_.decision_function(self._numbers(table)))


@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegressor(Encoded, Regressor):
    """Ridge regression, with a ridge term of 1 / `C`."""

    effort = 0.2
    C: Annotated[float, Field(gt=0)] = 1.0

    def _fit(self, table: Table, y: Floats, seed: int) -> None:
        self.linear_ = linear_model.Ridge(alpha=1 / self.C).fit(self._learn_numbers(table), y)

    def _values(self, table: Table) -> Floats:
        return self.linear_.predict(self._numbers(table))


@dataclass(kw_only=True, eq=False, repr=False)
class PerceptronClassifier(Encoded, Classifier):
    """Rosenblatt's perceptron, one for each class.

    With `pocket`, it keeps the epoch that gets most training rows right, and not the last.
    """

    effort = 0.2
    epochs: Count = 1000
    pocket: bool = False

    def gives_probabilities(self) -> bool:
        return False

    def _trains_with_weights(self) -> bool:
        return True

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        inputs, weights = self._learn_numbers(table), self._weights_by_index()
        if self.pocket:
            rng = generator(seed, "order")
            self.perceptron_ = _pocket_perceptron(inputs, y, weights, self.epochs, rng)
        else:
            self.perceptron_ = linear_model.Perceptron(max_iter=self.epochs, random_state=seed)
            self.perceptron_.set_params(class_weight=weights).fit(inputs, y)

    def _scores(self, table: Table) -> Floats:
        return margins_by_class(self.perceptron_.decision_function(self._numbers(table)))


def _pocket_perceptron(
    inputs: Floats, y: Ints, weights: dict[int, float] | None, epochs: int, rng: np.random.Generator
) -> linear_model.Perceptron:
    current = best = linear_model.Perceptron(shuffle=False, class_weight=weights)
    fewest_errors, classes, costs = np.inf, np.unique(y), compute_sample_weight(weights, y)
    for _ in range(epochs):
        order = rng.permutation(len(y))
        current.partial_fit(inputs[order], y[order], classes)
        if (errors := costs @ (current.predict(inputs) != y)) < fewest_errors:
            best, fewest_errors = copy.deepcopy(current), errors
        if not errors:
            break
    return best

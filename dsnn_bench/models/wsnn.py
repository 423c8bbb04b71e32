"""The weighted similarity network: the one to choose for a mixed table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from dsnn_bench.core.arrays import Array, Floats, Ints, class_indicators
from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import Amount, amount_within, capped
from dsnn_bench.learning.shapley import choose_references, shapley_values
from dsnn_bench.learning.snn.prototypes import PrototypeMethod, choose_prototypes
from dsnn_bench.learning.snn.relief import relief_weights
from dsnn_bench.learning.validation import row_worths
from dsnn_bench.learning.wsnn.blend import Terms
from dsnn_bench.learning.wsnn.numeric.bounds import bounds_of
from dsnn_bench.learning.wsnn.numeric.output import train_for_numbers
from dsnn_bench.learning.wsnn.stacking import stack_for_classes
from dsnn_bench.learning.wsnn.targets import Classes
from dsnn_bench.learning.wsnn.training import MOST_EXACT_ROWS, Reading, Recipe, train_layers
from dsnn_bench.models.base import Learner
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.models.snn import Weights, footprint_of_choosing
from dsnn_bench.similarity.gower import Gower, GowerOptions
from dsnn_bench.table.table import Table

_MOST_PROTOTYPES = 3000


@dataclass(kw_only=True, eq=False, repr=False)
class WeightedSNN(Explainable, Learner):
    effort = 3.0
    prototypes: Amount | None = None
    prototype_method: PrototypeMethod = "random"
    weights: Weights = "learned"
    aggregation: Terms = "both"

    def check_columns(self, table: Table) -> None:
        self._gower(table)

    def _gower(self, table: Table) -> Gower:
        """For the declared weights, and for the methods that choose prototypes."""
        named = self.weights if isinstance(self.weights, dict) else None
        gower = Gower.fit(table, GowerOptions(weights=named))
        for name, partial in zip(table.names, gower.partials, strict=True):
            if not partial.comparison.is_kernel:
                raise SettingError(f"wsnn needs a positive semi-definite measure for {name!r}")
        return gower

    def _keeps_every_row(self) -> bool:
        """Local experts need learned weights, and would let columns interact."""
        is_default = self.prototypes is None and self.prototype_method == "random"
        return is_default and self.weights == "learned" and self.aggregation != "additive"

    def _count(self, rows: int) -> int:
        return amount_within(self.prototypes or _MOST_PROTOTYPES, rows)

    def _fit_layers(self, shuffled: Table, y: Array, recipe: Recipe, seed: int) -> Reading:
        raise NotImplementedError

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        order = generator(seed, "order").permutation(len(table))
        table, y = table.take(order), y[order]
        gower, strata = self._gower(table), self._strata(y)
        if self.weights == "relieff":
            gower = gower.reweighted(
                relief_weights(table, strata, gower, generator(seed, "weights"))
            )
        chosen = None if self._keeps_every_row() else self._choose(table, strata, gower, seed)
        recipe = Recipe(
            declared=gower.weights,
            terms=self.aggregation,
            learns_weights=self.weights == "learned",
            prototypes=chosen,
            limits_prototypes=self.prototypes is not None,
        )
        reading = self._fit_layers(table, y, recipe, seed)
        self.blend_, self.typical_distances_ = reading.blend, reading.typical_distances
        self.columns_read_ = reading.columns
        indices = slice(None) if chosen is None else chosen
        self.prototypes_, self.prototype_rows_ = table.take(indices), order[indices]
        self.references_ = choose_references(table, strata, self.blend_.between)

        # Per unit of a column's spread, or one that seldom differs would seem to matter most.
        influence = table.by_source(self.blend_.weights * np.sqrt(self.typical_distances_))
        influence /= influence.mean() or 1
        _, sources = table.sources()
        self.feature_weights_ = dict(zip(sources, influence.tolist(), strict=True))

    def _choose(self, shuffled: Table, y: Ints, gower: Gower, seed: int) -> Ints:
        rows = len(shuffled)
        count = capped(self.prototypes or self._count(rows), rows, rows, "prototypes")
        if count == rows or self.prototype_method == "random":
            return np.arange(count)
        rng = generator(seed, "prototypes")
        return choose_prototypes(shuffled, y, gower, count, self.prototype_method, rng)

    def _similarities(self, table: Table) -> Floats:
        return self.blend_.between(table, self.prototypes_)

    def contributions(self, X: Any) -> pd.DataFrame:
        raise NotImplementedError

    def base_of_each_row(self, X: Any) -> Floats:
        """For each row, what its contributions start from."""
        raise NotImplementedError

    def _shares(self, X: Any, score: Callable[[Table], Floats], outputs: Ints) -> pd.DataFrame:
        """Each cell's Shapley value, for the one of the scores that `outputs` names for its row."""
        table = self._prepare(X)
        shares = shapley_values(score, table, outputs, self.references_, self.columns_read_)
        _, sources = table.sources()
        return pd.DataFrame(shares, X.index if isinstance(X, pd.DataFrame) else None, sources)

    def _agreement(self, table: Table, prototypes: Ints) -> Floats:
        """By how much each column brings the pair closer than two rows usually are."""
        pairs = zip(
            self.blend_.distances,
            table.values.T,
            self.prototypes_.values[prototypes].T,
            strict=True,
        )
        distances = np.column_stack([distance(a, b) for distance, a, b in pairs])
        return self.blend_.weights * (self.typical_distances_ - distances)

    def footprint(self, size: Size) -> Footprint:
        columns, count = size.widths["native"], self._count(size.rows)
        learning = min(8.0 * columns * min(size.rows, 200) * size.rows, 4e8)
        keeps_all = self._keeps_every_row()
        solving = 20.0 * min(size.rows, MOST_EXACT_ROWS) ** 2 if keeps_all else 40.0 * count**2
        own = Footprint(max(learning, solving) + super().footprint(size).bytes, "prototypes")
        if keeps_all:
            return own
        return max(own, footprint_of_choosing(size, count, self.prototype_method))

    def artifacts(self) -> dict[str, Any]:
        return (
            {"feature_weights": self.feature_weights_}
            if any(self.feature_weights_.values())
            else {}
        )


@dataclass(kw_only=True, eq=False, repr=False)
class WeightedSNNClassifier(WeightedSNN, Classifier):
    """A similarity network that learns its feature weights, and needs no tuning or imputation.

    By default every training row is a prototype. After `fit`, `feature_weights_` says how much
    each column counts in the similarity that `explain` shows, with a mean of 1.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = WeightedSNNClassifier(random_state=0).fit(X, y)
    >>> max(model.feature_weights_, key=model.feature_weights_.get)[:5]
    'petal'
    """

    def _fit_layers(self, shuffled: Table, y: Ints, recipe: Recipe, seed: int) -> Reading:
        indicators = class_indicators(y)
        trained, reading = train_layers(shuffled, Classes(indicators), recipe, seed)
        worths = row_worths(indicators, shuffled.groups)
        self.stack_ = stack_for_classes(trained, indicators, worths)
        return reading

    def _scores(self, table: Table) -> Floats:
        return softmax(self.stack_.scores(table), axis=1)

    def contributions(self, X: Any) -> pd.DataFrame:
        """Each cell's signed share of the probability of its row's predicted class.

        A row's shares add up to that probability, less the class's entry in `base_values_`.

        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> model = WeightedSNNClassifier(random_state=0).fit(X, y)
        >>> total = model.base_values_[0] + model.contributions(X[:1]).sum(axis=None)
        >>> bool(np.isclose(total, model.predict_proba(X[:1])[0, 0]))
        True
        """
        predicted = self.predict(X)
        return self._shares(X, self._weighted_scores, np.searchsorted(self.classes_, predicted))

    def base_of_each_row(self, X: Any) -> Floats:
        return self.base_values_[np.searchsorted(self.classes_, self.predict(X))]

    @property
    def base_values_(self) -> Floats:
        """For each class, its mean probability on the rows that `contributions` compares with."""
        check_is_fitted(self)
        return self._weighted_scores(self.references_).mean(axis=0)


@dataclass(kw_only=True, eq=False, repr=False)
class WeightedSNNRegressor(WeightedSNN, Regressor):
    """The weighted similarity network for a numeric target, with prediction intervals.

    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = WeightedSNNRegressor(random_state=0).fit(X[:300], y[:300])
    >>> low, high = model.predict_interval(X[300:]).T
    >>> bool(y[300:].between(low, high).mean() > 0.85)
    True
    """

    def _standardise(self, y: Floats) -> Floats:
        self.bounds_ = bounds_of(y)
        return super()._standardise(y)

    def _predictions(self, table: Table) -> Floats:
        return super()._predictions(table).clip(*self.bounds_)

    def _fit_layers(self, shuffled: Table, y: Floats, recipe: Recipe, seed: int) -> Reading:
        self.output_, reading = train_for_numbers(shuffled, y, recipe, seed)
        return reading

    def _values(self, table: Table) -> Floats:
        return self.output_.values(table)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Rows x 2: the ends between which the target lies, for about this share of new rows."""
        if not 0 < coverage < 1:
            raise InputError(f"`coverage` is a share between 0 and 1, such as 0.9; got {coverage}")
        ends = [self.output_.intervals(rows, coverage) for rows in self._blocks(X)]
        return np.sort(self.origin_ + self.unit_ * np.vstack(ends), axis=1).clip(*self.bounds_)

    def contributions(self, X: Any) -> pd.DataFrame:
        """Each cell's signed share of its row's prediction, less `base_value_`."""
        only = np.zeros(len(self._read_table(X)), dtype=int)
        return self._shares(X, lambda table: self._predictions(table)[:, None], only)

    def base_of_each_row(self, X: Any) -> Floats:
        return np.full(len(X), self.base_value_)

    @property
    def base_value_(self) -> float:
        """The mean prediction for the rows that `contributions` compares with."""
        check_is_fitted(self)
        return float(self._predictions(self.references_).mean())

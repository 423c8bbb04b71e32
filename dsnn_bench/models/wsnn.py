"""The weighted similarity network: the one to choose for a mixed table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import Amount, capped
from dsnn_bench.interpretation.shapley import choose_references, shapley_values
from dsnn_bench.learning.snn.column_weights import relief_weights
from dsnn_bench.learning.snn.prototypes import PrototypeMethod, choose_prototypes
from dsnn_bench.learning.validation import effective_row_weights
from dsnn_bench.learning.wsnn.blend import BlendAggregation
from dsnn_bench.learning.wsnn.numeric import train_for_numbers
from dsnn_bench.learning.wsnn.stacking import stack_for_classes
from dsnn_bench.learning.wsnn.targets import Classes
from dsnn_bench.learning.wsnn.training import ColumnUse, LayerSettings, train_layers
from dsnn_bench.models.base import Learner
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.models.snn import Weights
from dsnn_bench.scoring.prediction_intervals import bounds_of, check_coverage
from dsnn_bench.similarity.gower import Gower, GowerOptions
from dsnn_bench.table.own_measure import OwnMeasure
from dsnn_bench.table.table import Table

_MOST_PROTOTYPES = 3000


@dataclass(kw_only=True, eq=False, repr=False)
class WeightedSNN(Explainable, Learner):
    """What the weighted SNN classifier and regressor share.

    Parameters
    ----------
    prototypes
        The number of prototypes, or a percentage of the training rows such as "20%". Giving it
        drops the additive layer. None keeps every row, but at most 3,000 if `prototype_method` or
        `weights` is changed, or with `aggregation="additive"`.
    prototype_method
        How the prototypes are chosen, if not every row is one. See `SNNClassifier` for the methods.
    weights
        The columns' weights. "learned" fits them to the training rows. With any other value, the
        blend is the only layer, and its weights are in fixed proportions: those that ReliefF
        estimates ("relieff"), those of a dict by column name, or those of `features` (None).
    aggregation
        Which parts the model has. With "additive", no columns interact. With "multiplicative",
        there is no additive part or layer. "both" learns how much of each to use.

    Attributes
    ----------
    feature_weights_ : dict of str to float
        How much each column counts in the similarity that `explain` shows, with a mean of 1. This
        describes only the blend. For what the whole model relies on, use `contributions`.
    """

    effort = 3.0
    bytes_per_activation = 0.0  # The activations are summed a block of rows at a time.
    prototypes: Amount | None = None
    prototype_method: PrototypeMethod = "random"
    weights: Weights = "learned"
    aggregation: BlendAggregation = "both"

    def check_columns(self, table: Table) -> None:
        self._gower(table)

    def uses_measures(self) -> bool:
        return True

    def _gower(self, table: Table) -> Gower:
        """Return Gower's similarity, which gives the declared weights and chooses prototypes."""
        named = self.weights if isinstance(self.weights, dict) else None
        gower = Gower.fit(table, GowerOptions(weights=named))
        for name, feature, partial in zip(table.names, table.features, gower.partials, strict=True):
            if not (partial.comparison.is_kernel or isinstance(feature.measure, OwnMeasure)):
                raise SettingError(
                    f"wsnn needs a positive semi-definite measure for {name!r}; "
                    "change or remove that column's `measure`"
                )
        return gower

    def _keeps_every_row(self) -> bool:
        """Return whether every training row is a prototype, however many there are.

        A large table then takes local experts. Those need learned weights, and would let columns
        interact, which `aggregation: additive` rules out.
        """
        is_default = self.prototypes is None and self.prototype_method == "random"
        return is_default and self.weights == "learned" and self.aggregation != "additive"

    def _fit_layers(
        self, shuffled: Table, y: Array, settings: LayerSettings, seed: int
    ) -> ColumnUse:
        raise NotImplementedError

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        order = generator(seed, "order").permutation(len(table))
        table, y = table.take(order), y[order]
        gower, strata = self._gower(table), self._strata(y)
        if self.weights == "relieff":
            rng = generator(seed, "weights")
            gower = gower.reweighted(relief_weights(table, strata, gower, rng))
        chosen = None if self._keeps_every_row() else self._choose(table, strata, gower, seed)
        settings = LayerSettings(
            declared=gower.weights,
            aggregation=self.aggregation,
            learns_weights=self.weights == "learned",
            prototypes=chosen,
            limits_prototypes=self.prototypes is not None,
        )
        column_use = self._fit_layers(table, y, settings, seed)
        self.blend_, self.typical_distances_ = column_use.blend, column_use.typical_distances
        self.columns_read_ = column_use.columns
        indices = slice(None) if chosen is None else chosen
        self.prototypes_, self.prototype_rows_ = table.take(indices), order[indices]
        self.references_ = choose_references(table, strata, self.blend_.between)

        # Each weight is scaled by its column's spread. Otherwise, a column that seldom differs
        # would seem to matter most.
        influence = table.by_source(self.blend_.weights * np.sqrt(self.typical_distances_))
        influence /= influence.mean() or 1
        _, sources = table.sources()
        self.feature_weights_ = dict(zip(sources, influence.tolist(), strict=True))

    def _choose(self, shuffled: Table, y: Ints, gower: Gower, seed: int) -> Ints:
        """Return the prototypes' indices. As the rows are shuffled, the first are random."""
        rows = len(shuffled)
        count = capped(self.prototypes or min(_MOST_PROTOTYPES, rows), rows, rows, "prototypes")
        if count == rows or self.prototype_method == "random":
            return np.arange(count)
        rng = generator(seed, "prototypes")
        return choose_prototypes(shuffled, y, gower, count, self.prototype_method, rng)

    def _similarities(self, table: Table) -> Floats:
        return self.blend_.between(table, self.prototypes_)

    def _outputs(self, table: Table) -> Floats:
        """Return the class probabilities, or the predicted number as one column."""
        raise NotImplementedError

    def _explained_output(self, X: Any) -> Ints:
        """Return, for each row, the column of `_outputs` that its contributions add up to."""
        raise NotImplementedError

    def base_values(self) -> Floats:
        """Return each output's mean on the rows that `contributions` compares with."""
        check_is_fitted(self)
        return self._outputs(self.references_).mean(axis=0)

    def contributions(self, X: Any) -> pd.DataFrame:
        """Estimate how much each cell adds to its row's prediction.

        That is the probability of the predicted class, or the number in the target's unit. The
        values are Shapley values, estimated from a few reference rows. They say what the model
        used, and not what causes the outcome.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        DataFrame of shape (n_rows, n_columns)
            A signed value for each cell, with the training columns and the index of `X`. A row's
            sum is its prediction less `base_value_`, or less its class's entry in `base_values_`.
        """
        return self.contributions_to(X, self._explained_output(X))

    def contributions_to(self, X: Any, outputs: Ints) -> pd.DataFrame:
        """Return the contributions to one output for each row: a class's index, or else 0."""
        table = self._prepare(X)
        shares = shapley_values(self._outputs, table, outputs, self.references_, self.columns_read_)
        _, sources = table.sources()
        return pd.DataFrame(shares, X.index if isinstance(X, pd.DataFrame) else None, sources)

    def _agreement(self, table: Table, prototypes: Ints) -> Floats:
        """Return how much closer each column brings the pair than two rows usually are."""
        partners = self.prototypes_.values[prototypes]
        pairs = zip(self.blend_.distances, table.values.T, partners.T, strict=True)
        distances = np.column_stack([distance(a, b) for distance, a, b in pairs])
        return self.blend_.weights * (self.typical_distances_ - distances)

    def artifacts(self) -> dict[str, Any]:
        if not any(self.feature_weights_.values()):
            return {}
        return {"feature_weights": self.feature_weights_}


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class WeightedSNNClassifier(WeightedSNN, Classifier):
    """A similarity network that learns its feature weights, and needs no tuning or imputation.

    The model predicts a row from its similarity to prototypes, which are training rows that it
    keeps. By default, every training row is one. It learns how much each column should count, and
    combines three layers: a blend of the columns' distances, a distance in a learned embedding,
    and an additive effect of each column.

    Attributes
    ----------
    base_values_ : ndarray of shape (n_classes,)
        For each of `classes_`, the probability that `contributions` start from.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = WeightedSNNClassifier(random_state=0).fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    >>> max(model.feature_weights_, key=model.feature_weights_.get)
    'age'
    >>> model.explain(X[:1], top=2).columns.tolist()
    ['row', 'rank', 'prototype', 'similarity', 'agrees_on']

    A row's contributions and its class's base value add up to the probability of that class.

    >>> total = model.base_values_[1] + model.contributions(X[:1]).iloc[0].sum()
    >>> bool(abs(total - model.predict_proba(X[:1])[0, 1]) < 1e-6)
    True
    """

    def _fit_layers(
        self, shuffled: Table, y: Ints, settings: LayerSettings, seed: int
    ) -> ColumnUse:
        indicators = self._targets(y)
        target = Classes(indicators, shuffled.sample_weight)
        trained, column_use = train_layers(shuffled, target, settings, seed)
        row_weights = effective_row_weights(indicators, shuffled)
        self.stack_ = stack_for_classes(trained, indicators, row_weights)
        return column_use

    def _scores(self, table: Table) -> Floats:
        return softmax(self.stack_.scores(table), axis=1)

    def _outputs(self, table: Table) -> Floats:
        return self._weighted_scores(table)

    def _explained_output(self, X: Any) -> Ints:
        return np.searchsorted(self.classes_, self.predict(X))

    @property
    def base_values_(self) -> Floats:
        """For each class, its mean probability on the rows that `contributions` compares with."""
        return self.base_values()


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class WeightedSNNRegressor(WeightedSNN, Regressor):
    """The weighted similarity network for a numeric target, with prediction intervals.

    The model predicts a row from its similarity to prototypes, which are training rows that it
    keeps. By default, every training row is one. It learns how much each column should count, and
    combines three layers: a blend of the columns' distances, a distance in a learned embedding,
    and an additive effect of each column. A fourth layer adds a linear trend.

    Attributes
    ----------
    base_value_ : float
        The prediction that `contributions` start from.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> cost = 10 * X["age"] + 100 * (X["smoker"] == "yes")
    >>> model = WeightedSNNRegressor(random_state=0).fit(X, cost)
    >>> model.score(X, cost) > 0.8
    True
    >>> low, high = model.predict_interval(X, coverage=0.9).T
    >>> bool((low <= high).all())
    True
    """

    def _standardise(self, y: Floats) -> Floats:
        self.bounds_ = bounds_of(y)
        return super()._standardise(y)

    def _predictions(self, table: Table) -> Floats:
        return super()._predictions(table).clip(*self.bounds_)

    def _fit_layers(
        self, shuffled: Table, y: Floats, settings: LayerSettings, seed: int
    ) -> ColumnUse:
        self.output_, column_use = train_for_numbers(shuffled, y, settings, seed)
        return column_use

    def _values(self, table: Table) -> Floats:
        return self.output_.values(table)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Predict an interval for each row's target.

        The intervals come from the errors on held-out training rows. Their coverage holds on
        average over rows that are like the training rows, and not for every kind of row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.
        coverage : float, default=0.9
            The share of new rows whose target should lie in its interval, between 0 and 1.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The low and the high end of each interval.
        """
        check_coverage(coverage)
        ends = [self.output_.intervals(rows, coverage) for rows in self._blocks(X)]
        return np.sort(self.origin_ + self.unit_ * np.vstack(ends), axis=1).clip(*self.bounds_)

    def _outputs(self, table: Table) -> Floats:
        return self._predictions(table)[:, None]

    def _explained_output(self, X: Any) -> Ints:
        return np.zeros(len(self._read_table(X)), dtype=int)

    @property
    def base_value_(self) -> float:
        """The mean prediction for the rows that `contributions` compares with."""
        return float(self.base_values()[0])

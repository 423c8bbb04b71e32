"""The similarity neural network and its deep extension."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, get_args

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.core.settings import (
    Amount,
    CheckedBy,
    Count,
    NonNegative,
    Positive,
    capped,
    check_settings,
)
from dsnn_bench.learning.clustering import distinct_rows
from dsnn_bench.learning.moments import Projection
from dsnn_bench.learning.network.trainer import Training
from dsnn_bench.learning.snn.prototypes import PrototypeMethod
from dsnn_bench.learning.snn.readout import fit_readout
from dsnn_bench.learning.snn.similarity_layer import LayerOptions, Weighting, fit_similarity_layer
from dsnn_bench.models.base import idle_unless
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.models.mlp import Hidden, LinearOutput, NetworkMixin, layer_sizes
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.similarity.transformer import SimilaritySettings
from dsnn_bench.table.table import Table

_WEIGHTINGS = list(get_args(Weighting))


def _check_weights(weights: Any) -> Any:
    if weights is None or isinstance(weights, Mapping):
        return check_settings(SimilaritySettings, {"weights": weights}, strict=True)["weights"]
    if weights not in _WEIGHTINGS:
        raise SettingError(f"{unknown('value', weights, _WEIGHTINGS)}, or {{column: weight}}")
    return weights


Weights = Annotated[
    Weighting | Mapping[str, float] | None,
    CheckedBy(_check_weights, {"anyOf": [{"enum": [*_WEIGHTINGS, None]}, {"type": "object"}]}),
]


@dataclass(kw_only=True, eq=False, repr=False)
class SimilarityNetwork(Explainable, SimilaritySettings, NetworkMixin):
    """A fixed layer of similarities to prototypes. Subclasses add what is trained on top.

    Parameters
    ----------
    weights
        The columns' weights in the similarity. A dict gives them by name, and a column that it
        leaves out keeps its `weight` from `features`, which is 1 by default. "relieff" estimates
        them by ReliefF, and "learned" by minimising the training loss of a small SNN.
    prototypes
        The number of prototypes, or a percentage of the training rows such as "20%".
    prototype_method
        How the prototypes are chosen among the training rows. "kmeans" takes the row nearest to
        each cluster's centre, and "per_class" does so within each class. "pam" takes medoids,
        "leader" the leaders of the leader algorithm, "random" a uniform sample, and "som" a row for
        each of the busiest units of a Kohonen map.
    p
        The shape of the S-shaped function that turns a similarity into an activation. Smaller
        values make it steeper around a similarity of 0.5.
    autoencoder
        The number of hidden units of an autoencoder. If it is given, rows are compared by the
        activities of those units, and not by their columns.
    """

    prototypes: Amount = "20%"
    prototype_method: PrototypeMethod = "kmeans"
    p: Positive = 0.1
    weights: Weights = None  # type: ignore[assignment]
    autoencoder: Count | None = None

    def check_settings(self) -> None:
        super().check_settings()
        if self.autoencoder and isinstance(self.weights, Mapping):
            problem = (
                "an `autoencoder` replaces the named columns with its hidden units, so they "
                "cannot be weighted by name; drop one of the two"
            )
            raise SettingError(problem, ("weights",))

    def uses_measures(self) -> bool:
        return not self.autoencoder

    def _layer_options(self, count: int) -> LayerOptions:
        weighting: Any = self.weights if isinstance(self.weights, str) else None
        return LayerOptions(
            count, self.prototype_method, self.p, self._gower_options(), weighting, self.autoencoder
        )

    def _fit_layer(self, table: Table, y: Array, seed: int) -> Floats:
        """Choose the prototypes and weights, and return the training rows' activations."""
        distinct = len(distinct_rows(table.values)[0])
        options = self._layer_options(capped(self.prototypes, len(table), distinct, "prototypes"))
        self.projection_: Projection | None
        self.layer_, activations = fit_similarity_layer(table, self._strata(y), options, seed)
        self.prototype_rows_ = self.layer_.indices
        return activations

    def _project(self, activations: Floats) -> Floats:
        return self.projection_.apply(activations) if self.projection_ else activations

    def _network_inputs(self, table: Table) -> Floats:
        return self._project(self.layer_.activations(table))

    def _similarities(self, table: Table) -> Floats:
        return self.layer_.similarities(table)

    def _agreement(self, table: Table, prototypes: Ints) -> Floats | None:
        """Return each column's weight times its partial similarity to the row's prototype."""
        if self.layer_.autoencoder:
            return None
        gower, partners = self.layer_.gower, self.layer_.prototypes.values[prototypes]
        pairs = zip(gower.partials, table.values.T, partners.T, strict=True)
        return np.nan_to_num([partial(a, b) for partial, a, b in pairs]).T * gower.weights

    def shared_stage(self) -> object:
        return self.prototypes, self._layer_options(count=0)

    def artifacts(self) -> dict[str, Any]:
        if not isinstance(self.weights, str) or self.autoencoder:
            return {}
        prototypes = self.layer_.prototypes
        _, names = prototypes.sources()
        weights = prototypes.by_source(self.layer_.gower.weights)
        return {"feature_weights": dict(zip(names, weights.tolist(), strict=True))}


@dataclass(kw_only=True, eq=False, repr=False)
class SNN(SimilarityNetwork):
    """What the SNN classifier and regressor share: a single trained layer.

    Parameters
    ----------
    solver
        How the output layer is trained. "normal" solves a ridge regression by the normal equations.
        "gradient" uses gradient descent, and only then do `rotate`, `loss`, `optimizer`,
        `learning_rate`, `batch_size`, `initial_sd`, `epochs`, `patience` and `validation` apply.
    ridge
        The ridge penalty under `solver="normal"`. With None, it is chosen by leave-one-out error on
        the training rows.
    rotate
        Whether gradient descent gets the activations rotated onto their principal components. That
        is the same linear model, but it converges far sooner.
    unit
        It has no effect, as this model has no trained hidden layer.
    dropout
        It has no effect, as this model has no trained hidden layer.
    inverted_dropout
        It has no effect, as this model has no trained hidden layer.
    """

    solver: Literal["normal", "gradient"] = "normal"
    ridge: NonNegative | None = None
    rotate: bool = True

    def idle_settings(self) -> dict[str, str]:
        descends = self.solver == "gradient"
        training = [field.name for field in fields(Training)]
        return (
            self._idle_similarity_settings()
            | idle_unless(descends, "with `solver: gradient`", ["rotate", *training])
            | idle_unless(not descends, "with `solver: normal`", ["ridge"])
            | dict.fromkeys(["unit", "dropout", "inverted_dropout"], "in `dsnn`'s hidden layers")
        )

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        inputs = self._fit_layer(table, y, seed)
        if self.solver == "normal":
            self.readout_ = fit_readout(
                inputs, self._targets(y), table.groups, self.ridge, table.sample_weight
            )
            return
        # Projecting onto all the components leaves the same linear model, far better conditioned.
        self.projection_ = Projection.fit(inputs, inputs.shape[1]) if self.rotate else None
        self.network_ = self._train(self._project(inputs), table, y, (), seed)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SNNClassifier(SNN, Classifier):
    """Similarities to prototypes, then one output layer.

    This is the similarity neural network (SNN).
    A prototype is a training row that the model keeps. The first layer has a unit for each
    prototype, which responds to a row's Gower similarity to it. So the network takes mixed types
    and missing cells with no encoding or imputation.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = SNNClassifier(prototypes=6, random_state=0).fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    >>> len(model.prototype_rows_)
    6
    """

    def _scores(self, table: Table) -> Floats:
        if self.solver == "normal":
            return self.readout_.probabilities(self.layer_.activations(table))
        return super()._scores(table)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SNNRegressor(LinearOutput, SNN, Regressor):
    """Similarities to prototypes, then a linear output.

    This is the similarity neural network (SNN) for a numeric target.
    A prototype is a training row that the model keeps. The first layer has a unit for each
    prototype, which responds to a row's Gower similarity to it. So the network takes mixed types
    and missing cells with no encoding or imputation.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> cost = 10 * X["age"] + 100 * (X["smoker"] == "yes")
    >>> model = SNNRegressor(prototypes=10, random_state=0).fit(X, cost)
    >>> model.score(X, cost) > 0.8
    True
    """

    def _values(self, table: Table) -> Floats:
        if self.solver == "normal":
            return self.readout_.outputs(self.layer_.activations(table))[:, 0]
        return super()._values(table)


@dataclass(kw_only=True, eq=False, repr=False)
class DSNN(SimilarityNetwork):
    """What the DSNN classifier and regressor share: hidden layers above the similarity layer.

    Parameters
    ----------
    hidden
        The number of hidden units, or a list with the number in each hidden layer.
    components
        The number of principal components of the similarity layer's activations that the hidden
        layers get. With None, they get the activations as they are, as in Buchaca Prats's thesis.
    """

    effort = 4.0
    hidden: Hidden = 800
    components: Count | None = 96

    def idle_settings(self) -> dict[str, str]:
        return self._idle_similarity_settings() | super().idle_settings()

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        inputs = self._fit_layer(table, y, seed)
        self.projection_ = Projection.fit(inputs, self.components) if self.components else None
        self.network_ = self._train(self._project(inputs), table, y, layer_sizes(self.hidden), seed)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class DSNNClassifier(DSNN, Classifier):
    """Similarities to prototypes, then hidden layers trained by backpropagation.

    This is the deep similarity neural network (DSNN).
    A prototype is a training row that the model keeps. The first layer has a unit for each
    prototype, which responds to a row's Gower similarity to it. So the network takes mixed types
    and missing cells with no encoding or imputation.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = DSNNClassifier(prototypes=10, hidden=32, validation=0, random_state=0).fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    """


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class DSNNRegressor(LinearOutput, DSNN, Regressor):
    """Similarities to prototypes, then hidden layers and a linear output.

    This is the deep similarity neural network (DSNN) for a numeric target.
    A prototype is a training row that the model keeps. The first layer has a unit for each
    prototype, which responds to a row's Gower similarity to it. So the network takes mixed types
    and missing cells with no encoding or imputation.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> cost = 10 * X["age"] + 100 * (X["smoker"] == "yes")
    >>> model = DSNNRegressor(prototypes=10, hidden=32, validation=0, random_state=0).fit(X, cost)
    >>> model.score(X, cost) > 0.8
    True
    """

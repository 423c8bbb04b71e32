"""The similarity neural network and its deep extension."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar, Literal, get_args

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.core.settings import (
    Amount,
    CheckedBy,
    Count,
    NonNegative,
    Positive,
    amount_within,
    capped,
    check_settings,
)
from dsnn_bench.learning.clustering import distinct_rows
from dsnn_bench.learning.network.projection import Projection
from dsnn_bench.learning.network.trainer import Training
from dsnn_bench.learning.snn.prototypes import PrototypeMethod, bytes_to_choose
from dsnn_bench.learning.snn.readout import Readout, fit_numeric_readout, fit_readout
from dsnn_bench.learning.snn.similarity_layer import LayerOptions, Weighting, fit_similarity_layer
from dsnn_bench.models.base import idle_unless
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.models.network_mixin import (
    Hidden,
    LinearOutput,
    NetworkMixin,
    class_probabilities,
    layer_sizes,
)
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
    Any, CheckedBy(_check_weights, {"anyOf": [{"enum": [*_WEIGHTINGS, None]}, {"type": "object"}]})
]


@dataclass(kw_only=True, eq=False, repr=False)
class SimilarityNetwork(Explainable, SimilaritySettings, NetworkMixin):
    """A fixed layer of similarities to prototypes. Subclasses add what is trained on top."""

    prototypes: Amount = "20%"
    prototype_method: PrototypeMethod = "kmeans"
    p: Positive = 0.1
    weights: Weights = None
    autoencoder: Count | None = None

    def check_settings(self) -> None:
        super().check_settings()
        if self.autoencoder and isinstance(self.weights, Mapping):
            problem = "named columns are gone behind an `autoencoder`; drop one of the two"
            raise SettingError(problem, ("weights",))

    def _layer_options(self, count: int) -> LayerOptions:
        weighting: Any = self.weights if isinstance(self.weights, str) else None
        return LayerOptions(
            count, self.prototype_method, self.p, self._gower_options(), weighting, self.autoencoder
        )

    def _fit_layer(self, table: Table, y: Array, seed: int) -> Floats:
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
        if self.layer_.autoencoder:
            return None
        gower, partners = self.layer_.gower, self.layer_.prototypes.values[prototypes]
        pairs = zip(gower.partials, table.values.T, partners.T, strict=True)
        return np.nan_to_num([partial(a, b) for partial, a, b in pairs]).T * gower.weights

    def shared_stage(self) -> object:
        return self.prototypes, self._layer_options(count=0)

    def footprint(self, size: Size) -> Footprint:
        count = amount_within(self.prototypes, size.rows)
        layer = float(count) * (4 * size.rows + 24 * min(size.rows, 10**4) + 40 * count)
        if self.autoencoder:
            before = Footprint(size.to_encode("ranks").bytes, "autoencoder")
        else:
            before = footprint_of_choosing(size, count, self.prototype_method)
        return max(before, Footprint(layer, "prototypes"))

    def artifacts(self) -> dict[str, Any]:
        if not isinstance(self.weights, str) or self.autoencoder:
            return {}
        prototypes = self.layer_.prototypes
        (_, names), weights = prototypes.sources(), prototypes.by_source(self.layer_.gower.weights)
        return {"feature_weights": dict(zip(names, weights.tolist(), strict=True))}


@dataclass(kw_only=True, eq=False, repr=False)
class SNN(SimilarityNetwork):
    _fit_readout: ClassVar[Callable[..., Readout]]
    solver: Literal["normal", "gradient"] = "normal"
    ridge: NonNegative | None = None
    rotate: bool = True

    def idle_settings(self) -> dict[str, str]:
        descends, training = self.solver == "gradient", [field.name for field in fields(Training)]
        return (
            self._idle_similarity_settings()
            | idle_unless(descends, "with `solver: gradient`", ["rotate", *training])
            | idle_unless(not descends, "with `solver: normal`", ["ridge"])
            | dict.fromkeys(["unit", "dropout", "inverted_dropout"], "in `dsnn`'s hidden layers")
        )

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        inputs = self._fit_layer(table, y, seed)
        if self.solver == "normal":
            self.readout_ = type(self)._fit_readout(inputs, y, table.groups, self.ridge)
            return
        # Onto all the components: the same linear model, but far better conditioned.
        self.projection_ = Projection.fit(inputs, inputs.shape[1]) if self.rotate else None
        self.network_ = self._train(self._project(inputs), y, table.groups, (), seed)


@dataclass(kw_only=True, eq=False, repr=False)
class SNNClassifier(SNN, Classifier):
    """Similarities to prototypes, then one output layer.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> SNNClassifier(prototypes="20%", random_state=0).fit(X, y).score(X, y) > 0.9
    True
    """

    _fit_readout = fit_readout

    def _scores(self, table: Table) -> Floats:
        if self.solver == "normal":
            return self.readout_.probabilities(self.layer_.activations(table))
        return class_probabilities(self.network_, self._network_inputs(table))


@dataclass(kw_only=True, eq=False, repr=False)
class SNNRegressor(LinearOutput, SNN, Regressor):
    """Similarities to prototypes, then a linear output.

    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> SNNRegressor(random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.4
    True
    """

    _fit_readout = fit_numeric_readout

    def _values(self, table: Table) -> Floats:
        if self.solver == "normal":
            return self.readout_.outputs(self.layer_.activations(table))[:, 0]
        return super()._values(table)


@dataclass(kw_only=True, eq=False, repr=False)
class DSNN(SimilarityNetwork):
    effort = 4.0
    hidden: Hidden = 800
    components: Count | None = 96

    def idle_settings(self) -> dict[str, str]:
        return self._idle_similarity_settings() | self._idle_training_settings()

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        inputs = self._fit_layer(table, y, seed)
        self.projection_ = Projection.fit(inputs, self.components) if self.components else None
        hidden = layer_sizes(self.hidden)
        self.network_ = self._train(self._project(inputs), y, table.groups, hidden, seed)

    def footprint(self, size: Size) -> Footprint:
        count = amount_within(self.prototypes, size.rows)
        network = self._network_bytes(
            min(count, self.components or count), layer_sizes(self.hidden)
        )
        return max(super().footprint(size), Footprint(network, "hidden"))


@dataclass(kw_only=True, eq=False, repr=False)
class DSNNClassifier(DSNN, Classifier):
    """Similarities to prototypes, then hidden layers trained by backpropagation.

    `components=None` feeds the hidden layers the activations as they are, as the thesis does.
    """

    def _scores(self, table: Table) -> Floats:
        return class_probabilities(self.network_, self._network_inputs(table))


@dataclass(kw_only=True, eq=False, repr=False)
class DSNNRegressor(LinearOutput, DSNN, Regressor):
    """Similarities to prototypes, then hidden layers and a linear output."""


def footprint_of_choosing(size: Size, count: int, method: PrototypeMethod) -> Footprint:
    need = bytes_to_choose(size.rows, size.widths["ranks"], count, method)
    return Footprint(need, "prototype_method")

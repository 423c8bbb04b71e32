"""One record for each kind of model."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dsnn_bench.kinds import stock_spaces
from dsnn_bench.kinds.stock_spaces import Space

TypeNames = Mapping[str, str]
"""Maps a module to the names of some of its classes, separated by spaces."""


@dataclass(frozen=True, eq=False)
class ModelKind:
    """The record of one kind of model.

    It gives its classes by name, so that a report can read it without importing any model.
    """

    name: str
    """The model's name in a spec."""
    noun: str
    """The model's name in the methods paragraph of a report."""
    module: str
    classifier: str
    regressor: str | None = None
    stores: TypeNames = field(default_factory=dict)
    """The types that its model file holds, besides its own classes and those of every model."""
    space: Space = field(default_factory=dict)
    """The stock space: what `search` draws from, unless the spec gives that setting."""
    tolerance: float = 0.5
    """How far `verify` lets a score move: points of accuracy, or percent of the baseline's RMSE."""
    keeps_rows: bool = False
    """Whether its model file holds training rows, or averages of so few that some are rows."""
    leaks: bool = False
    """Whether the model sees test targets. Such a diagnostic is never ranked or saved."""

    @property
    def class_names(self) -> dict[str, str]:
        """The name of the estimator class for each task that the model supports."""
        names = {"classification": self.classifier, "regression": self.regressor}
        return {task: name for task, name in names.items() if name}

    def class_for(self, task: str) -> type[Any]:
        """Import the model's `Learner` class for a task. Its annotated fields are the settings."""
        return getattr(importlib.import_module(self.module), self.class_names[task])

    @property
    def stored_types(self) -> set[str]:
        """The import paths of the model's own classes, and of the types in `stores`."""
        return paths_of({self.module: " ".join(self.class_names.values())}) | paths_of(self.stores)


_LAYER = {"dsnn_bench.learning.snn.similarity_layer": "Autoencoder SimilarityLayer"}
_NETWORK = {"dsnn_bench.learning.network.feedforward": "Network"}
_PROJECTION = {"dsnn_bench.learning.moments": "Projection"}
_READOUT = {"dsnn_bench.learning.snn.readout": "Readout"}
_NATIVE_FRAME = {"dsnn_bench.models.foreign.frames": "FrameStyle"}

LINEAR = ModelKind(
    name="linear",
    noun="L2-regularised linear model",
    module="dsnn_bench.models.linear",
    classifier="LinearClassifier",
    regressor="LinearRegressor",
    stores={"dsnn_bench.learning.splines": "Spline"},
    space=stock_spaces.LINEAR,
)
EXTERNAL = ModelKind(
    name="estimator",
    noun="scikit-learn-compatible estimator",
    module="dsnn_bench.models.external",
    classifier="ExternalClassifier",
    regressor="ExternalRegressor",
    stores=_NATIVE_FRAME,
)
"""The kind of a label that has `estimator` or `steps` in place of `model`."""

ENSEMBLE = ModelKind(
    name="ensemble",
    noun="ensemble",
    module="dsnn_bench.models.ensemble",
    classifier="EnsembleClassifier",
    regressor="EnsembleRegressor",
)
"""The kind of a label with `members`. It has no settings or fits, so it is not in `KINDS`."""

_RECORDS = [
    ModelKind(
        name="snn",
        noun="similarity neural network",
        module="dsnn_bench.models.snn",
        classifier="SNNClassifier",
        regressor="SNNRegressor",
        stores=_LAYER | _NETWORK | _PROJECTION | _READOUT,
        space=stock_spaces.SNN,
        tolerance=0.1,
        keeps_rows=True,
    ),
    ModelKind(
        name="dsnn",
        noun="deep similarity neural network",
        module="dsnn_bench.models.snn",
        classifier="DSNNClassifier",
        regressor="DSNNRegressor",
        stores=_LAYER | _NETWORK | _PROJECTION,
        space=stock_spaces.DSNN,
        tolerance=0.3,
        keeps_rows=True,
    ),
    ModelKind(
        name="mlp",
        noun="multilayer perceptron",
        module="dsnn_bench.models.mlp",
        classifier="MLPClassifier",
        regressor="MLPRegressor",
        stores=_NETWORK,
        space=stock_spaces.MLP,
        tolerance=2.0,
    ),
    ModelKind(
        name="knn",
        noun="k-nearest neighbours",
        module="dsnn_bench.models.knn",
        classifier="KNNClassifier",
        regressor="KNNRegressor",
        space=stock_spaces.KNN,
        tolerance=0.1,
        keeps_rows=True,
    ),
    ModelKind(
        name="rf",
        noun="random forest",
        module="dsnn_bench.models.forest",
        classifier="ForestClassifier",
        regressor="ForestRegressor",
        space=stock_spaces.FOREST,
        tolerance=0.1,
    ),
    ModelKind(
        name="rbf",
        noun="radial basis function network",
        module="dsnn_bench.models.rbf",
        classifier="RBFClassifier",
        regressor="RBFRegressor",
        stores=_READOUT,
        space=stock_spaces.RBF,
        keeps_rows=True,
    ),
    ModelKind(
        name="perceptron",
        noun="linear perceptron",
        module="dsnn_bench.models.linear",
        classifier="PerceptronClassifier",
    ),
    LINEAR,
    ModelKind(
        name="som",
        noun="Kohonen map",
        module="dsnn_bench.models.kohonen",
        classifier="SOMClassifier",
        stores={
            "dsnn_bench.learning.som.lattice": "ColumnGroup Euclidean Lattice PlainMean ShareGroup"
        },
        space=stock_spaces.SOM,
        keeps_rows=True,
    ),
    ModelKind(
        name="svm",
        noun="support vector machine",
        module="dsnn_bench.models.svm",
        classifier="SVMClassifier",
        regressor="SVMRegressor",
        space=stock_spaces.SVM,
        keeps_rows=True,
    ),
    ModelKind(
        name="wsnn",
        noun="weighted similarity neural network",
        module="dsnn_bench.models.wsnn",
        classifier="WeightedSNNClassifier",
        regressor="WeightedSNNRegressor",
        stores={
            **_READOUT,
            "dsnn_bench.learning.wsnn.additive": "AdditiveLayer Knots",
            "dsnn_bench.learning.wsnn.blend": "Blend",
            "dsnn_bench.learning.wsnn.columns": "Axes Distance RankAndGap RankAndSize",
            "dsnn_bench.learning.wsnn.embedding": "Embedding",
            "dsnn_bench.learning.wsnn.experts": "Experts Regions",
            "dsnn_bench.learning.wsnn.kernel_layer": "KernelLayer",
            "dsnn_bench.learning.wsnn.numeric": "NumericOutput Unwarped",
            "dsnn_bench.learning.wsnn.stacking": "Stack",
            "dsnn_bench.learning.wsnn.trend": "Trend",
        },
        keeps_rows=True,
    ),
    ModelKind(
        name="boosting",
        noun="scikit-learn's histogram gradient boosting",
        module="dsnn_bench.models.boosters.histogram",
        classifier="BoostingClassifier",
        regressor="BoostingRegressor",
        stores=_NATIVE_FRAME,
        space=stock_spaces.BOOSTING,
    ),
    ModelKind(
        name="lightgbm",
        noun="gradient-boosted trees by LightGBM",
        module="dsnn_bench.models.boosters.lightgbm",
        classifier="LightGBMClassifier",
        regressor="LightGBMRegressor",
        stores=_NATIVE_FRAME | {"dsnn_bench.models.boosters.lightgbm": "LightGBMTrees"},
        space=stock_spaces.LIGHTGBM,
    ),
    ModelKind(
        name="catboost",
        noun="gradient-boosted trees by CatBoost",
        module="dsnn_bench.models.boosters.catboost",
        classifier="CatBoostClassifier",
        regressor="CatBoostRegressor",
        stores=_NATIVE_FRAME | {"dsnn_bench.models.boosters.catboost": "CatBoostTrees"},
        space=stock_spaces.CATBOOST,
    ),
    ModelKind(
        name="xgboost",
        noun="gradient-boosted trees by XGBoost",
        module="dsnn_bench.models.boosters.xgboost",
        classifier="XGBoostClassifier",
        regressor="XGBoostRegressor",
        stores=_NATIVE_FRAME | {"dsnn_bench.models.boosters.xgboost": "XGBoostTrees"},
        space=stock_spaces.XGBOOST,
    ),
    ModelKind(
        name="leaky_dsnn",
        noun="deep similarity neural network stopped on the test fold",
        module="dsnn_bench.diagnostics.leaky_networks",
        classifier="LeakyDSNN",
        leaks=True,
    ),
    ModelKind(
        name="leaky_mlp",
        noun="multilayer perceptron stopped on the test fold",
        module="dsnn_bench.diagnostics.leaky_networks",
        classifier="LeakyMLP",
        leaks=True,
    ),
    EXTERNAL,
]

KINDS = {kind.name: kind for kind in _RECORDS}


def paths_of(types: TypeNames) -> set[str]:
    """Return the full import path of each of these types."""
    return {f"{module}.{name}" for module, names in types.items() for name in names.split()}


def stored_kind(name: str) -> ModelKind:
    """Return the kind that a stored run names for a label. It may be the ensemble."""
    return ENSEMBLE if name == ENSEMBLE.name else KINDS[name]


def kinds_for(task: str) -> list[ModelKind]:
    return [kind for kind in _RECORDS if task in kind.class_names]


def models_for(task: str) -> dict[str, ModelKind]:
    """Return, by name, the built-in models for a task that do not see test targets."""
    return {kind.name: kind for kind in kinds_for(task) if not kind.leaks and kind is not EXTERNAL}

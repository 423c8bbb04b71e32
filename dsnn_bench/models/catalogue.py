"""The models that a spec can name."""

from dsnn_bench.models.baselines import (
    ForestClassifier,
    ForestRegressor,
    KNNClassifier,
    KNNRegressor,
    LinearClassifier,
    LinearRegressor,
    PerceptronClassifier,
)
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.kohonen import SOMClassifier
from dsnn_bench.models.mlp import MLPClassifier, MLPRegressor
from dsnn_bench.models.rbf import RBFClassifier, RBFRegressor
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.models.snn import DSNNClassifier, DSNNRegressor, SNNClassifier, SNNRegressor
from dsnn_bench.models.svm import SVMClassifier, SVMRegressor
from dsnn_bench.models.wsnn import WeightedSNNClassifier, WeightedSNNRegressor

MODELS: dict[str, type[Classifier]] = {
    "snn": SNNClassifier,
    "dsnn": DSNNClassifier,
    "mlp": MLPClassifier,
    "knn": KNNClassifier,
    "rf": ForestClassifier,
    "rbf": RBFClassifier,
    "perceptron": PerceptronClassifier,
    "linear": LinearClassifier,
    "som": SOMClassifier,
    "svm": SVMClassifier,
    "wsnn": WeightedSNNClassifier,
}
REGRESSORS: dict[str, type[Regressor]] = {
    "snn": SNNRegressor,
    "dsnn": DSNNRegressor,
    "mlp": MLPRegressor,
    "knn": KNNRegressor,
    "rf": ForestRegressor,
    "rbf": RBFRegressor,
    "linear": LinearRegressor,
    "svm": SVMRegressor,
    "wsnn": WeightedSNNRegressor,
}

"""The models that a spec can name."""

from dsnn_bench.models.base import Classifier
from dsnn_bench.models.baselines import (
    ForestClassifier,
    KNNClassifier,
    LinearClassifier,
    PerceptronClassifier,
)
from dsnn_bench.models.kohonen import SOMClassifier
from dsnn_bench.models.mlp import MLPClassifier
from dsnn_bench.models.rbf import RBFClassifier
from dsnn_bench.models.snn import DSNNClassifier, SNNClassifier
from dsnn_bench.models.svm import SVMClassifier
from dsnn_bench.models.wsnn import WeightedSNNClassifier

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

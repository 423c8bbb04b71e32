"""The types that a model file may hold, besides those that skops itself trusts."""

import shlex
from collections.abc import Iterable

from dsnn_bench.kinds.catalogue import ENSEMBLE, KINDS, paths_of

_OF_ANY_MODEL = {
    "dsnn_bench.learning.encoding": "Encoder",
    "dsnn_bench.learning.imputation": "Imputer",
    "dsnn_bench.learning.parts.dates": "DateParts",
    "dsnn_bench.learning.parts.derived": "Derived",
    "dsnn_bench.learning.parts.expansion": "Expansion",
    "dsnn_bench.learning.parts.texts": "TextParts",
    "dsnn_bench.scoring.prediction_intervals": "ErrorDistribution PredictionIntervals",
    "dsnn_bench.similarity.aggregation": "Aggregation",
    "dsnn_bench.similarity.gower": "Gower",
    "dsnn_bench.similarity.custom": "Custom NearestKernel",
    "dsnn_bench.similarity.partial": "Arc Equality Gap Overlap Partial Presence",
    "dsnn_bench.similarity.cosine": "Vocabulary",
    "dsnn_bench.table.dataset": "Conventions Extent Profile Timeline",
    "dsnn_bench.table.falloff": "Inverse Power",
    "dsnn_bench.table.features": (
        "AsymmetricBinary Binary Circular Date FreeText Fuzzy Linguistic Nominal Numeric Ordinal"
    ),
    "dsnn_bench.table.own_measure": "OwnMeasure",
    "dsnn_bench.table.schema": "Schema",
    "dsnn_bench.table.table": "Part Table",
    "dsnn_bench.models.foreign.description": "Description",
}
_DISTANCES = (
    "BrayCurtis Canberra Chebyshev Dice Euclidean Hamming Haversine Jaccard Mahalanobis Manhattan "
    "Minkowski RogersTanimoto RussellRao SEuclidean SokalMichener SokalSneath"
)
_SCIKIT_LEARN = {
    "_loss._loss": "CyHalfTweedieLoss CyHalfTweedieLossIdentity",
    "_loss.loss": "HalfTweedieLoss HalfTweedieLossIdentity",
    "calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "feature_selection._mutual_info": "mutual_info_classif mutual_info_regression",
    "feature_selection._univariate_selection": "chi2 f_classif f_regression r_regression",
    "gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "gaussian_process.kernels": "ConstantKernel Product RBF",
    "metrics._dist_metrics": " ".join(f"{name}Distance64" for name in _DISTANCES.split()),
    "neighbors._ball_tree": "BallTree",
    "neighbors._kd_tree": "KDTree",
    "neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "tree._tree": "Tree",
    "utils._bunch": "Bunch",
    "utils.validation": "check_array",
}
# Histogram boosting holds partial(check_array). A partial can only wrap what is itself trusted.
_OTHERS = {"functools": "partial", "numpy": "dtype"}

SHARED_TYPES = frozenset(
    paths_of(_OF_ANY_MODEL | _OTHERS) | {f"sklearn.{path}" for path in paths_of(_SCIKIT_LEARN)}
)
TRUSTED_TYPES = SHARED_TYPES.union(
    ENSEMBLE.stored_types, *(kind.stored_types for kind in KINDS.values() if not kind.leaks)
)


def trust_options(types: Iterable[str]) -> str:
    """Return the `--trust` options that allow these types, quoted for a shell."""
    return shlex.join(word for name in types for word in ("--trust", name))

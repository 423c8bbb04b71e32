"""The types that a model file may hold, besides those that skops itself trusts."""

_OURS = {
    "learning.encoding": "Encoder",
    "learning.imputation": "Imputer",
    "learning.network.autoencoder": "Autoencoder",
    "learning.network.feedforward": "Network",
    "learning.network.projection": "Projection",
    "learning.snn.readout": "Readout",
    "learning.snn.similarity_layer": "SimilarityLayer",
    "learning.som.lattice": "ColumnGroup Euclidean Lattice PlainMean ShareGroup",
    "learning.wsnn.additive": "AdditiveLayer",
    "learning.wsnn.blend": "Blend",
    "learning.wsnn.coordinates": "Axes",
    "learning.wsnn.distances": "Distance RankAndGap Scale",
    "learning.wsnn.embedding": "Embedding",
    "learning.wsnn.experts": "Experts Regions",
    "learning.wsnn.kernel_layer": "KernelLayer",
    "learning.wsnn.numeric.intervals": "Errors",
    "learning.wsnn.numeric.output": "NumericOutput",
    "learning.wsnn.numeric.warp": "Unwarped",
    "learning.wsnn.shapes": "Knots",
    "learning.wsnn.stacking": "Stack",
    "learning.wsnn.trend": "Trend",
    "models.baselines": (
        "ForestClassifier KNNClassifier LinearClassifier PerceptronClassifier "
        "ForestRegressor KNNRegressor LinearRegressor"
    ),
    "models.external": "ExternalClassifier ExternalRegressor",
    "models.kohonen": "SOMClassifier",
    "models.mlp": "MLPClassifier MLPRegressor",
    "models.rbf": "RBFClassifier RBFRegressor",
    "models.snn": "DSNNClassifier DSNNRegressor SNNClassifier SNNRegressor",
    "models.svm": "SVMClassifier SVMRegressor",
    "models.wsnn": "WeightedSNNClassifier WeightedSNNRegressor",
    "similarity.aggregation": "Aggregation",
    "similarity.gower": "Gower",
    "similarity.partial": "Arc Equality Gap Overlap Partial Presence",
    "table.dataset": "Conventions",
    "table.falloff": "Inverse Power",
    "table.features": "AsymmetricBinary Binary Circular Fuzzy Linguistic Nominal Numeric Ordinal",
    "table.schema": "Schema",
    "table.table": "Table",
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
    "gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "gaussian_process.kernels": "ConstantKernel Product RBF",
    "metrics._dist_metrics": " ".join(f"{name}Distance64" for name in _DISTANCES.split()),
    "neighbors._ball_tree": "BallTree",
    "neighbors._kd_tree": "KDTree",
    "neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "tree._tree": "Tree",
    "utils.validation": "check_array",
}
# Histogram boosting holds partial(check_array). A partial can only wrap what is itself trusted.
_STANDARD_LIBRARY = frozenset({"functools.partial"})

TRUSTED_TYPES = _STANDARD_LIBRARY | frozenset(
    f"{package}.{module}.{name}"
    for package, modules in {"dsnn_bench": _OURS, "sklearn": _SCIKIT_LEARN}.items()
    for module, names in modules.items()
    for name in names.split()
)

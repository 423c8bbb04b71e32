"""Each model, small enough for tests, and the variants that take another path through it."""

from sklearn.base import clone
from support import FEATURES

from dsnn_bench.kinds.catalogue import models_for
from dsnn_bench.models.external import ExternalClassifier, ExternalRegressor

MODELS, REGRESSORS = (
    {name: kind.class_for(task) for name, kind in models_for(task).items()}
    for task in ("classification", "regression")
)
"""The class of every record in the catalogue, so that a new one is tested at once."""

SMALL = {
    "dsnn": {"hidden": 24, "learning_rate": 0.02, "epochs": 60},
    "mlp": {"hidden": 24, "learning_rate": 0.02, "epochs": 60},
    "rf": {"trees": 12},
    "som": {"size": 6, "steps": 300},
    "boosting": {"params": {"max_iter": 20, "min_samples_leaf": 5}},
    "lightgbm": {"params": {"n_estimators": 20, "min_child_samples": 5}},
    "catboost": {"params": {"iterations": 20, "depth": 3, "learning_rate": 0.3}},
    "xgboost": {"params": {"n_estimators": 10}},
}
VARIANTS = [
    ("snn", {"solver": "gradient", "learning_rate": 0.05}),
    ("snn", {"weights": "relieff", "prototype_method": "pam", "imputation": "closest"}),
    ("snn", {"weights": "learned", "aggregation": "multiplicative", "measure": "slides"}),
    ("snn", {"autoencoder": 12, "prototype_method": "per_class"}),
    ("dsnn", {"hidden": [16, 8], "unit": "relu", "loss": "squared", "imputation": "mean"}),
    ("dsnn", {"components": None, "prototype_method": "som", "weights": "relieff"}),
    ("mlp", {"optimizer": "sgd", "learning_rate": 0.5, "encode": "codes"}),
    ("snn", {"solver": "gradient", "rotate": False, "learning_rate": 0.1}),
    ("mlp", {"unit": "uncentred_logistic", "initial_sd": 0.1, "inverted_dropout": False}),
    ("perceptron", {"pocket": True, "epochs": 20}),
    ("knn", {"metric": "gower", "neighbors": "8%"}),
    ("rf", {"encode": "native"}),
    ("linear", {"loss": "squared"}),
    ("som", {"encode": "onehot", "missing": "flag", "size": None, "steps": None}),
    ("som", {"encode": "codes"}),
    ("som", {"nominal_update": "memory", "linguistic": "ranks"}),
    ("som", {"nominal_update": "round", "carry_remainder": False}),
    ("som", {"nominal_update": "chance"}),
    ("svm", {"kernel": "rbf"}),
    ("wsnn", {"prototypes": 20, "prototype_method": "kmeans", "weights": "relieff"}),
]
DEFAULTS = [MODELS[name](random_state=0, **SMALL.get(name, {})) for name in MODELS]
EVERY_MODEL = [
    *DEFAULTS,
    *(MODELS[name](random_state=0, **SMALL.get(name, {}) | more) for name, more in VARIANTS),
    ExternalClassifier(
        estimator="sklearn.ensemble.HistGradientBoostingClassifier",
        params={"max_iter": 15},
        encode="native",
        random_state=0,
    ),
]

REGRESSOR_VARIANTS = [
    ("snn", {"solver": "gradient", "learning_rate": 0.05}),
    ("snn", {"weights": "relieff", "prototype_method": "per_class", "imputation": "closest"}),
    ("dsnn", {"hidden": [16, 8], "unit": "relu", "weights": "learned", "prototype_method": "som"}),
    ("knn", {"metric": "gower"}),
    ("rf", {"encode": "native"}),
    ("svm", {"kernel": "rbf", "epsilon": 0.2}),
    ("wsnn", {"prototypes": 30, "prototype_method": "kmeans"}),
    ("wsnn", {"weights": "relieff"}),
    ("wsnn", {"aggregation": "additive"}),
]
DEFAULT_REGRESSORS = [
    kind(random_state=0, **SMALL.get(name, {})) for name, kind in REGRESSORS.items()
]
EVERY_REGRESSOR = [
    *DEFAULT_REGRESSORS,
    *(
        REGRESSORS[name](random_state=0, **SMALL.get(name, {}) | more)
        for name, more in REGRESSOR_VARIANTS
    ),
    ExternalRegressor(
        estimator="sklearn.ensemble.HistGradientBoostingRegressor",
        params={"max_iter": 25},
        encode="native",
        random_state=0,
    ),
]


def fitted(model, frame, y):
    features = {name: FEATURES[name] for name in frame if name in FEATURES}
    return clone(model).set_params(features=features).fit(frame, y)

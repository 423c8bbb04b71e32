"""What `search` draws from, for each model that has settings worth tuning.

A space is written as a spec would write it. The ranges of LightGBM, CatBoost and XGBoost are those
of TabArena (Erickson and others, 2025). Histogram boosting takes LightGBM's, where it has the same
setting. The other spaces are our own, and lie around each model's defaults.
"""

from collections.abc import Mapping
from typing import Any

Space = Mapping[str, Any]
"""Settings with ranges and lists, as a spec writes them."""


def _uniform(low: float, high: float) -> dict[str, Any]:
    return {"range": [low, high]}


def _logarithmic(low: float, high: float) -> dict[str, Any]:
    return {"range": [low, high], "log": True}


_MOST_TREES = 3000
_PATIENCE = 50
"""Boosting stops when this many further trees have not improved the validation loss."""
_BOOSTING_RATE = _logarithmic(0.005, 0.1)

LIGHTGBM: Space = {
    "params": {
        "learning_rate": _BOOSTING_RATE,
        "num_leaves": _logarithmic(2, 200),
        "min_child_samples": _logarithmic(1, 64),
        "colsample_bytree": _uniform(0.4, 1.0),
        "subsample": _uniform(0.7, 1.0),
        "subsample_freq": 1,
        "extra_trees": [False, True],
        "reg_alpha": _uniform(0.0001, 1.0),
        "reg_lambda": _uniform(0.0001, 2.0),
        "min_data_per_group": _logarithmic(2, 100),
        "cat_l2": _logarithmic(0.005, 2.0),
        "cat_smooth": _logarithmic(0.001, 100.0),
        "max_cat_to_onehot": _logarithmic(8, 100),
        "n_estimators": _MOST_TREES,
        "early_stopping_rounds": _PATIENCE,
    }
}

CATBOOST: Space = {
    "params": {
        "learning_rate": _BOOSTING_RATE,
        "depth": _uniform(4, 8),
        "grow_policy": ["SymmetricTree", "Depthwise"],
        "boosting_type": "Plain",
        "bootstrap_type": "Bernoulli",
        "subsample": _uniform(0.7, 1.0),
        "colsample_bylevel": _uniform(0.85, 1.0),
        "l2_leaf_reg": _logarithmic(0.0001, 5.0),
        "leaf_estimation_iterations": _logarithmic(1, 20),
        "one_hot_max_size": _logarithmic(8, 100),
        "model_size_reg": _logarithmic(0.1, 1.5),
        "max_ctr_complexity": _uniform(2, 5),
        "iterations": _MOST_TREES,
        "early_stopping_rounds": _PATIENCE,
    }
}

XGBOOST: Space = {
    "params": {
        "learning_rate": _BOOSTING_RATE,
        "max_depth": _logarithmic(4, 10),
        "max_leaves": _logarithmic(8, 1024),
        "grow_policy": ["depthwise", "lossguide"],
        "min_child_weight": _logarithmic(0.001, 5.0),
        "subsample": _uniform(0.6, 1.0),
        "colsample_bylevel": _uniform(0.6, 1.0),
        "colsample_bynode": _uniform(0.6, 1.0),
        "reg_alpha": _uniform(0.0001, 5.0),
        "reg_lambda": _uniform(0.0001, 5.0),
        "max_cat_to_onehot": _logarithmic(8, 100),
        "n_estimators": _MOST_TREES,
        "early_stopping_rounds": _PATIENCE,
    }
}

BOOSTING: Space = {
    "params": {
        "learning_rate": _BOOSTING_RATE,
        "max_leaf_nodes": _logarithmic(2, 200),
        "min_samples_leaf": _logarithmic(1, 64),
        "max_features": _uniform(0.4, 1.0),
        "l2_regularization": _uniform(0.0001, 2.0),
        "max_iter": _MOST_TREES,
        "early_stopping": True,
        "validation_fraction": 0.2,
        "n_iter_no_change": _PATIENCE,
    }
}

_PROTOTYPES = ["5%", "10%", "20%", "30%"]
_NETWORK = {
    "hidden": _logarithmic(32, 1000),
    "learning_rate": _logarithmic(0.0005, 0.02),
    "dropout": _uniform(0.0, 0.5),
}

SNN: Space = {"prototypes": _PROTOTYPES, "p": _logarithmic(0.01, 1.0), "weights": [None, "relieff"]}
DSNN: Space = {**SNN, **_NETWORK}
MLP: Space = {**_NETWORK, "unit": ["logistic", "relu"]}
KNN: Space = {"neighbors": _logarithmic(1, 50), "metric": ["euclidean", "gower"]}
FOREST: Space = {
    "min_leaf": _logarithmic(1, 30),
    "max_depth": [None, 6, 12],
    "encode": ["onehot", "ranks"],
}
RBF: Space = {"prototypes": _PROTOTYPES, "width": _logarithmic(0.25, 4.0)}
LINEAR: Space = {"C": _logarithmic(0.001, 1000.0)}
SOM: Space = {"size": _uniform(4, 20), "final_radius": _logarithmic(0.25, 2.0)}
SVM: Space = {
    "kernel": ["gower", "rbf"],
    "C": _logarithmic(0.01, 100.0),
    "gamma": _logarithmic(0.001, 1.0),
    "epsilon": _logarithmic(0.01, 0.5),
}

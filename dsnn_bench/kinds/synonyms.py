"""The boosting libraries take many parameters under several names."""

from collections.abc import Mapping

_SYNONYMS: Mapping[str, Mapping[str, str]] = {
    "lightgbm": {
        "boosting_type": "boosting boost",
        "learning_rate": "shrinkage_rate eta",
        "num_leaves": "num_leaf max_leaves max_leaf max_leaf_nodes",
        "min_child_samples": "min_data_in_leaf min_data_per_leaf min_data min_samples_leaf",
        "colsample_bytree": "feature_fraction sub_feature",
        "subsample": "bagging_fraction sub_row bagging",
        "subsample_freq": "bagging_freq",
        "extra_trees": "extra_tree",
        "reg_alpha": "lambda_l1 l1_regularization",
        "reg_lambda": "lambda_l2 lambda l2_regularization",
        "n_estimators": "num_iterations num_iteration n_iter num_tree num_trees num_round "
        "num_rounds nrounds num_boost_round max_iter",
        "early_stopping_rounds": "early_stopping_round early_stopping n_iter_no_change",
    },
    "catboost": {
        "learning_rate": "eta",
        "depth": "max_depth",
        "colsample_bylevel": "rsm",
        "l2_leaf_reg": "reg_lambda",
        "iterations": "n_estimators num_boost_round num_trees",
        "early_stopping_rounds": "od_wait",
    },
    "xgboost": {"learning_rate": "eta", "reg_alpha": "alpha", "reg_lambda": "lambda"},
}


def names_of(library: str, parameter: str) -> list[str]:
    """Return every name of a parameter that a search knows of, with the given name first.

    >>> names_of("xgboost", "learning_rate"), names_of("xgboost", "max_depth")
    (['learning_rate', 'eta'], ['max_depth'])
    """
    return [parameter, *_SYNONYMS.get(library, {}).get(parameter, "").split()]

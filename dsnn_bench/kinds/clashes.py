"""The stock parameters that a search must leave out, because of those that the spec gives."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dsnn_bench.kinds.synonyms import names_of


class Clash(NamedTuple):
    """When a spec sets the parameter `given`, the stock parameters `left_out` are dropped."""

    given: str
    values: tuple[Any, ...] | None
    """The given parameter's values that clash. None stands for any value."""
    left_out: tuple[str, ...]


_OFF = (0, None)
# The stock number of trees is only a ceiling for early stopping, so it is dropped without it.
_CLASHES = {
    "lightgbm": [
        Clash("early_stopping_rounds", _OFF, ("n_estimators",)),
        Clash("boosting_type", ("dart",), ("n_estimators", "early_stopping_rounds")),
        Clash("boosting_type", ("goss",), ("subsample", "subsample_freq")),
        Clash("data_sample_strategy", ("goss",), ("subsample", "subsample_freq")),
    ],
    "catboost": [
        Clash("early_stopping_rounds", _OFF, ("iterations",)),
        Clash("od_pval", None, ("early_stopping_rounds",)),
        Clash("od_type", None, ("early_stopping_rounds",)),
        Clash("bootstrap_type", ("Bayesian", "No"), ("subsample",)),
        Clash("bagging_temperature", None, ("bootstrap_type", "subsample")),
        Clash("mvs_reg", None, ("bootstrap_type",)),
        Clash("boosting_type", ("Ordered",), ("grow_policy",)),
        Clash("monotone_constraints", None, ("grow_policy",)),
    ],
    "xgboost": [Clash("early_stopping_rounds", _OFF, ("n_estimators",))],
    "boosting": [
        Clash("early_stopping", (False,), ("max_iter", "validation_fraction", "n_iter_no_change"))
    ],
}


def fits_with(library: str, stock_name: str, given: Mapping[str, Any]) -> bool:
    """Return whether a stock parameter may be added to the parameters that a spec gives.

    It may not if the spec sets it under any of its names, or sets a parameter that clashes with it.
    """
    if not given.keys().isdisjoint(names_of(library, stock_name)):
        return False
    return not any(
        name in given and (clash.values is None or given[name] in clash.values)
        for clash in _CLASHES.get(library, [])
        if stock_name in clash.left_out
        for name in names_of(library, clash.given)
    )

"""`class_weight`: how much a mistake on each class costs."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.core.levels import as_text, match_levels
from dsnn_bench.core.settings import CheckedBy

BALANCED = "balanced"


def _check(value: Any) -> Any:
    if value is None or value == BALANCED:
        return value
    if not isinstance(value, Mapping):
        raise SettingError(f"expected {BALANCED}, or {{class: weight}}; got {value!r:.60}")
    for weight in value.values():
        if not isinstance(weight, int | float | np.number) or not 0 < weight < np.inf:
            raise SettingError(f"a weight is a number over 0; got {weight!r:.60}")
    return value


ClassWeight = Annotated[
    Any, CheckedBy(_check, {"anyOf": [{"enum": [BALANCED, None]}, {"type": "object"}]})
]


def class_weights(setting: Any, classes: Array, y: Ints) -> Floats:
    """A class that a mapping leaves out weighs 1."""
    if setting == BALANCED:
        return len(y) / (len(classes) * np.bincount(y))
    names, keys = list(map(as_text, classes)), list(map(as_text, setting))
    spelt = [
        key if at is None else names[at]
        for key, at in zip(keys, match_levels(keys, names), strict=True)
    ]
    given = dict(zip(spelt, setting.values(), strict=True))
    # As in scikit-learn, a mapping that weighs every class may name others: a fold can lack one.
    if (strangers := [name for name in given if name not in names]) and set(names) - set(given):
        raise SettingError(unknown("class", strangers[0], names), ("class_weight",))
    return np.array([given.get(name, 1) for name in names], dtype=float)


def reweighted(probabilities: Floats, weights: Floats) -> Floats:
    """What minimising the weighted loss would give a calibrated model (Elkan, 2001)."""
    weighted = probabilities * weights
    return weighted / weighted.sum(axis=1, keepdims=True)

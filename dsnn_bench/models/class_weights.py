"""`class_weight`: how much a mistake on each class costs."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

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
    Literal["balanced"] | Mapping[Any, float] | None,
    CheckedBy(_check, {"anyOf": [{"enum": [BALANCED, None]}, {"type": "object"}]}),
]


def class_weights(setting: Any, classes: Array, y: Ints) -> Floats:
    """Return each class's weight under this setting. A class that a mapping omits weighs 1."""
    if setting == BALANCED:
        return len(y) / (len(classes) * np.bincount(y))
    names, keys = list(map(as_text, classes)), list(map(as_text, setting))
    matched_keys = [
        key if index is None else names[index]
        for key, index in zip(keys, match_levels(keys, names), strict=True)
    ]
    given = dict(zip(matched_keys, setting.values(), strict=True))
    unknown_names = [name for name in given if name not in names]
    # As in scikit-learn, a mapping that covers every class may also name others, because a fold
    # can lack a class.
    if unknown_names and set(names) - set(given):
        raise SettingError(unknown("class", unknown_names[0], names), ("class_weight",))
    return np.array([given.get(name, 1) for name in names], dtype=float)


def reweighted(probabilities: Floats, weights: Floats) -> Floats:
    """Multiply each class's probability by its weight, and scale each row to sum to 1.

    A calibrated model trained on the weighted loss would give the same (Elkan, 2001).
    """
    weighted = probabilities * weights
    return weighted / weighted.sum(axis=1, keepdims=True)

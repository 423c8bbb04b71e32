"""The `measure` setting: how a distance becomes a partial similarity."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any, TypeGuard

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import SettingError, refuse_unknown, unknown
from dsnn_bench.core.importing import check_function_source
from dsnn_bench.core.settings import CheckedBy, Positive, build
from dsnn_bench.table.own_measure import OwnMeasure

FUNCTION = "function"


@dataclass(frozen=True)
class Power:
    """The similarity (1 - z^d)^alpha of a distance z, which is capped at 1."""

    d: Positive = 1.0
    alpha: Positive = 1.0

    def __call__(self, distance: Floats) -> Floats:
        return (1 - np.minimum(distance, 1) ** self.d) ** self.alpha

    @property
    def is_kernel(self) -> bool:
        return self.d <= 1 <= self.alpha  # It is then convex, so Pólya's criterion applies.


@dataclass(frozen=True)
class Inverse:
    """The similarity 1 / (1 + (a z)^alpha) of a distance z."""

    a: Positive = 1.0
    alpha: Positive = 1.0

    def __call__(self, distance: Floats) -> Floats:
        return 1 / (1 + (self.a * distance) ** self.alpha)

    @property
    def is_kernel(self) -> bool:
        """Whether it is completely monotone, and so a kernel on a line and on a circle."""
        return self.alpha <= 1


Falloff = Power | Inverse
_FAMILIES: dict[str, type[Falloff]] = {"power": Power, "inverse": Inverse}
_NAMED: dict[str, Falloff] = {"linear": Power(), "slides": Inverse()}


def falloff_of(measure: str | Mapping[str, Any]) -> Falloff:
    """Return the function for a `measure` setting: a name, or a mapping with `family`."""
    if isinstance(measure, Mapping):
        settings = dict(measure)
        family = str(settings.pop("family", None))
        if family not in _FAMILIES:
            raise SettingError(unknown("family", family, _FAMILIES), ("family",))
        return build(_FAMILIES[family], settings)
    if not isinstance(measure, str) or measure not in _NAMED:
        raise SettingError(f"{unknown('measure', measure, _NAMED)}, or {{family: power, d: 2}}")
    return _NAMED[measure]


def _check_measure(measure: Any) -> Any:
    falloff = falloff_of(measure)
    if isinstance(measure, Mapping):  # Return plain values, whatever types the spec's reader gave.
        return {"family": str(measure["family"]), **asdict(falloff)}
    return str(measure)


def _check_column_measure(measure: Any) -> Any:
    if names_a_function(measure):
        refuse_unknown("key", measure, [FUNCTION])
        function = measure[FUNCTION]
        # A spec only names its function. The runner gives each estimator the function itself.
        return (
            OwnMeasure(function)
            if callable(function)
            else {FUNCTION: check_function_source(function)}
        )
    return measure if measure is None or callable(measure) else _check_measure(measure)


def names_a_function(measure: Any) -> TypeGuard[Mapping[str, Any]]:
    return isinstance(measure, Mapping) and FUNCTION in measure


_SCHEMA = {
    "anyOf": [
        {"enum": list(_NAMED)},
        {
            "type": "object",
            "required": ["family"],
            "properties": {"family": {"enum": list(_FAMILIES)}}
            | {name: {"type": "number"} for name in ("a", "d", "alpha")},
            "additionalProperties": False,
        },
    ]
}
_OF_A_FUNCTION = {
    "type": "object",
    "required": [FUNCTION],
    "properties": {FUNCTION: {"type": "string"}},
    "additionalProperties": False,
}
Measure = Annotated[str | Mapping[str, Any], CheckedBy(_check_measure, _SCHEMA)]
ColumnMeasure = Annotated[
    str | Mapping[str, Any] | Callable[..., Any] | None,
    CheckedBy(_check_column_measure, {"anyOf": [*_SCHEMA["anyOf"], _OF_A_FUNCTION]}),
]

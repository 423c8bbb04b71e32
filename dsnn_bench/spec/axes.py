"""Find the grid axes in a label's settings, at any depth, and expand them into grid points."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dsnn_bench.core.errors import KeyPath, SettingError, under
from dsnn_bench.kinds.nested_settings import is_pipeline, ranges_within
from dsnn_bench.models.foreign.description import Description

MOST_FITS = 1_000_000

Axes = dict[KeyPath, list[Any]]
"""The values of each setting, keyed by its path: `("trees",)` or `("steps", "0", "params", "k")`.
"""


def axes_of(settings: Mapping[str, Any], keys: KeyPath = ()) -> Axes:
    """Return the grid axes of the settings, which lie under `keys`.

    A list is an axis. A setting with a single value is also an axis, of length one.
    """
    axes: Axes = {}
    for name, value in settings.items():
        if name == "params" and isinstance(value, dict):
            for inner, item in value.items():
                axes |= _axes_at(item, (*keys, name, inner))
        elif name == "steps" and is_pipeline(value):
            for index, step in enumerate(value):
                axes |= _axes_at(step, (*keys, name, str(index)))
        else:
            axes |= _axes_at(value, (*keys, name))
    return axes


def points_of(settings: dict[str, Any], axes: Axes) -> list[Any]:
    """Return the settings for every combination of the axes. The last axis changes fastest."""
    choices = (dict(zip(axes, values, strict=True)) for values in _product(axes.values()))
    return [point_with(settings, chosen) for chosen in choices]


def point_with(settings: Any, chosen: Mapping[KeyPath, Any], keys: KeyPath = ()) -> Any:
    """Copy the settings, which lie under `keys`, with each chosen value put at its path."""
    if keys in chosen:
        return chosen[keys]
    if isinstance(settings, list):
        return [point_with(item, chosen, (*keys, str(at))) for at, item in enumerate(settings)]
    if isinstance(settings, dict):
        items = {name: point_with(item, chosen, (*keys, name)) for name, item in settings.items()}
        return type(settings)(items)
    return settings


def varies(values: list[Any]) -> bool:
    """Return whether an axis of a search can give two draws different values."""
    return len(values) > 1 or bool(ranges_within(values))


def _axes_at(value: Any, keys: KeyPath) -> Axes:
    if isinstance(value, Description):
        return axes_of(value, keys)
    with under(*keys):
        written = value if isinstance(value, list) else [value]
        values = [variant for item in written for variant in _variants(item)]
        if not values or len(set(map(repr, values))) < len(values):
            raise SettingError("a grid axis needs at least one value, and none twice")
    return {keys: values}


def _variants(value: Any) -> list[Any]:
    """Expand one value of an axis into several, if an estimator within it has axes of its own."""
    if isinstance(value, Description):
        return points_of(value, axes_of(value))
    if isinstance(value, list):
        return list(map(list, _product(map(_variants, value))))
    if isinstance(value, dict):
        combinations = _product(map(_variants, value.values()))
        return [dict(zip(value, items, strict=True)) for items in combinations]
    return [value]


def _product(choices: Iterable[list[Any]]) -> Iterator[tuple[Any, ...]]:
    """Iterate over every combination of the choices, unless there are too many to fit."""
    choices = list(choices)
    if math.prod(map(len, choices)) > MOST_FITS:
        raise SettingError(f"over the limit of {MOST_FITS:,} fits; shrink the grid")
    return itertools.product(*choices)

"""Name the settings of a grid point, at any depth of `params` and `steps`."""

from collections.abc import Iterator
from typing import Any

from dsnn_bench.core.errors import KeyPath


def is_pipeline(steps: Any) -> bool:
    """Return whether the value of a `steps` key lists the estimators of a pipeline.

    The model `som` also has a setting called `steps`, which is a number or a list of numbers.
    """
    if not isinstance(steps, list):
        return False
    return not all(step is None or isinstance(step, int | float) for step in steps)


def setting_name(keys: KeyPath) -> str:
    """Return the short name by which a report shows the setting at these keys.

    >>> setting_name(("params", "C")), setting_name(("steps", "0", "params", "k"))
    ('C', 'step1.k')
    """
    words: list[str] = []
    for key in keys:
        if words and words[-1] == "steps" and key.isdecimal():
            words[-1] = f"step{int(key) + 1}"
        elif words and words[-1] == "params":
            words[-1] = key
        else:
            words.append(key)
    return ".".join(words)


def nested_settings(value: Any, keys: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yield every value within a mapping or a list, with the keys that lead to it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*keys, str(key)), item
            yield from nested_settings(item, (*keys, str(key)))


def is_range(value: Any) -> bool:
    """Return whether a value is written as `{range: [low, high]}`, for a search to draw from.

    A mapping from column names to numbers may also have a key called `range`.
    """
    return isinstance(value, dict) and isinstance(value.get("range"), list | str)


def ranges_within(value: Any) -> list[tuple[KeyPath, dict[str, Any]]]:
    """Return every range within a mapping or a list, with the keys that lead to it."""
    return [
        (keys, item)
        for keys, item in nested_settings(value)
        if is_range(item) and keys[-1] != "params"  # An estimator may have a parameter `range`.
    ]

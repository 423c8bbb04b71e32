"""Complete the docstring of a public estimator, so that each shared setting is described once.

A class describes only the settings and fitted attributes that it adds, in the numpydoc sections
Parameters and Attributes. It gives a setting's name alone, as its type and default are those of
the dataclass field. `@documented` gathers these entries from a class and all its bases.
"""

import inspect
import re
from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

Class = TypeVar("Class", bound=type)

_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+).*(?:\n {4}.*)*", re.MULTILINE)
"""An unindented line that starts with a name, and the indented lines below it."""
_TYPE_NAMES = {NoneType: "None", Mapping: "dict", Sequence: "list"}


def documented(cls: Class) -> Class:
    """Give a dataclass its complete docstring, and plain types in its signature.

    Put this decorator above `@dataclass`.
    """
    # This strips the validators from `Annotated` types. Validation reads the annotations of the
    # class and not those of `__init__`, so it still finds them.
    constructor = vars(cls)["__init__"]
    constructor.__annotations__ = get_type_hints(constructor) | {"return": None}

    introduction, sections = _split(cls.__doc__)
    if not sections:  # `python -OO` has removed the docstrings.
        return cls
    descriptions = _inherited_entries(cls, "Parameters")
    parameters = [
        _with_type_and_default(descriptions[name], parameter)
        for name, parameter in inspect.signature(cls).parameters.items()
    ]
    gathered = {
        "Parameters": "\n\n".join(parameters),
        "Attributes": "\n\n".join(_inherited_entries(cls, "Attributes").values()),
    }
    others = {heading: text for heading, text in sections.items() if heading not in gathered}
    paragraphs = [introduction]
    for heading, text in (gathered | others).items():
        paragraphs.append(f"{heading}\n{'-' * len(heading)}\n{text}")
    cls.__doc__ = "\n\n".join(paragraphs)
    return cls


def _split(docstring: str | None) -> tuple[str, dict[str, str]]:
    """Return the text before the first heading, and the text under each heading."""
    introduction, *rest = map(str.strip, _HEADING.split(inspect.cleandoc(docstring or "")))
    return introduction, dict(zip(rest[::2], rest[1::2], strict=True))


def _inherited_entries(cls: type, heading: str) -> dict[str, str]:
    """Return a section's entries by name. A subclass's entry replaces that of its base."""
    entries = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("dsnn_bench."):
            _, sections = _split(base.__doc__)
            for entry in _ENTRY.finditer(sections.get(heading, "")):
                entries[entry[1]] = entry[0]
    return entries


def _with_type_and_default(entry: str, parameter: inspect.Parameter) -> str:
    """Replace the first line of an entry with `name : type, default=value`."""
    _, _, description = entry.partition("\n")
    type_name = _type_name(parameter.annotation)
    return f"{parameter.name} : {type_name}, default={parameter.default!r}\n{description}"


def _type_name(annotation: Any) -> str:
    """Write a type as numpydoc does.

    >>> _type_name(Literal["a", "b"] | Mapping[str, float] | None)
    "{'a', 'b'} or dict or None"
    """
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Union, UnionType):
        return " or ".join(map(_type_name, arguments))
    if origin is Literal:
        return "{" + ", ".join(map(repr, arguments)) + "}"
    return _TYPE_NAMES.get(origin, origin.__name__)

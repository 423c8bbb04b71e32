"""Check settings against their type annotations, whether they come from a spec or from Python."""

import dataclasses
import functools
import math
import re
import warnings
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Annotated, Any, TypeVar, get_type_hints

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from dsnn_bench.core.errors import SettingError, listing, refuse_unknown, under, unknown

T = TypeVar("T")

Count = Annotated[int, Field(ge=1, le=10**9)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, lt=1)]
Finite = Annotated[float, Field(allow_inf_nan=False)]

_PERCENTAGE = r"^[0-9]{1,3}(\.[0-9]{1,9})? ?%$"


class CheckedBy:
    """An annotation that makes `check` validate a setting, and gives it `schema` as JSON Schema."""

    def __init__(self, check: Callable[[Any], Any], schema: dict[str, Any]) -> None:
        self.__get_pydantic_core_schema__ = PlainValidator(check).__get_pydantic_core_schema__
        self.__get_pydantic_json_schema__ = WithJsonSchema(schema).__get_pydantic_json_schema__


class Section(BaseModel):
    """A mapping in a spec. An unknown key is refused, with the nearest valid one."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, cls):
            return values
        if not isinstance(values, Mapping):
            raise SettingError(f"expected a mapping with keys from: {listing(cls.model_fields)}")
        refuse_unknown("key", values, cls.model_fields)
        return {key: value for key, value in values.items() if value is not None}


def each_converted(settings: Any, convert: Callable[[Any], Any]) -> Any:
    """Copy a dict or a list, with each item replaced by `convert(item)`.

    The path of any `SettingError` gets the item's key or index.
    """
    converted = {}
    for key, item in settings.items() if isinstance(settings, dict) else enumerate(settings):
        with under(str(key)):
            converted[key] = convert(item)
    return converted if isinstance(settings, dict) else list(converted.values())


def is_count(value: object) -> bool:
    """Return whether the value is an integer of at least 1. A boolean is not."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and int(value) >= 1


def _check_amount(value: object) -> object:
    if is_count(value):
        return value
    if isinstance(value, str) and re.match(_PERCENTAGE, value) and float(value[:-1]) > 0:
        return value
    raise SettingError(f"expected a count such as 50 or a percentage such as 20%, got {value!r}")


Amount = Annotated[
    int | str,
    CheckedBy(
        _check_amount,
        {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "string", "pattern": _PERCENTAGE}]},
    ),
]


def resolve_amount(amount: int | str, rows: int) -> int:
    """Turn an amount into a count. A percentage is of `rows`, rounded down, and at least 1.

    >>> resolve_amount("29%", 100), resolve_amount("1%", 10), resolve_amount(7, 3)
    (29, 1, 7)
    """
    if isinstance(amount, str):
        return max(1, math.floor(Fraction(amount[:-1].strip()) * rows / 100))
    return int(amount)


def capped(amount: int | str, rows: int, available: int, setting: str) -> int:
    """Turn an amount of `rows` into a count. If it exceeds `available`, cap it and warn."""
    count = resolve_amount(amount, rows)
    if count > available:
        # The message has no numbers. They differ between folds, so a run would repeat the warning.
        message = f"`{setting}` asks for more than the distinct training rows; using them all"
        warnings.warn(message, stacklevel=2)
    return min(count, available)


def adapters(owner: type) -> dict[str, TypeAdapter[Any]]:
    """Return a validator for each field of a dataclass, by the field's name."""
    return _adapters(owner)


@functools.cache  # Callers cannot use this directly, as mypy takes their classes for unhashable.
def _adapters(owner: Any) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(owner, include_extras=True)
    return {field.name: TypeAdapter(hints[field.name]) for field in dataclasses.fields(owner)}


def check_settings(owner: type, values: Mapping[str, Any], *, strict: bool) -> dict[str, Any]:
    """Validate values for the fields of `owner`. Unless `strict`, text may stand for a number."""
    known = adapters(owner)
    refuse_unknown("setting", values, known)
    checked = {}
    for name, value in values.items():
        with under(str(name)):
            try:
                plain = value.item() if isinstance(value, np.generic) else value
                checked[name] = known[name].validate_python(plain, strict=strict)
            except ValidationError as error:
                raise first_problem(error) from None
    return checked


def required_keys(owner: type) -> list[str]:
    fields = dataclasses.fields(owner)
    return [field.name for field in fields if field.default is dataclasses.MISSING]


def build(owner: type[T], values: Mapping[str, Any]) -> T:
    """Make a dataclass from a mapping, as written in a spec."""
    checked = check_settings(owner, values, strict=False)
    for name in required_keys(owner):
        if name not in checked:
            raise SettingError(f"add the required key {name!r}")
    return owner(**checked)


def first_problem(error: ValidationError) -> SettingError:
    """Turn the first of pydantic's errors into a `SettingError` in this project's wording."""
    first = error.errors()[0]
    path = tuple(str(key) for key in first["loc"] if key != "[key]")
    context = first.get("ctx", {})
    if isinstance(cause := context.get("error"), SettingError):
        return SettingError(cause.problem, path + cause.path)
    if first["type"] == "missing":
        return SettingError(f"add the required key {path[-1]!r}", path[:-1])
    if first["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return SettingError(unknown("value", first["input"], choices), path)
    problem = first["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
    return SettingError(f"{problem}; got {first['input']!r:.80}", path)

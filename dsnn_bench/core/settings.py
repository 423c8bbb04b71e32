"""Check settings against their type annotations, which serve specs and Python alike."""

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

from dsnn_bench.core.errors import SettingError, listing, under, unknown

T = TypeVar("T")

Count = Annotated[int, Field(ge=1, le=10**9)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, lt=1)]
Finite = Annotated[float, Field(allow_inf_nan=False)]

_PERCENTAGE = r"^[0-9]{1,3}(\.[0-9]{1,9})? ?%$"


class CheckedBy:
    """Annotation: a function checks this setting, and `schema` describes it to editors."""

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
        for key in values:
            if key not in cls.model_fields:
                raise SettingError(unknown("key", key, cls.model_fields), (str(key),))
        return {key: value for key, value in values.items() if value is not None}


def is_count(value: object) -> bool:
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
    """A count as it is; a percentage of `rows` rounded down, and at least 1.

    >>> resolve_amount("29%", 100), resolve_amount("1%", 10), resolve_amount(7, 3)
    (29, 1, 7)
    """
    if isinstance(amount, str):
        return max(1, math.floor(Fraction(amount[:-1].strip()) * rows / 100))
    return int(amount)


def amount_within(amount: int | str, rows: int) -> int:
    """As `resolve_amount`, but never more than `rows`."""
    return min(rows, resolve_amount(amount, rows))


def capped(amount: int | str, rows: int, available: int, setting: str) -> int:
    """Resolve an amount of `rows`, and warn if fewer are available."""
    count = resolve_amount(amount, rows)
    if count > available:
        # No fold's own figures in the text, so that a run shows it once.
        message = f"`{setting}` asks for more than the distinct training rows; using them all"
        warnings.warn(message, stacklevel=2)
    return min(count, available)


def adapters(owner: type) -> dict[str, TypeAdapter[Any]]:
    """A validator for each field of a dataclass."""
    return _adapters(owner)


@functools.cache
def _adapters(owner: Any) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(owner, include_extras=True)
    return {field.name: TypeAdapter(hints[field.name]) for field in dataclasses.fields(owner)}


def check_settings(owner: type, values: Mapping[str, Any], *, strict: bool) -> dict[str, Any]:
    """Validate values for the fields of `owner`. Unless strict, text is read as numbers."""
    known = adapters(owner)
    checked = {}
    for name, value in values.items():
        with under(str(name)):
            if name not in known:
                raise SettingError(unknown("setting", name, known))
            try:
                plain = value.item() if isinstance(value, np.generic) else value
                checked[name] = known[name].validate_python(plain, strict=strict)
            except ValidationError as error:
                raise first_problem(error) from None
    return checked


def build(owner: type[T], values: Mapping[str, Any]) -> T:
    """Make a dataclass from a mapping, as written in a spec."""
    checked = check_settings(owner, values, strict=False)
    for field in dataclasses.fields(owner):  # type: ignore[arg-type]
        if field.default is dataclasses.MISSING and field.name not in checked:
            raise SettingError(f"add the required key {field.name!r}")
    return owner(**checked)


def first_problem(error: ValidationError) -> SettingError:
    """Reword pydantic's first complaint."""
    found = error.errors()[0]
    path = tuple(str(key) for key in found["loc"] if key != "[key]")
    context = found.get("ctx", {})
    if isinstance(cause := context.get("error"), SettingError):
        return SettingError(cause.problem, path + cause.path)
    if found["type"] == "missing":
        return SettingError(f"add the required key {path[-1]!r}", path[:-1])
    if found["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return SettingError(unknown("value", found["input"], choices), path)
    problem = found["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
    return SettingError(f"{problem}; got {found['input']!r:.80}", path)

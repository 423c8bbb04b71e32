"""The feature types: what each accepts, how it is coded as numbers, and its typical value."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from dsnn_bench.core.arrays import TIE_DECIMALS, Array, Floats
from dsnn_bench.core.errors import CellError, SettingError, listing, unknown
from dsnn_bench.core.levels import as_text, in_order, loosely, match_all, match_levels
from dsnn_bench.core.settings import CheckedBy, Finite, NonNegative, Positive, build, each_converted
from dsnn_bench.table.dates import check_format, dates_of, read_dates
from dsnn_bench.table.falloff import ColumnMeasure, names_a_function
from dsnn_bench.table.own_measure import OwnMeasure, code_of_unseen

UNSEEN = -1.0
"""The code of a nominal level that no training row had. It equals no other level."""
_ABSENT_PLACEHOLDER = "(absent)"
"""The name of an asymmetric binary column's absent level, if no training row had that level."""


def _check_text(value: object) -> str:
    if value is None or isinstance(value, Mapping | list | tuple):
        raise SettingError(f"expected a word or a number, got {value!r:.60}")
    return as_text(value)


def _check_texts(value: Any) -> tuple[str, ...]:
    several = np.iterable(value) and not isinstance(value, str | Mapping)
    return tuple(map(_check_text, value if several else [value]))


_SCALAR = {"type": ["string", "number", "boolean"]}
Text = Annotated[str, CheckedBy(_check_text, _SCALAR)]
Texts = Annotated[
    tuple[str, ...],
    CheckedBy(_check_texts, {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}),
]


@dataclass(frozen=True, kw_only=True)
class Feature:
    """The type of a column. Its fields are the keys that a spec may give the column."""

    type: ClassVar[str]
    ordered: ClassVar[bool] = True

    weight: NonNegative = 1.0
    missing: Texts = ()
    measure: ColumnMeasure = None

    def __post_init__(self) -> None:
        by_distance = isinstance(self, Numeric | Circular | Ordinal)
        is_own = callable(self.measure) or names_a_function(self.measure)
        if not (by_distance or is_own or self.measure is None):
            problem = "this type's only `measure` is a `function` of your own; remove it"
            raise SettingError(problem, ("measure",))

    @property
    def level_names(self) -> tuple[str, ...]:
        """The names of the column's levels. A column of numbers has none."""
        return ()

    def centre(self, values: Floats) -> float:
        """Return a typical value for these values, none of which may be missing."""
        # The mean of equal numbers may be off by a rounding error, which would count as a spread.
        return float(values.mean().clip(values.min(), values.max()))

    def coordinates(self, values: Floats) -> Floats:
        """Return the values as points, one row each, for models that need numbers."""
        return values[:, None]

    def decode(self, values: Floats) -> Floats | pd.Categorical:
        """Convert a typed table's values back to the column's own numbers, levels or dates."""
        return values

    def to_spec(self) -> dict[str, Any]:
        """Return the column's entry in a spec: its type, and the keys that are not at default."""
        changed = {
            key.name: getattr(self, key.name)
            for key in dataclasses.fields(self)
            if getattr(self, key.name) != key.default
        }
        return {"type": self.type, **changed}


@dataclass(frozen=True, kw_only=True)
class Numeric(Feature):
    type = "numeric"


@dataclass(frozen=True, kw_only=True)
class Fuzzy(Feature):
    """A number known only to within about `width`."""

    type = "fuzzy"
    width: Positive


@dataclass(frozen=True, kw_only=True)
class Circular(Feature):
    """A number that wraps around at `period`, such as an hour or an angle."""

    type = "circular"
    period: Positive

    def coordinates(self, values: Floats) -> Floats:
        angles = values * (2 * np.pi / self.period)
        points = np.column_stack([np.cos(angles), np.sin(angles)])
        # The sine of half a turn comes out as 1e-16, which scaling would tell apart from 0.
        return np.where(np.abs(points) < 10.0**-TIE_DECIMALS, 0, points)

    def centre(self, values: Floats) -> float:
        east, north = self.coordinates(values).mean(axis=0)
        return float(np.arctan2(north, east) / (2 * np.pi) % 1 * self.period)


@dataclass(frozen=True, kw_only=True)
class Compound(Feature):
    """A date or a text. A model works on its parts, which are plain columns derived from it."""

    def __post_init__(self) -> None:
        if self.measure is not None:
            raise SettingError(f"a {self.type} column has no `measure`; remove it", ("measure",))


@dataclass(frozen=True, kw_only=True)
class Date(Compound):
    """A day or a moment, coded as the seconds from the start of 1970 on the clock as written."""

    type = "date"
    format: Annotated[str | None, CheckedBy(check_format, {"type": "string"})] = None

    # The dates that are read show the whole effect of these two, so a table's hash omits them.
    earliest_year: Annotated[int, Field(ge=1000, le=9000)] | None = field(default=None, hash=False)
    utc: bool = field(default=False, hash=False)

    def read(self, cells: Sequence[str]) -> tuple[Array, Self]:
        """Read a column's known cells. Also return the feature with the format that they show."""
        dates, form = read_dates(cells, self.format, self.earliest_year, utc=self.utc)
        return dates, replace(self, format=form)

    def decode(self, values: Floats) -> Array:
        return dates_of(values)


@dataclass(frozen=True, kw_only=True)
class FreeText(Compound):
    """Free text, coded by its hash. The table that holds the codes also holds their texts."""

    type = "text"
    ordered = False

    def centre(self, values: Floats) -> float:
        """Return a code that stands for the empty text, because no text is typical."""
        return 0.0


@dataclass(frozen=True, kw_only=True)
class Discrete(Feature):
    """A column of levels, each coded by its index in `levels`."""

    levels: Texts = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if repeated := [level for level, count in Counter(self.levels).items() if count > 1]:
            raise SettingError(f"{repeated[0]!r} is listed twice", ("levels",))

    @property
    def level_names(self) -> tuple[str, ...]:
        return self.levels

    def centre(self, values: Floats) -> float:
        codes, counts = np.unique(values, return_counts=True)
        return float(codes[counts.argmax()])

    def learn(self, cells: Sequence[str]) -> Self:
        """Return this feature with its levels settled.

        `cells` are the distinct training cells, commonest first. If levels were declared, every
        cell must be among them.
        """
        if not self.levels:
            return replace(self, levels=in_order(cells))
        self._indices(cells)
        return self

    def decode(self, values: Floats) -> pd.Categorical:
        """Return the levels that the codes stand for. A missing or unseen code becomes NaN."""
        indices = np.fmax(values, -1) if self.levels else np.full(len(values), -1)
        return pd.Categorical.from_codes(np.rint(indices).astype(int), self.levels, self.ordered)

    def codes(self, cells: Sequence[str]) -> Floats:
        return np.array(self._indices(cells), dtype=float)

    def _indices(self, cells: Sequence[str]) -> list[int | None]:
        indices = match_levels(cells, self.levels)
        if None in indices:
            raise CellError(
                cells[indices.index(None)],
                f"is not among the declared levels ({listing(self.levels)}); correct it",
                "add it to them or to `missing`",
            )
        return indices


@dataclass(frozen=True, kw_only=True)
class Nominal(Discrete):
    """Levels with no order. A level that was not seen in training is coded as `UNSEEN`."""

    type = "nominal"
    ordered = False

    def codes(self, cells: Sequence[str]) -> Floats:
        codes = np.array(match_levels(cells, self.levels), dtype=float)
        if isinstance(self.measure, OwnMeasure):  # The function must tell unseen levels apart.
            for index in np.flatnonzero(np.isnan(codes)).tolist():
                codes[index] = code_of_unseen(cells[index])
        return np.nan_to_num(codes, nan=UNSEEN)

    def coordinates(self, values: Floats) -> Floats:
        return np.maximum(values, UNSEEN)[:, None]


@dataclass(frozen=True, kw_only=True)
class Binary(Nominal):
    type = "binary"

    def learn(self, cells: Sequence[str]) -> Self:
        if len(self.levels) > 2:
            raise SettingError("a binary column has two levels; make it nominal", ("levels",))
        if not self.levels:
            _refuse_third_level(cells)
        return super().learn(cells)


@dataclass(frozen=True, kw_only=True)
class AsymmetricBinary(Discrete):
    """A trait whose presence says more than its absence. Coded 0 for absent, 1 for present."""

    type = "asymmetric_binary"
    present: Text | None = None
    both_absent: Literal["skip", "zero"] = "skip"

    def learn(self, cells: Sequence[str]) -> Self:
        _refuse_third_level(cells)
        present = [cell for cell in cells if self._means_present(cell)]
        absent = [cell for cell in cells if cell not in present]
        if len(absent) > 1:
            raise CellError(
                absent[1], f"and {absent[0]!r} would both mean absent; set `present` to one of them"
            )
        levels = (*(absent or [_ABSENT_PLACEHOLDER]), *(present or [self.present or "(present)"]))
        return replace(self, levels=levels[:2])

    def codes(self, cells: Sequence[str]) -> Floats:
        absent = self.levels[0]
        for cell in cells:
            is_absent = absent == _ABSENT_PLACEHOLDER or _matches_level(cell, absent)
            if not (is_absent or self._means_present(cell)):
                raise CellError(cell, f"is neither {absent!r} nor {self.levels[1]!r}; correct it")
        return np.array([self._means_present(cell) for cell in cells], dtype=float)

    def _means_present(self, cell: str) -> bool:
        if self.present is None:
            return loosely(cell) in {"1", "true", "t", "yes", "y", "present", "positive"}
        return _matches_level(cell, self.present)


@dataclass(frozen=True, kw_only=True)
class Ordinal(Discrete):
    type = "ordinal"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.levels:
            raise SettingError("an ordinal column needs its `levels`, lowest first")


@dataclass(frozen=True, kw_only=True)
class Linguistic(Discrete):
    """Vague terms.

    Each is a bell curve with centre m and sharpness a, and they are ordered by m.
    """

    type = "linguistic"
    terms: dict[Text, tuple[Finite, Positive]]

    def __post_init__(self) -> None:
        if not self.terms:
            raise SettingError("give each term its [m, a]", ("terms",))
        object.__setattr__(self, "levels", tuple(sorted(self.terms, key=self.terms.__getitem__)))
        super().__post_init__()


def _matches_level(cell: str, level: str) -> bool:
    return match_levels([cell], [level]) == [0]


def _refuse_third_level(cells: Sequence[str]) -> None:
    if len(cells) > 2:
        raise CellError(
            cells[2],
            f"is a third level beside {cells[0]!r} and {cells[1]!r}; "
            "make the column nominal, add it to `missing`, or list `levels` to ignore letter case",
        )


_PLAIN = (Numeric, Ordinal, Nominal, Binary, AsymmetricBinary, Circular, Fuzzy, Linguistic)
FEATURE_TYPES: dict[str, type[Feature]] = {cls.type: cls for cls in (*_PLAIN, Date, FreeText)}


def feature_named(name: str, features: Mapping[str, Feature]) -> Feature | None:
    (index,) = match_all([name], list(features))
    return None if index is None else list(features.values())[index]


def parse_feature(declared: Any) -> Feature:
    """Read one entry of a `features` mapping: a type's name, or a mapping with `type`."""
    if isinstance(declared, Feature):
        return declared
    settings = dict(declared) if isinstance(declared, Mapping) else {"type": declared}
    name = settings.pop("type", None)
    if name is None:
        raise SettingError(f"give the column a `type`, one of: {listing(FEATURE_TYPES)}")
    if not isinstance(name, str) or name not in FEATURE_TYPES:
        raise SettingError(unknown("type", name, FEATURE_TYPES))
    return build(FEATURE_TYPES[name], settings)


def parse_features(declared: Any) -> dict[str, Feature]:
    if not isinstance(declared, Mapping):
        raise SettingError("expected a mapping from each column's name to its type")
    features = each_converted(dict(declared), parse_feature)
    return {str(name): feature for name, feature in features.items()}


Features = Annotated[Mapping[str, Any], CheckedBy(parse_features, {"type": "object"})]

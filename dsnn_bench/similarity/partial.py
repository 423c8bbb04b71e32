"""Partial similarities: how two cells of one column compare.

A measure places cells at positions, then compares positions. Comparisons broadcast, and give NaN
for a pair that is not compared. Columns with equal comparisons can be compared in one call.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.errors import InputError
from dsnn_bench.similarity.bells import bell_overlap
from dsnn_bench.table import features as kinds
from dsnn_bench.table.falloff import Falloff, Measure, Power, falloff_of
from dsnn_bench.table.table import known


class Comparison(Protocol):
    @property
    def is_kernel(self) -> bool:
        """Whether its matrix is always positive semi-definite."""

    def __call__(self, a: Array, b: Array) -> Floats: ...


@dataclass(frozen=True)
class Equality:
    is_kernel = True

    def __call__(self, a: Array, b: Array) -> Floats:
        return 1 - np.sign(np.abs(a - b))


@dataclass(frozen=True)
class Gap:
    falloff: Falloff

    @property
    def is_kernel(self) -> bool:
        return self.falloff.is_kernel

    def __call__(self, a: Array, b: Array) -> Floats:
        return self.falloff(np.abs(a - b))


@dataclass(frozen=True)
class Arc(Gap):
    """The shorter way round, for positions in turns."""

    def __call__(self, a: Array, b: Array) -> Floats:
        turns = a - b
        return self.falloff(2 * np.abs(turns - np.rint(turns)))


@dataclass(frozen=True)
class Presence:
    skip_both_absent: bool
    is_kernel = True

    def __call__(self, a: Array, b: Array) -> Floats:
        return np.where(self.skip_both_absent & (a + b == 0), np.nan, a * b)


@dataclass(frozen=True)
class Overlap:
    """For bells, each held as the complex number m + ai so that it fills one cell."""

    is_kernel = True

    def __call__(self, a: Array, b: Array) -> Floats:
        return bell_overlap(a.real, a.imag, b.real, b.imag)


@dataclass(frozen=True)
class Custom:
    """A user's function of two equally long arrays of known cells: numbers, or levels as text."""

    function: Callable[[Array, Array], Any]
    levels: tuple[str, ...] | None
    is_kernel = False

    def __call__(self, a: Array, b: Array) -> Floats:
        a, b = np.broadcast_arrays(a, b)
        similarity = np.where(np.isnan(a + b), np.nan, 0.0)
        if self.levels is None:
            asked = ~np.isnan(similarity)
            similarity[asked] = self.function(a[asked], b[asked])
        else:
            asked = (a >= 0) & (b >= 0)
            levels = np.array(self.levels, dtype=object)
            first, second = (levels[np.rint(codes[asked]).astype(int)] for codes in (a, b))
            similarity[asked] = self.function(first, second)
        if not ((similarity[asked] >= 0) & (similarity[asked] <= 1)).all():
            raise InputError(f"the measure {self.function!r} gave a value outside [0, 1]")
        return similarity


LINEAR_GAP = Gap(Power())


@dataclass(frozen=True, eq=False)
class Partial:
    """One column's measure, fitted to the training rows."""

    comparison: Comparison
    origin: float = 0.0
    unit: float = 1.0
    sharpness: float = 0.0
    bells: Array | None = None

    def position(self, values: Floats) -> Array:
        if self.bells is not None:
            codes = np.nan_to_num(values).astype(int)
            return np.where(np.isnan(values), np.nan + 1j, self.bells[codes])
        if self.sharpness:
            return values + 1j * self.sharpness
        return (values - self.origin) / self.unit

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return self.comparison(self.position(a), self.position(b))


def fit_partial(feature: kinds.Feature, values: Floats, measure: Measure = "linear") -> Partial:
    """The column's own `measure`, if it has one, wins over the model's."""
    if callable(feature.measure):
        levels = feature.levels if isinstance(feature, kinds.Discrete) else None
        return Partial(Custom(feature.measure, levels))
    measure = feature.measure or measure
    match feature:
        case kinds.Numeric() | kinds.Date():
            seen = known(values)
            if not seen.size or seen.min() == seen.max():
                return Partial(Equality())
            unit = seen.std() if measure == "slides" else np.ptp(seen)
            return Partial(Gap(falloff_of(measure)), float(seen.min()), float(unit))
        case kinds.Ordinal(levels=levels):
            steps = len(levels) if measure == "slides" else max(1, len(levels) - 1)
            return Partial(Gap(falloff_of(measure)), unit=steps)
        case kinds.Circular(period=period):
            return Partial(Arc(falloff_of(measure)), unit=period)
        case kinds.AsymmetricBinary(both_absent=both_absent):
            return Partial(Presence(skip_both_absent=both_absent == "skip"))
        case kinds.Fuzzy(width=width):
            return Partial(Overlap(), sharpness=1 / width)
        case kinds.Linguistic(levels=levels, terms=terms):
            return Partial(Overlap(), bells=np.array([complex(*terms[term]) for term in levels]))
    return Partial(Equality())

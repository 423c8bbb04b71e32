"""Partial similarities: how two cells of one column compare.

A measure places cells at positions, then compares positions. Comparisons broadcast, and give NaN
for a pair that is not compared. Columns with equal comparisons can be compared in one call.

`MEASURES` lists the measure of each feature type, and `fit_partial` alone chooses among them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, known
from dsnn_bench.core.errors import SettingError
from dsnn_bench.similarity.custom import Custom, NearestKernel
from dsnn_bench.table.falloff import Falloff, Measure, Power, falloff_of, names_a_function
from dsnn_bench.table.features import (
    AsymmetricBinary,
    Circular,
    Date,
    Discrete,
    Feature,
    FreeText,
    Fuzzy,
    Linguistic,
    Nominal,
    Numeric,
    Ordinal,
)
from dsnn_bench.table.own_measure import OwnMeasure


class Comparison(Protocol):
    """A function from two arrays of positions to their similarities."""

    @property
    def is_kernel(self) -> bool:
        """Whether the comparison always gives a positive semi-definite matrix."""

    def __call__(self, a: Array, b: Array) -> Floats: ...


@dataclass(frozen=True)
class Equality:
    """Gives 1 for equal positions and 0 for different ones."""

    is_kernel = True

    def __call__(self, a: Array, b: Array) -> Floats:
        return 1 - np.sign(np.abs(a - b))


@dataclass(frozen=True)
class Gap:
    """Gives a similarity that falls as the distance between two positions grows."""

    falloff: Falloff

    @property
    def is_kernel(self) -> bool:
        return self.falloff.is_kernel

    def __call__(self, a: Array, b: Array) -> Floats:
        return self.falloff(np.abs(a - b))


@dataclass(frozen=True)
class Arc(Gap):
    """Compares positions on a circle, given in full turns, by the shorter arc between them."""

    def __call__(self, a: Array, b: Array) -> Floats:
        turns = a - b
        return self.falloff(2 * np.abs(turns - np.rint(turns)))


@dataclass(frozen=True)
class Presence:
    """Compares asymmetric binary cells, giving 1 only if both have the trait."""

    skip_both_absent: bool
    is_kernel = True

    def __call__(self, a: Array, b: Array) -> Floats:
        return np.where(self.skip_both_absent & (a + b == 0), np.nan, a * b)


@dataclass(frozen=True)
class Overlap:
    """Compares bell-shaped fuzzy sets by their overlap.

    A bell with centre m and sharpness a is held as the complex number m + ai, to fit in one cell.
    """

    is_kernel = True

    def __call__(self, a: Array, b: Array) -> Floats:
        return bell_overlap(a.real, a.imag, b.real, b.imag)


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
        """Convert cells to the positions that `comparison` takes."""
        if self.bells is not None:
            codes = np.nan_to_num(values).astype(int)
            return np.where(np.isnan(values), np.nan + 1j, self.bells[codes])
        if self.sharpness:
            return values + 1j * self.sharpness
        return (values - self.origin) / self.unit

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return self.comparison(self.position(a), self.position(b))


def _gap_of_numbers(feature: Feature, values: Floats, measure: Measure) -> Partial:
    known_values = known(values)
    if not known_values.size or known_values.min() == known_values.max():
        return Partial(Equality())
    unit = known_values.std() if measure == "slides" else np.ptp(known_values)
    return Partial(Gap(falloff_of(measure)), float(known_values.min()), float(unit))


def _gap_of_ranks(feature: Ordinal, values: Floats, measure: Measure) -> Partial:
    steps = len(feature.levels) if measure == "slides" else max(1, len(feature.levels) - 1)
    return Partial(Gap(falloff_of(measure)), unit=steps)


def _arc(feature: Circular, values: Floats, measure: Measure) -> Partial:
    return Partial(Arc(falloff_of(measure)), unit=feature.period)


def _equality(feature: Feature, values: Floats, measure: Measure) -> Partial:
    return Partial(Equality())


def _presence(feature: AsymmetricBinary, values: Floats, measure: Measure) -> Partial:
    return Partial(Presence(skip_both_absent=feature.both_absent == "skip"))


def _overlap_of_numbers(feature: Fuzzy, values: Floats, measure: Measure) -> Partial:
    return Partial(Overlap(), sharpness=1 / feature.width)


def _overlap_of_terms(feature: Linguistic, values: Floats, measure: Measure) -> Partial:
    bells = [complex(*feature.terms[term]) for term in feature.levels]
    return Partial(Overlap(), bells=np.array(bells))


MEASURES: dict[type[Feature], Callable[[Any, Floats, Measure], Partial]] = {
    Numeric: _gap_of_numbers,
    Date: _gap_of_numbers,
    Ordinal: _gap_of_ranks,
    Circular: _arc,
    Nominal: _equality,
    FreeText: _equality,
    AsymmetricBinary: _presence,
    Fuzzy: _overlap_of_numbers,
    Linguistic: _overlap_of_terms,
}
"""The function that fits each feature type's measure. A subclass has the measure of its base."""


def fit_partial(
    feature: Feature, values: Floats, measure: Measure = "linear", *, as_kernel: bool = False
) -> Partial:
    """Fit a column's partial similarity to its training values.

    If the column declares a `measure`, that takes precedence over the model's. With `as_kernel`, an
    `OwnMeasure` is made positive semi-definite.
    """
    if names_a_function(feature.measure):
        raise SettingError("give `function` the function itself, not its name", ("features",))
    if callable(feature.measure):
        custom = Custom(feature.measure, feature.levels if isinstance(feature, Discrete) else None)
        if not isinstance(feature.measure, OwnMeasure):
            return Partial(custom)
        feature.measure.check(custom.cells(np.unique(known(values))).tolist())
        return Partial(NearestKernel.fit(custom, values) if as_kernel else custom)
    for feature_type in type(feature).__mro__:
        if feature_type in MEASURES:
            return MEASURES[feature_type](feature, values, feature.measure or measure)
    raise SettingError(
        f"the feature type {type(feature).__name__} has no similarity measure; give the column a "
        "function as its `measure`, or extend a type that has one, such as Numeric or Nominal",
        ("features",),
    )


def bell_overlap(m1: Floats, a1: Floats, m2: Floats, a2: Floats) -> Floats:
    """Return the integral of the two bells' minimum, divided by the integral of their maximum.

    A bell is the fuzzy set 1 / (1 + (a (x - m))^2), for which the integrals have a closed form.

    >>> one = np.array(1.0)
    >>> float(bell_overlap(0 * one, one, one, one).round(4))
    0.5442
    """
    sharp, blunt, gap = np.maximum(a1, a2), np.minimum(a1, a2), np.abs(m1 - m2)
    # With the sharp bell at 0, it is the higher one between the two crossings, where
    # sharp |x| = blunt |x - gap|. These are the arctangents of sharp x at each of them.
    reach = sharp * blunt * gap
    right = np.arctan2(reach, sharp + blunt)
    left = -np.arctan2(reach, sharp - blunt)
    sharp_between = (right - left) / sharp
    blunt_between = (-right - left) / blunt
    excess = sharp_between - blunt_between
    return np.clip((np.pi / sharp - excess) / (np.pi / blunt + excess), 0, 1)

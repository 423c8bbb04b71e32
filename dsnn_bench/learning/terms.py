"""The terms in which a linear model is printed: each column in its own unit, or level by level."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.levels import as_text
from dsnn_bench.learning.encoding import Encoder
from dsnn_bench.learning.splines import Spline, cubes_beyond
from dsnn_bench.table.features import Circular
from dsnn_bench.table.table import Table

INTERCEPT = "(intercept)"


@dataclass(frozen=True, eq=False)
class Term:
    """One line in the table of a linear model's coefficients."""

    name: str
    contrast: Floats
    """The term's coefficient is the dot product of this vector and the model's weights."""
    if_missing: float
    """The value that the term takes in a row whose cell is missing."""
    is_reference: bool = False
    has_odds_ratio: bool = True


def terms_of(
    training: Table, blank: Table, encoder: Encoder, splines: Mapping[int, Spline]
) -> list[Term]:
    """Return the terms of a linear model, with the intercept first.

    `blank` is a row of missing cells after the model has imputed it. The model's weights are in
    this order: the bias, the encoder's columns, the splines' columns.
    """
    encoded = 1 + len(encoder.sources)
    width = encoded + sum(spline.width for spline in splines.values())
    # The intercept is the model's output when all terms are 0. Each column adds to its contrast.
    at_zero = np.zeros(width)
    at_zero[0] = 1
    terms = []
    spline_start = encoded
    for column, feature in enumerate(training.features):
        indices = 1 + np.flatnonzero(encoder.sources == column)
        filled = blank.values[0, column]
        if feature.level_names:
            rows = np.zeros((len(feature.level_names), width))
            rows[:, indices] = encoder.of_levels(training, column)
            reference = int(training.values[:, column].min())
            at_zero += rows[reference]
            for code, level in enumerate(feature.level_names):
                name = f"{training.names[column]}={level}"
                contrast = rows[code] - rows[reference]
                terms.append(Term(name, contrast, float(filled == code), code == reference))
            continue
        at_zero[indices] = -(encoder.origins / encoder.units)[indices - 1]
        slopes = np.zeros((len(indices), width))
        slopes[:, indices] = np.diag(1 / encoder.units[indices - 1])
        if spline := splines.get(column):
            mixing = np.zeros((len(spline.knots) + 2, width))
            mixing[:, spline_start : spline_start + spline.width] = spline.mixing_in_own_units()
            at_zero += mixing[0]
            terms += _spline_terms(training.names[column], spline, slopes[0], mixing, filled)
            spline_start += spline.width
        elif isinstance(feature, Circular):
            terms += _circular_terms(training.names[column], feature, slopes, filled)
        else:
            terms.append(Term(training.names[column], slopes[0], filled))
    return [Term(INTERCEPT, at_zero, 1.0, has_odds_ratio=False), *terms]


def _spline_terms(
    name: str, spline: Spline, slope: Floats, mixing: Floats, filled: float
) -> Iterator[Term]:
    """Yield a spline's linear term, then a cubic term for each knot.

    These terms can only change together, so none has an odds ratio of its own.
    """
    yield Term(name, slope + mixing[1], filled, has_odds_ratio=False)
    (cubes,) = cubes_beyond(np.array([filled]), spline.knots)
    for knot, contrast, cube in zip(spline.knots, mixing[2:], cubes, strict=True):
        shift = f"- {as_text(abs(knot))}" if knot >= 0 else f"+ {as_text(-knot)}"
        yield Term(f"max({name} {shift}, 0)^3", contrast, cube, has_odds_ratio=False)


def _circular_terms(name: str, feature: Circular, slopes: Floats, filled: float) -> Iterator[Term]:
    """Yield the cosine and sine terms of a circular column."""
    (values,) = feature.coordinates(np.array([filled]))
    for function, contrast, value in zip(("cos", "sin"), slopes, values, strict=True):
        term = f"{function}(2 pi {name} / {as_text(feature.period)})"
        yield Term(term, contrast, value, has_odds_ratio=False)

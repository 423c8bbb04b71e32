"""A linear model as a table of coefficients: its terms, their values and their intervals.

Each column is printed in its own unit, or level by level.

The 95% intervals are Wald's, for a regression that has no penalty. `design` is rows x weights, with
a column of ones. Its columns may depend on each other, as one-hot columns do. A term is a row of
`contrasts`, which says how much of each weight it holds.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.levels import as_text
from dsnn_bench.learning.encoding import Encoder
from dsnn_bench.learning.splines import Spline, cubes_beyond
from dsnn_bench.table.features import Circular
from dsnn_bench.table.table import Table

INTERCEPT = "(intercept)"

_COEFFICIENT = ("coefficient", "low", "high")
_ODDS_RATIO = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")

_UPPER_QUANTILE = 0.975
_CERTAIN = 1e-5
"""A row whose probability is this near 0 or 1 does not pin any coefficient down."""
_NEGLIGIBLE = 1e-11
"""An eigenvalue this far below the largest is a rounding error."""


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


def coefficient_rows(
    terms: Sequence[Term], weights: Mapping[str | None, Floats], margins: Floats, is_logistic: bool
) -> list[dict[str, Any]]:
    """Return the rows of `coefficients.csv`.

    `weights` holds the model's weights by class, or under the key None for a regression. `margins`
    holds half the width of each term's interval, or NaN.
    """
    rows = []
    for class_name, class_coefficients in weights.items():
        for term, margin in zip(terms, margins, strict=True):
            row = _row(term, float(term.contrast @ class_coefficients), margin, is_logistic)
            rows.append(row if class_name is None else row | {"class": class_name})
    return rows


def _row(term: Term, coefficient: float, margin: float, is_logistic: bool) -> dict[str, Any]:
    if term.is_reference:
        coefficient, margin = 0.0, np.nan
    figures = np.array([coefficient, coefficient - margin, coefficient + margin])
    row: dict[str, Any] = {"term": term.name}
    row |= zip(_COEFFICIENT, figures.tolist(), strict=True)
    if is_logistic:
        with np.errstate(over="ignore"):  # A column in tiny units can have an infinite ratio.
            ratios = np.exp(figures) if term.has_odds_ratio else np.full(3, np.nan)
        row |= zip(_ODDS_RATIO, ratios.tolist(), strict=True)
    return row | {"reference": term.is_reference, "if_missing": float(term.if_missing)}


def logistic_margins(design: Floats, contrasts: Floats, probabilities: Floats) -> Floats:
    """Return half the width of each term's interval, or NaN if the rows do not determine it.

    A level whose rows all have one class is not determined: its best coefficient is infinite.
    """
    variances = probabilities * (1 - probabilities)
    is_uncertain = variances > _CERTAIN
    errors, _ = _standard_errors(design[is_uncertain], contrasts, variances[is_uncertain])
    return special.ndtri(_UPPER_QUANTILE) * errors


def is_separated(design: Floats, probabilities: Floats) -> bool:
    """Whether some coefficient rests only on rows that are predicted with certainty."""
    is_uncertain = probabilities * (1 - probabilities) > _CERTAIN
    if is_uncertain.all():
        return False
    ranks = [
        _standard_errors(rows, design[:1], np.ones(len(rows)))[1]
        for rows in (design[is_uncertain], design)
    ]
    return ranks[0] < ranks[1]


def linear_margins(design: Floats, contrasts: Floats, residuals: Floats) -> Floats:
    """Return half the width of each term's interval for least squares, by Student's t."""
    errors, rank = _standard_errors(design, contrasts, np.ones(len(design)))
    degrees_of_freedom = len(design) - rank
    if degrees_of_freedom < 1:
        return np.full(len(contrasts), np.nan)
    residual_sd = np.sqrt(np.square(residuals).sum() / degrees_of_freedom)
    return special.stdtrit(degrees_of_freedom, _UPPER_QUANTILE) * residual_sd * errors


def _standard_errors(design: Floats, contrasts: Floats, row_weights: Floats) -> tuple[Floats, int]:
    """Return the terms' standard errors, NaN where undetermined, and the rank of the design."""
    sizes = np.abs(design).max(axis=0, initial=0)
    sizes[sizes == 0] = 1
    design, contrasts = design / sizes, contrasts / sizes
    eigenvalues, directions = np.linalg.eigh(design.T @ design)
    is_spanned = eigenvalues > _NEGLIGIBLE * eigenvalues.max()
    reduced_design = design @ directions[:, is_spanned]
    reduced_contrasts = contrasts @ directions[:, is_spanned]
    information = reduced_design.T @ (row_weights[:, None] * reduced_design)
    solved = np.linalg.solve(information, reduced_contrasts.T).T
    variances = (reduced_contrasts * solved).sum(axis=1)
    # A term is determined if it stays the same when the weights move in any other direction.
    overlaps = np.square(contrasts @ directions[:, ~is_spanned]).sum(axis=1)
    is_determined = overlaps <= _NEGLIGIBLE * np.square(contrasts).sum(axis=1)
    return np.where(is_determined, np.sqrt(variances), np.nan), int(is_spanned.sum())

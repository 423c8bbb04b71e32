"""A trained linear model as a table of coefficients."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.terms import Term

_COEFFICIENT = ("coefficient", "low", "high")
_ODDS_RATIO = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")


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

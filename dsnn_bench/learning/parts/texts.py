"""A text's parts: what its terms say about the target, and where it lies among the other texts."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.learning.parts.derived import Derived
from dsnn_bench.learning.parts.ridge import can_cross_fit, cross_fit, plain_inputs
from dsnn_bench.similarity.terms import Vocabulary
from dsnn_bench.table.features import Numeric
from dsnn_bench.table.table import Table

_LEAST_ROWS_A_TERM = 2
"""A term of one row would be unseen whenever that row is held out, as a new row's terms may be."""
_LEAST_AXES, _MOST_AXES, _ROWS_AN_AXIS = 3, 30, 50
_LEAST_EVIDENCE = 2.0
"""In standard errors. Scores that agree less well with the target are taken for noise."""
_SHARE_OF_NOISE = 0.1
"""Of its weight, this much is left to a text that seems to say nothing about the target."""
_DECIMALS = 6
"""The vectors have single precision, so later digits are rounding errors."""


class Projection(NamedTuple):
    """Some parts, as a linear function of the TF-IDF vectors."""

    weights: Floats
    """Terms x parts."""
    of_training_rows: Floats


@dataclass(frozen=True, eq=False)
class TextParts:
    """A **score** is the text's share of a ridge regression's output. An **axis** is a direction
    in which the texts differ most, as in latent semantic analysis."""

    columns: tuple[Derived, ...]
    vocabulary: Vocabulary
    weights: Floats
    """Terms x parts."""
    origins: Floats

    @classmethod
    def fit_transform(
        cls, table: Table, column: int, targets: Floats | None, groups: Ints | None
    ) -> tuple[Self, Floats]:
        has_text = ~np.isnan(table.values[:, column])
        rows = table.take(has_text)
        codes, text_of, repeats = np.unique(
            rows.values[:, column], return_inverse=True, return_counts=True
        )
        texts = table.texts_of(codes)
        vocabulary, vectors = Vocabulary.fit_transform(texts, repeats, _LEAST_ROWS_A_TERM)
        vectors = vectors[text_of]

        projections, total_share = {}, 1.0
        count = min(max(len(rows) // _ROWS_AN_AXIS, _LEAST_AXES), _MOST_AXES)
        groups = None if groups is None else groups[has_text]
        if targets is not None and can_cross_fit(len(rows), groups):
            if scores := _scores(vectors, plain_inputs(rows), targets[has_text], groups):
                projections["score"] = scores
            else:
                count, total_share = _LEAST_AXES, _SHARE_OF_NOISE
        projections["axis"] = _axes(vectors, min(count, len(texts) - 1))

        columns = tuple(
            Derived(f"{kind} {number + 1}", Numeric(), total_share / len(projections) / width)
            for kind, projection in projections.items()
            for width in [projection.weights.shape[1]]
            for number in range(width)
        )
        weights, centred = map(np.hstack, zip(*projections.values(), strict=True))
        origins = vectors.sum(axis=0) @ weights / max(len(rows), 1)
        values = np.full((len(table), len(columns)), np.nan)
        values[has_text] = centred.round(_DECIMALS)
        return cls(columns, vocabulary, weights, origins), values

    def values(self, table: Table, column: int) -> Floats:
        codes, text_of = np.unique(table.values[:, column], return_inverse=True)
        values = self.vocabulary.vectors(table.texts_of(codes)) @ self.weights - self.origins
        values[np.isnan(codes)] = np.nan
        return values.astype(float).round(_DECIMALS)[text_of]


def _scores(
    vectors: sparse.csr_array, others: sparse.csr_array, targets: Floats, groups: Ints | None
) -> Projection | None:
    """One score for each of the targets' columns, or None if the text seems to say nothing.

    The regression also has the table's plain columns, so the text gets no credit for their effects.
    A training row's score comes from the folds that lack it. A new row gets the mean of all folds.
    """
    fit = cross_fit(sparse.hstack([vectors, others], format="csr"), targets, groups)
    weights, scores = fit.weights[: vectors.shape[1]], np.empty_like(fit.residuals)
    centre = vectors.sum(axis=0) / len(targets)
    for fold in range(weights.shape[1]):
        held = fit.folds == fold
        scores[held] = vectors[held] @ weights[:, fold] - centre @ weights[:, fold]

    # A score agrees with the target if it has the sign of what the other columns leave unexplained.
    agreement = (scores * (fit.residuals + scores)).sum(axis=1)
    if groups is not None:
        agreement = np.bincount(groups, agreement)
    if agreement.sum() <= _LEAST_EVIDENCE * np.linalg.norm(agreement):
        return None
    return Projection(weights.mean(axis=1), scores)


def _axes(vectors: sparse.csr_array, count: int) -> Projection:
    """Texts that are all alike, or that share no term, get one axis on which they all lie at 0."""
    rows, terms = vectors.shape
    if min(count, terms) < 1:
        return Projection(np.zeros((terms, 1), np.float32), np.zeros((rows, 1)))
    _, lengths, axes = randomized_svd(vectors, min(count, terms), n_iter=3, random_state=0)
    # An axis with no length would be rounding error, which a model's scaling would magnify.
    axes = axes[lengths > 1e-3 * lengths[0]].T
    places = vectors @ axes
    return Projection(axes, places - places.mean(axis=0))

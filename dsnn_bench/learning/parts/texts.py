"""A text's parts: what its n-grams say about the target, and where it lies among other texts."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.learning.parts.derived import Derived, can_cross_fit, cross_fit, plain_inputs
from dsnn_bench.similarity.cosine import Vocabulary
from dsnn_bench.table.features import Numeric
from dsnn_bench.table.table import Table

_LEAST_ROWS_PER_NGRAM = 2
"""An n-gram in only one row would be unseen whenever that row is held out, so it is dropped."""
_LEAST_AXES, _MOST_AXES, _ROWS_PER_AXIS = 3, 30, 50
_LEAST_EVIDENCE = 2.0
"""Scores that agree with the target by no more standard errors than this are taken for noise."""
_SHARE_OF_NOISE = 0.1
"""The share of its weight that a text keeps if it seems to say nothing about the target."""
_LEAST_SINGULAR_VALUE = 1e-3
"""An axis is dropped unless its singular value exceeds this share of the largest."""
_DECIMALS = 6
"""The vectors have single precision, so later digits are rounding errors."""


class LinearParts(NamedTuple):
    """Some of a text's parts, as a linear function of its TF-IDF vector."""

    weights: Floats
    """The coefficients, as n-grams x parts."""
    of_training_rows: Floats
    """The centred values of these parts in the training rows."""


@dataclass(frozen=True, eq=False)
class TextParts:
    """Derives two sorts of numeric column from one text column.

    A **score** is the text's share of a ridge regression's output. An **axis** is a direction in
    which the texts differ most, as in latent semantic analysis.
    """

    columns: tuple[Derived, ...]
    vocabulary: Vocabulary
    weights: Floats
    """The coefficients, as n-grams x parts."""
    origins: Floats
    """The training mean of each part, which is subtracted to centre it."""

    @classmethod
    def fit_transform(
        cls, table: Table, column: int, targets: Floats | None
    ) -> tuple[Self, Floats]:
        """Learn the parts of a text column, and return them with the training rows' values."""
        has_text = ~np.isnan(table.values[:, column])
        rows = table.take(has_text)
        codes, text_of, repeats = np.unique(
            rows.values[:, column], return_inverse=True, return_counts=True
        )
        texts = table.texts_of(codes)
        vocabulary, vectors = Vocabulary.fit_transform(texts, repeats, _LEAST_ROWS_PER_NGRAM)
        vectors = vectors[text_of]

        linear_parts = {}
        total_share = 1.0
        axis_count = min(max(len(rows) // _ROWS_PER_AXIS, _LEAST_AXES), _MOST_AXES)
        if targets is not None and can_cross_fit(rows):
            if scores := _scores(vectors, rows, targets[has_text]):
                linear_parts["score"] = scores
            else:
                axis_count, total_share = _LEAST_AXES, _SHARE_OF_NOISE
        linear_parts["axis"] = _axes(vectors, min(axis_count, len(texts) - 1))

        columns = []
        for name, parts in linear_parts.items():
            width = parts.weights.shape[1]
            share = total_share / len(linear_parts) / width
            for number in range(1, width + 1):
                columns.append(Derived(f"{name} {number}", Numeric(), share))
        weights = np.hstack([parts.weights for parts in linear_parts.values()])
        centred = np.hstack([parts.of_training_rows for parts in linear_parts.values()])
        origins = vectors.sum(axis=0) @ weights / max(len(rows), 1)
        values = np.full((len(table), len(columns)), np.nan)
        values[has_text] = centred.round(_DECIMALS)
        return cls(tuple(columns), vocabulary, weights, origins), values

    def values(self, table: Table, column: int) -> Floats:
        codes, text_of = np.unique(table.values[:, column], return_inverse=True)
        values = self.vocabulary.vectors(table.texts_of(codes)) @ self.weights - self.origins
        values[np.isnan(codes)] = np.nan
        return values.astype(float).round(_DECIMALS)[text_of]


def _scores(vectors: sparse.csr_array, rows: Table, targets: Floats) -> LinearParts | None:
    """Return a score for each column of `targets`, or None if the text seems to say nothing.

    The regression also has the table's plain columns, so the text gets no credit for their effects.
    A training row's score comes from the folds that lack it. A new row gets the mean of all folds.
    """
    fit = cross_fit(
        sparse.hstack([vectors, plain_inputs(rows)], format="csr"), targets, rows.groups
    )
    weights = fit.weights[: vectors.shape[1]]
    scores = np.empty_like(fit.residuals)
    centre = vectors.sum(axis=0) / len(targets)
    for fold in range(weights.shape[1]):
        held = fit.folds == fold
        scores[held] = vectors[held] @ weights[:, fold] - centre @ weights[:, fold]

    # A score agrees with the target if it has the sign of what the other columns leave unexplained.
    agreement = (scores * (fit.residuals + scores)).sum(axis=1)
    if rows.groups is not None:
        agreement = np.bincount(rows.groups, agreement)
    if agreement.sum() <= _LEAST_EVIDENCE * np.linalg.norm(agreement):
        return None
    return LinearParts(weights.mean(axis=1), scores)


def _axes(vectors: sparse.csr_array, axis_count: int) -> LinearParts:
    """Return up to `axis_count` directions in which the texts differ most, by truncated SVD.

    Texts that are all alike, or that share no n-gram, get one axis on which they all lie at 0.
    """
    rows, ngrams = vectors.shape
    if min(axis_count, ngrams) < 1:
        return LinearParts(np.zeros((ngrams, 1), np.float32), np.zeros((rows, 1)))
    _, lengths, axes = randomized_svd(vectors, min(axis_count, ngrams), n_iter=3, random_state=0)
    # An axis with no length would be rounding error, which a model's scaling would magnify.
    axes = axes[lengths > _LEAST_SINGULAR_VALUE * lengths[0]].T
    coordinates = vectors @ axes
    return LinearParts(axes, coordinates - coordinates.mean(axis=0))

"""The partial similarity of two texts: the cosine of their TF-IDF vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from dsnn_bench.core.arrays import Floats
from dsnn_bench.similarity.terms import Vocabulary
from dsnn_bench.table.table import Table, known


@dataclass(frozen=True, eq=False)
class Cosine:
    """Compares text cells, each of which holds a numeric key to its text.

    It has vectors only for the training texts and for those that `extended` adds.
    """

    is_kernel = True

    vocabulary: Vocabulary
    keys: Floats
    """The keys of the known texts, in ascending order. `vectors` has a row for each."""
    vectors: sparse.csr_array

    @classmethod
    def fit(cls, table: Table, column: int) -> Self:
        keys, repeats = np.unique(known(table.values[:, column]), return_counts=True)
        vocabulary, vectors = Vocabulary.fit_transform(table.texts_of(keys), repeats)
        return cls(vocabulary, keys, vectors)

    def extended(self, table: Table, column: int) -> Self:
        """Return a copy that also has vectors for the new texts in this column."""
        new = np.setdiff1d(known(table.values[:, column]), self.keys)
        keys = np.r_[self.keys, new]
        vectors = [self.vectors, self.vocabulary.vectors(table.texts_of(new))]
        order = keys.argsort()
        return type(self)(self.vocabulary, keys[order], sparse.vstack(vectors, "csr")[order])

    def __call__(self, a: Floats, b: Floats) -> Floats:
        """Return the cosines between cells, with NaN where either cell is missing.

        Arrays of one shape are compared cell by cell. A column `a` and a row `b` give all pairs.
        """
        is_compared = ~np.isnan(a + b)
        if not is_compared.any():
            return a + b
        first, second = self._vectors_of(a), self._vectors_of(b)
        cosines = (
            (first * second).sum(axis=1) if a.shape == b.shape else (first @ second.T).toarray()
        )
        # Equal texts agree fully, even if training saw none of their terms.
        cosines = np.where(a == b, 1.0, np.minimum(cosines, 1))
        return np.where(is_compared, cosines, np.nan)

    def _vectors_of(self, cells: Floats) -> sparse.csr_array:
        """Look up each cell's vector.

        A missing cell gets the last text's vector, which the caller discards.
        """
        rows = np.searchsorted(self.keys, cells.ravel())
        return self.vectors[rows.clip(max=len(self.keys) - 1)].astype(float)

"""Texts as sparse TF-IDF vectors of word and character n-grams, and the cosine that compares them.

The word n-grams are single words and pairs of words. N-grams are hashed, so a fitted vocabulary is
a few arrays, and no vector needs more memory than its text has n-grams.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.preprocessing import normalize

from dsnn_bench.core.arrays import Floats, Ints, known
from dsnn_bench.table.table import Table

_HASHES = 2**21
_MOST_NGRAMS = 100_000
"""The limit for word n-grams, and again for character n-grams. The commonest are kept."""
_CHARACTER_NGRAM_RANGE = (3, 4)

_PUNCTUATION = r"!-/:-@\[-`{-~\u00a1-\u00bf\u060c\u061f\u0964\u2010-\u2bff\uff01-\uff0f"
_IDEOGRAPHS_AND_EMOJI = r"\u3001-\u9fff\uf900-\ufaff\U0001f000-\U0003ffff"
# Chinese and Japanese put no space between words, so each of their characters counts as a word.
# `\w` would not do for the other scripts: it cuts a Hindi or Thai word at each vowel sign.
_ALONE = _PUNCTUATION + _IDEOGRAPHS_AND_EMOJI
_WORD = re.compile(rf"[{_ALONE}]|[^\s{_ALONE}]+")


def words_of(text: str) -> list[str]:
    """Split a text into case-folded words and punctuation marks.

    >>> words_of("Très BIEN!"), words_of("好吃"), words_of("बहुत अच्छा")
    (['très', 'bien', '!'], ['好', '吃'], ['बहुत', 'अच्छा'])
    """
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _words_and_pairs(text: str) -> list[str]:
    words = words_of(text)
    return [*words, *map(" ".join, pairwise(words))]


def _hashed(texts: Sequence[str], **settings: object) -> sparse.csr_array:
    hasher = HashingVectorizer(
        n_features=_HASHES, alternate_sign=False, norm=None, dtype=np.float32, **settings
    )
    return sparse.csr_array(hasher.transform(texts))


def _counts(texts: Sequence[str]) -> list[sparse.csr_array]:
    """Return two texts x hashes matrices of counts: of word and of character n-grams."""
    if not any(map(words_of, texts)):
        return [sparse.csr_array((len(texts), _HASHES), dtype=np.float32)] * 2
    # Cutting each distinct word into n-grams only once is several times quicker.
    counter = CountVectorizer(analyzer=words_of, dtype=np.float32)
    words_in_texts = sparse.csr_array(counter.fit_transform(texts))
    ngrams_in_words = _hashed(
        counter.get_feature_names_out(), analyzer="char_wb", ngram_range=_CHARACTER_NGRAM_RANGE
    )
    return [_hashed(texts, analyzer=_words_and_pairs), words_in_texts @ ngrams_in_words]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The hashes of the training texts' n-grams and their IDF weights, by word and by character."""

    hashes: tuple[Ints, ...]
    inverse_frequencies: tuple[Floats, ...]

    @classmethod
    def fit_transform(
        cls, texts: Sequence[str], repeats: Ints, least_rows: int = 1
    ) -> tuple[Self, sparse.csr_array]:
        """Return the vocabulary of these distinct texts, and their vectors.

        `repeats` counts the rows that hold each text. An n-gram must occur in `least_rows` rows.
        """
        counts = _counts(texts)
        hashes, inverse_frequencies = [], []
        for ngram_counts in counts:
            presence = ngram_counts.sign()
            rows = repeats.astype(np.float32) @ presence
            common = np.flatnonzero(rows >= least_rows)
            kept = np.sort(common[np.argsort(-rows[common], kind="stable")[:_MOST_NGRAMS]])
            hashes.append(kept.astype(np.int32))
            inverse_frequencies.append(1 + np.log(float(repeats.sum() + 1) / (rows[kept] + 1)))
        vocabulary = cls(tuple(hashes), tuple(inverse_frequencies))
        return vocabulary, vocabulary._weighted(counts)

    def vectors(self, texts: Sequence[str]) -> sparse.csr_array:
        """Return each text's TF-IDF vector, scaled to length 1.

        N-grams that training never saw are left out, so a vector may also be all zeros.
        """
        return self._weighted(_counts(texts))

    def _weighted(self, counts: list[sparse.csr_array]) -> sparse.csr_array:
        """Turn n-gram counts into TF-IDF vectors of length 1.

        This empties the list `counts`, so that each large matrix is freed once it has been used.
        """
        halves = []
        for hashes, weights in zip(self.hashes, self.inverse_frequencies, strict=True):
            kept = counts.pop(0)[:, hashes]
            kept.data = (1 + np.log(kept.data)) * weights[kept.indices]
            halves.append(_normalised(kept))
        return _normalised(sparse.hstack(halves, format="csr"))


def _normalised(vectors: sparse.csr_array) -> sparse.csr_array:
    return normalize(vectors, copy=False) if vectors.nnz else vectors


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
        # Equal texts agree fully, even if training saw none of their n-grams.
        cosines = np.where(a == b, 1.0, np.minimum(cosines, 1))
        return np.where(is_compared, cosines, np.nan)

    def _vectors_of(self, cells: Floats) -> sparse.csr_array:
        """Look up each cell's vector.

        A missing cell gets the last text's vector, which the caller discards.
        """
        rows = np.searchsorted(self.keys, cells.ravel())
        return self.vectors[rows.clip(max=len(self.keys) - 1)].astype(float)
